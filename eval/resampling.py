"""Means, differences, 95% intervals and p-values for items that come in groups: pairs by document, searches by user.

Each resample is a random half of the groups (Hartigan, 1969). For paired arms the p-value is then the permutation test
that swaps the arms group by group, and the interval is that test's inverse, so both hold with a dozen groups, where
the bootstrap's are too narrow.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 2000
LEVEL = 0.05
SIGNATURE = f"interval:95|resamples:{RESAMPLES}"

_GROUPS_AT_ONCE = 2048

Floats = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean, its interval, and the number of items behind it."""

    value: float
    interval: tuple[float, float]
    count: int


@dataclass(frozen=True, slots=True)
class Difference:
    """Two arms' means, and `b - a` with its interval and two-sided p-value."""

    a: float
    b: float
    difference: float
    interval: tuple[float, float]
    p: float


class Resampler:
    """Statistics over items, given each item's group. The same input always gives the same figures.

    Every method takes one value an item, with NaN (or None) where the measure does not apply, and returns None when it
    applies to no item.
    """

    def __init__(self, groups: Sequence[Hashable]) -> None:
        numbers: dict[Hashable, int] = {}
        self._group = np.array([numbers.setdefault(group, len(numbers)) for group in groups], dtype=np.intp)
        self._groups = len(numbers)

    def mean(self, values: ArrayLike) -> Estimate | None:
        """The mean over items."""
        totals = self._totals(values)
        total, count = totals.sum(axis=0)
        if not count:
            return None
        return Estimate(float(total / count), _interval(self._half_means(totals)[:, 0]), int(count))

    def percentage(self, values: ArrayLike) -> Estimate | None:
        """The mean of values from 0 to 100, with an interval that stays open when every value is 0, or 100.

        This is Wilson's interval, for as many independent items as would give the resamples' variance.
        """
        totals = self._totals(values)
        total, count = totals.sum(axis=0)
        if not count:
            return None
        share = total / count / 100
        variance = np.nanvar(self._half_means(totals) / 100)
        size = min(share * (1 - share) / variance, count) if variance > 1e-12 else np.count_nonzero(totals[:, 1])
        pull = NormalDist().inv_cdf(1 - LEVEL / 2) ** 2 / size
        reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = (round(float(100 * (share + pull / 2 + side) / (1 + pull)), 10) for side in (-reach, reach))
        return Estimate(float(100 * share), (low, high), int(count))

    def difference(self, a: ArrayLike, b: ArrayLike) -> Difference | None:
        """Compare two arms. An item with a value in both is paired; one that saw a single arm has NaN in the other."""
        totals = np.hstack([self._totals(a), self._totals(b)])
        total_a, count_a, total_b, count_b = totals.sum(axis=0)
        if not count_a or not count_b:
            return None
        means = self._half_means(totals)
        # Rounding keeps a tie a tie, whatever order the sums were taken in.
        gaps = np.round(means[:, 1] - means[:, 0], 9)
        # An empty half (NaN) counts against both signs, which keeps p large when there are very few groups.
        against = RESAMPLES - max(np.count_nonzero(gaps > 0), np.count_nonzero(gaps < 0))
        p = min(1.0, 2 * (int(against) + 1) / (RESAMPLES + 1))
        mean_a, mean_b = float(total_a / count_a), float(total_b / count_b)
        return Difference(mean_a, mean_b, mean_b - mean_a, _interval(gaps), p)

    def _totals(self, values: ArrayLike) -> Floats:
        """[groups, 2]: each group's sum and count."""
        numbers = np.asarray(values, dtype=np.float64)
        known = ~np.isnan(numbers)
        group = self._group[known]
        sums = np.bincount(group, numbers[known], self._groups)
        return np.column_stack([sums, np.bincount(group, minlength=self._groups)]).astype(np.float64)

    def _half_means(self, totals: Floats) -> Floats:
        """[RESAMPLES, arms] from [groups, 2 * arms]: NaN where a half holds none of an arm's items."""
        random = np.random.default_rng(0)
        sums = np.zeros((RESAMPLES, totals.shape[1]))
        for start in range(0, len(totals), _GROUPS_AT_ONCE):
            block = totals[start : start + _GROUPS_AT_ONCE]
            sums += random.integers(2, size=(RESAMPLES, len(block)), dtype=np.bool_).astype(np.float64) @ block
        with np.errstate(invalid="ignore"):
            return sums[:, 0::2] / sums[:, 1::2]


def _interval(resampled: Floats) -> tuple[float, float]:
    low, high = np.nanquantile(resampled, [LEVEL / 2, 1 - LEVEL / 2])
    return float(low), float(high)
