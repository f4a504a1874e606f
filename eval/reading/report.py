"""A reading's results, for a terminal and as a page."""

from snippetizer.cli.output import terminal_safe

from .. import wording
from ..pages import render
from ..resampling import Estimate
from .results import Results


def as_text(results: Results) -> str:
    rates = [["% of votes", f"a: {results.a}", f"b: {results.b}", "b − a", "95% interval", "p"]]
    for name, rate in results.rates.items():
        rates.append([name, _estimate(rate.a), _estimate(rate.b), *wording.difference(rate.difference)])
    parts = [*_summary(results), "", wording.table(rates)]
    if results.agreement:
        parts += ["", wording.table([["Between readers", "same answer, %", "alpha"], *_agreement(results)])]
    return "\n".join(parts)


def as_page(results: Results) -> str:
    from ..plots import intervals

    series = {
        f"a: {results.a}": {name: rate.a for name, rate in results.rates.items()},
        f"b: {results.b}": {name: rate.b for name, rate in results.rates.items()},
    }
    wins = results.preference.b_wins
    return render(
        "reading-report.html",
        results=results,
        summary=_summary(results),
        agreement=_agreement(results),
        rates_plot=intervals(series, "% of votes, with 95% interval"),
        wins_plot=wins and intervals({"": {"b preferred": wins}}, "% of votes that were not ties", line_at=50),
    )


def _summary(results: Results) -> list[str]:
    readers = ", ".join(f"{name} ({votes:,})" for name, votes in results.readers.items())
    label = " The figures are model-labelled." * results.model_labelled
    votes = results.preference
    wins = votes.b_wins and (
        f" Where readers had a preference, {results.b} won {wording.number(votes.b_wins.value)}% "
        f"(95% interval {wording.interval(votes.b_wins.interval)}; p {wording.p_value(votes.p)})."
    )
    lines = [
        f"{results.items_read:,} of {results.items:,} items read, by {readers}.{label}",
        f"Preferred: {results.a} {votes.a:,}, {results.b} {votes.b:,}, tie {votes.ties:,}.{wins or ''}",
    ]
    return list(map(terminal_safe, lines))


def _agreement(results: Results) -> list[list[str]]:
    return [
        [name, wording.number(found.same), "–" if found.alpha is None else f"{found.alpha:z.2f}"]
        for name, found in results.agreement.items()
    ]


def _estimate(estimate: Estimate) -> str:
    return f"{wording.number(estimate.value)} ({wording.interval(estimate.interval)})"
