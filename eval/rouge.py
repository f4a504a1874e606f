"""ROUGE-1, -2, -L and -SU4, counted as ROUGE-1.5.5 counts them with `-m -2 4 -U`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import Stemmer

NAMES = ("rouge1", "rouge2", "rougeL", "rougeSU4")
SIGNATURE = "rouge:f1|refs:pooled|stem:porter"

_WORD = re.compile(r"[a-z0-9]+")
_LONGEST_UNSTEMMED = 3
_SKIP = 4
_Unit = TypeVar("_Unit")


@dataclass(frozen=True, slots=True)
class Score:
    """One measure of one output, on a scale of 100."""

    precision: float
    recall: float
    f1: float


def rouge(output: str, references: Sequence[str]) -> dict[str, Score]:
    """Score one output by each of `NAMES`. Counts are pooled over the references, and each text is one sentence."""
    stemmer = Stemmer.Stemmer("porter", 0)
    words = _words(output, stemmer)
    targets = [_words(reference, stemmer) for reference in references]
    return {
        "rouge1": _overlap(Counter(words), [Counter(target) for target in targets]),
        "rouge2": _overlap(Counter(pairwise(words)), [Counter(pairwise(target)) for target in targets]),
        "rougeL": _score(
            sum(_common_subsequence(words, target) for target in targets),
            len(words) * len(targets),
            sum(map(len, targets)),
        ),
        "rougeSU4": _overlap(_skip_units(words), [_skip_units(target) for target in targets]),
    }


def _words(text: str, stemmer: Stemmer.Stemmer) -> list[str]:
    words = _WORD.findall(text.lower())
    return [stemmer.stemWord(word) if len(word) > _LONGEST_UNSTEMMED else word for word in words]


def _skip_units(words: list[str]) -> Counter[tuple[str, ...]]:
    # The script leaves out the last word's unigram, and published scores include that slip.
    units: Counter[tuple[str, ...]] = Counter((word,) for word in words[:-1])
    for distance in range(1, _SKIP + 2):
        units.update(zip(words, words[distance:], strict=False))
    return units


def _common_subsequence(first: list[str], second: list[str]) -> int:
    lengths = [0] * (len(second) + 1)
    for word in first:
        above = lengths.copy()
        for column, other in enumerate(second):
            lengths[column + 1] = above[column] + 1 if word == other else max(lengths[column], above[column + 1])
    return lengths[-1]


def _overlap(units: Counter[_Unit], targets: list[Counter[_Unit]]) -> Score:
    return _score(
        sum((units & target).total() for target in targets),
        units.total() * len(targets),
        sum(target.total() for target in targets),
    )


def _score(shared: int, written: int, wanted: int) -> Score:
    if not shared:
        return Score(0.0, 0.0, 0.0)
    return Score(100 * shared / written, 100 * shared / wanted, 200 * shared / (written + wanted))
