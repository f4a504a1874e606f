"""Compares each arm with the control, one user a vote, and says what the comparison can be trusted for."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import NormalDist

import numpy as np

from ..resampling import LEVEL, Difference, Estimate, Floats, Resampler
from .users import MEASURES, Arm, Traffic

POWER = 0.8
# Checked at every look, and a false alarm throws an experiment away.
MISMATCH_LEVEL = 0.001
FEWEST_USERS = 10

SET_ASIDE = {
    "duplicate_clicks": "Duplicate clicks",
    "orphan_clicks": "Orphan clicks",
    "duplicate_searches": "Searches logged twice",
    "other_searches": "Searches outside this experiment",
    "users_in_several_arms": "Users seen in several arms",
    "torn_lines": "Torn last lines",
    "bad_lines": "Bad lines skipped",
    "dropped_events": "Events that a replica could not write",
}

# Users are resampled in this many buckets, so that a million cost no more than a thousand.
_BUCKETS = 1024
_SECONDS_A_DAY = 86_400
_PERCENTAGES = ("click_rate", "abandonment", "reformulation", "fallbacks")


@dataclass(frozen=True)
class Mean:
    """The mean over `users` users. It has no interval when they are too few."""

    value: float
    interval: tuple[float, float] | None
    users: int


@dataclass(frozen=True)
class Need:
    """What it takes to see a change of `effect` points in click rate. `detectable` is the change that shows now."""

    effect: float
    detectable: float
    more_users: int
    more_days: int | None


@dataclass(frozen=True)
class ArmResult:
    """`differences` are this arm less the control."""

    users: int
    expected_users: float | None
    searches: int
    clicks: int
    models: list[str]
    measures: dict[str, Mean | None]
    fallback_reasons: dict[str, float]
    differences: dict[str, Difference | None]
    traffic_needed: Need | None


@dataclass(frozen=True)
class Analysis:
    experiment: str
    start: str
    end: str
    control: str
    arms: dict[str, ArmResult]
    split_p: float | None
    set_aside: dict[str, int]
    warnings: list[str]


def analyse(traffic: Traffic, effect: float) -> Analysis:
    control = next(iter(traffic.arms))
    arms = {name: _arm_result(traffic, name, control, effect) for name in traffic.arms}
    split_p = _split_p(list(traffic.arms.values()))
    start, end = (f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}" for time in (traffic.start, traffic.end))
    set_aside = {name: traffic.counts[name] for name in SET_ASIDE}
    return Analysis(traffic.name, start, end, control, arms, split_p, set_aside, _warnings(traffic, split_p))


def difference(control: Floats, other: Floats) -> Difference | None:
    """`other` less `control`, given one value a user. None if either has too few users."""
    if min(len(control), len(other)) < FEWEST_USERS:
        return None
    in_control = np.concatenate([control, np.full_like(other, np.nan)])
    in_other = np.concatenate([np.full_like(control, np.nan), other])
    return _resampler(len(in_control)).difference(in_control, in_other)


def traffic_needed(control: Floats, other: Floats, effect: float, users: int, days: float) -> Need | None:
    """The usual two-sample power sum, for `users` in all arms so far, who go on arriving in the same shares."""
    if min(len(control), len(other)) < FEWEST_USERS:
        return None
    error = math.sqrt(control.var(ddof=1) / len(control) + other.var(ddof=1) / len(other))
    if not error:
        return None
    detectable = (NormalDist().inv_cdf(1 - LEVEL / 2) + NormalDist().inv_cdf(POWER)) * error
    growth = max((detectable / effect) ** 2 - 1, 0)
    return Need(effect, detectable, math.ceil(growth * users), math.ceil(growth * days) if days >= 1 else None)


def _arm_result(traffic: Traffic, name: str, control: str, effect: float) -> ArmResult:
    arm = traffic.arms[name]
    values, controls = _columns(arm), _columns(traffic.arms[control])
    differences, need = {}, None
    if name != control:
        differences = {measure: difference(controls[measure], values[measure]) for measure in MEASURES}
        users = sum(len(each.users) for each in traffic.arms.values())
        days = (traffic.end - traffic.start) / _SECONDS_A_DAY
        need = traffic_needed(controls["click_rate"], values["click_rate"], effect, users, days)
    return ArmResult(
        users=len(arm.users),
        expected_users=arm.expected_users if traffic.splits else None,
        searches=arm.searches,
        clicks=arm.clicks,
        models=sorted(arm.models),
        measures={measure: _mean(measure, values[measure]) for measure in MEASURES},
        fallback_reasons={
            why: 100 * count / arm.snippets for why, count in arm.fallbacks.most_common() if arm.snippets
        },
        differences=differences,
        traffic_needed=need,
    )


def _columns(arm: Arm) -> dict[str, Floats]:
    """For each measure, the values of the users to whom it applies."""
    table = np.array(arm.users, dtype=np.float64).reshape(-1, len(MEASURES))
    return {measure: column[~np.isnan(column)] for measure, column in zip(MEASURES, table.T, strict=True)}


def _mean(measure: str, values: Floats) -> Mean | None:
    if not len(values):
        return None
    estimate: Estimate | None = None
    if len(values) >= FEWEST_USERS:
        resampler = _resampler(len(values))
        # That every user is at 0%, or at 100%, does not make it certain.
        is_at_bound = measure in _PERCENTAGES and values.mean() in (0, 100)
        estimate = resampler.percentage(values) if is_at_bound else resampler.mean(values)
    return Mean(float(values.mean()), estimate.interval if estimate else None, len(values))


def _resampler(users: int) -> Resampler:
    return Resampler([user % _BUCKETS for user in range(users)])


def _split_p(arms: list[Arm]) -> float | None:
    """How likely sizes this far from the split are by chance: the worst arm's binomial test, times the arms tested."""
    planned, users = sum(arm.expected_users for arm in arms), sum(len(arm.users) for arm in arms)
    if not planned or len(arms) < 2:
        return None
    worst = 1.0
    for arm in arms:
        share = arm.expected_users / planned
        gap = max(abs(len(arm.users) - share * users) - 0.5, 0)
        spread = math.sqrt(users * share * (1 - share))
        worst = min(worst, 2 * NormalDist().cdf(-gap / spread) if spread else float(not gap))
    # With two arms the two tests are one.
    return min(1.0, worst * (len(arms) if len(arms) > 2 else 1))


def _warnings(traffic: Traffic, split_p: float | None) -> list[str]:
    arms, counts = traffic.arms, traffic.counts
    clicks = sum(arm.clicks for arm in arms.values())
    sizes = ", ".join(
        f"{name} has {len(arm.users):,} users for {arm.expected_users:,.0f}" for name, arm in arms.items()
    )
    checks = [
        (
            split_p is not None and split_p < MISMATCH_LEVEL,
            f"The arms' sizes do not match the split: {sizes} expected. Some replica or arm is losing users, "
            "so trust no difference until you know why.",
        ),
        (not traffic.splits, "The logs do not state the split, so the arms' sizes are not checked."),
        (len(traffic.splits) > 1, "The split changed, or differs between replicas. Start again under a new name."),
        (
            any(len(arm.users) < FEWEST_USERS for arm in arms.values()),
            f"An arm has fewer than {FEWEST_USERS} users: too few for an interval or a comparison.",
        ),
        (not clicks, "No click belongs to a search. Check that the front end sends clicks, with the reply's query_id."),
        (
            counts["orphan_clicks"] > 0.05 * clicks,
            "Many clicks belong to no logged search. A replica's logs may be missing.",
        ),
        (counts["dropped_events"] > 0, "A replica could not write some events, so the rates may be off."),
    ]
    return [message for applies, message in checks if applies]
