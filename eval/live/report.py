"""A live experiment's analysis, for a terminal and as a page."""

from snippetizer.cli.output import terminal_safe

from .. import wording
from ..pages import render
from ..resampling import Estimate
from .analysis import POWER, SET_ASIDE, Analysis, ArmResult, Mean
from .users import MEASURES

CAVEAT = (
    "A good snippet can lower clicks: it may answer the question, or show that a hit is not worth opening. "
    "If clicks fall and reformulation does not rise, searchers may be finding what they need on the page."
)

Table = list[list[str]]


def as_text(analysis: Analysis) -> str:
    parts = [terminal_safe(f"Experiment {analysis.experiment}, {_period(analysis)}")]
    parts += [terminal_safe(f"Warning: {warning}") for warning in analysis.warnings]
    parts.append(wording.table(_arms(analysis)))
    for name, arm in _treated(analysis).items():
        parts += [wording.table(_differences(analysis, name)), terminal_safe(_need(arm))]
    return "\n\n".join([*parts, wording.table(_set_aside(analysis)), CAVEAT])


def as_page(analysis: Analysis) -> str:
    from ..plots import intervals

    def plot(measures: list[str], axis: str) -> str | None:
        series = {
            name: {
                MEASURES[measure].partition(",")[0]: Estimate(mean.value, mean.interval, mean.users)
                for measure in measures
                if (mean := arm.measures[measure]) and mean.interval
            }
            for name, arm in analysis.arms.items()
        }
        return intervals(series, axis) if all(series.values()) else None

    def gaps(arm: ArmResult) -> str | None:
        points = {
            MEASURES[measure].partition(",")[0]: Estimate(gap.difference, gap.interval, arm.users)
            for measure in outcomes
            if (gap := arm.differences[measure])
        }
        return intervals({"": points}, "Difference in points, with 95% interval", line_at=0) if points else None

    outcomes = ["click_rate", "abandonment", "reformulation"]
    return render(
        "experiment.html",
        analysis=analysis,
        period=_period(analysis),
        caveat=CAVEAT,
        arms=_arms(analysis),
        outcomes_plot=plot(outcomes, "% of a user's searches, with 95% interval"),
        comparisons=[
            (name, _differences(analysis, name), _need(arm), gaps(arm)) for name, arm in _treated(analysis).items()
        ],
        set_aside=_set_aside(analysis),
    )


def _period(analysis: Analysis) -> str:
    return " to ".join(moment[:16].replace("T", " ") for moment in (analysis.start, analysis.end)) + " UTC"


def _treated(analysis: Analysis) -> dict[str, ArmResult]:
    return {name: arm for name, arm in analysis.arms.items() if name != analysis.control}


def _arms(analysis: Analysis) -> Table:
    arms = analysis.arms.values()
    rows = [["Mean of users (95% interval)", *analysis.arms]]
    rows += [[label, *(_mean(arm.measures[measure]) for arm in arms)] for measure, label in MEASURES.items()]
    for reason in dict.fromkeys(reason for arm in arms for reason in arm.fallback_reasons):
        rows.append(
            [f"  {reason}, % of all snippets", *(wording.number(arm.fallback_reasons.get(reason)) for arm in arms)]
        )
    rows += [[name.title(), *(f"{getattr(arm, name):,}" for arm in arms)] for name in ("users", "searches", "clicks")]
    return [*rows, ["Model", *(", ".join(arm.models) or "–" for arm in arms)]]


def _mean(mean: Mean | None) -> str:
    if mean is None:
        return "–"
    return wording.number(mean.value) + (f" ({wording.interval(mean.interval)})" if mean.interval else "")


def _differences(analysis: Analysis, name: str) -> Table:
    rows = [[f"{name} − {analysis.control}", "Difference", "95% interval", "p"]]
    differences = analysis.arms[name].differences
    return rows + [[MEASURES[measure], *wording.difference(gap)] for measure, gap in differences.items() if gap]


def _need(arm: ArmResult) -> str:
    need = arm.traffic_needed
    if need is None:
        return "There are too few users or clicks to say how much more traffic is needed."
    now = f"So far, a true change of {need.detectable:.1f} points in click rate would show {POWER:.0%} of the time."
    if not need.more_users:
        return f"{now} No more traffic is needed to show one of {need.effect:g}."
    days = f": at least {need.more_days:,} more day{'s' * (need.more_days != 1)}" if need.more_days else ""
    return f"{now} To show one of {need.effect:g} takes about {need.more_users:,} more users in all{days}."


def _set_aside(analysis: Analysis) -> Table:
    always = ("duplicate_clicks", "orphan_clicks")
    counts = ([SET_ASIDE[name], f"{count:,}"] for name, count in analysis.set_aside.items() if count or name in always)
    return [["Not in the figures", "Count"], *counts]
