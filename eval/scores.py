"""One arm's scores, and two arms' differences."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np

from . import resampling, rouge
from .arms import Run
from .cases import Case
from .measures import MEASURES, Measured
from .resampling import LEVEL, Difference, Estimate, Floats, Resampler


@dataclass(frozen=True)
class Profile:
    """What an arm is, and how it behaved: the count of each fallback reason, and its milliseconds a snippet."""

    name: str
    signature: str
    fallback_reasons: dict[str, int]
    latency_ms: dict[str, float]

    @classmethod
    def of(cls, run: Run) -> "Profile":
        reasons = Counter(output.fallback_reason for output in run.outputs if output.fallback_reason)
        times = [1000 * output.seconds for output in run.outputs if output.seconds is not None]
        latency = {"median": float(np.median(times)), "p99": float(np.quantile(times, 0.99))} if times else {}
        return cls(run.name, run.signature, dict(reasons.most_common()), latency)


@dataclass(frozen=True)
class Scores:
    """`offset_queries` sets ROUGE on each query's own references (a) against ROUGE on the next query's (b)."""

    pairs: int
    documents: int
    signature: str
    arm: Profile
    metrics: dict[str, Estimate]
    offset_queries: dict[str, Difference]


@dataclass(frozen=True)
class Comparison:
    """`regressions` names those of the `deciding` measures on which b is significantly worse."""

    pairs: int
    documents: int
    signature: str
    a: Profile
    b: Profile
    metrics: dict[str, Difference]
    deciding: list[str]
    regressions: list[str]


def score(cases: Sequence[Case], measured: Measured) -> Scores:
    run, values = measured.run, measured.values
    resampler = Resampler([case.doc for case in cases])
    estimates = {
        name: (resampler.percentage if measure.yes_or_no else resampler.mean)(values[name])
        for name, measure in MEASURES.items()
    }
    offset = _offset_rouge(cases, run)
    drops = {
        name: resampler.difference(np.where(np.isnan(offset[name]), np.nan, values[name]), offset[name])
        for name in rouge.NAMES
    }
    return Scores(
        *_describe(cases),
        Profile.of(run),
        {name: estimate for name, estimate in estimates.items() if estimate},
        {name: drop for name, drop in drops.items() if drop},
    )


def compare(cases: Sequence[Case], a: Measured, b: Measured) -> Comparison:
    resampler = Resampler([case.doc for case in cases])
    found = {name: resampler.difference(a.values[name], b.values[name]) for name in MEASURES}
    metrics = {name: difference for name, difference in found.items() if difference}
    # Few measures decide, since each is one more chance of a false alarm.
    known_right = {"rouge1", "answer_rate"} & metrics.keys()
    deciding = [name for name in metrics if name in (known_right or {"query_coverage"}) or name == "entailed"]
    regressions = [name for name in deciding if metrics[name].difference < 0 and metrics[name].p < LEVEL]
    return Comparison(*_describe(cases), Profile.of(a.run), Profile.of(b.run), metrics, deciding, regressions)


def signature(rows: object) -> str:
    """Stands for the data and the way it is scored. Scores compare only when their signatures are equal."""
    digest = hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:10]
    return f"data:{digest}|{rouge.SIGNATURE}|{resampling.SIGNATURE}|version:{version('snippetizer')}"


def _describe(cases: Sequence[Case]) -> tuple[int, int, str]:
    texts = {case.doc: case.text for case in cases}
    rows = [[case.query, case.references, case.answers] for case in cases]
    return len(cases), len(texts), signature([rows, list(texts.values())])


def _offset_rouge(cases: Sequence[Case], run: Run) -> dict[str, Floats]:
    """Each output against the references of its document's next query. A document needs two queries for that."""
    by_document = defaultdict(list)
    for number, case in enumerate(cases):
        if case.references:
            by_document[case.doc].append(number)
    values = {name: np.full(len(cases), np.nan) for name in rouge.NAMES}
    for numbers in by_document.values():
        for number, following in zip(numbers, numbers[1:] + numbers[:1], strict=True):
            if number != following:
                for name, found in rouge.rouge(run.outputs[number].text, cases[following].references).items():
                    values[name][number] = found.f1
    return values
