"""What is measured of each snippet. Each measure has a value for every case, NaN where it does not apply."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from snippetizer.language import fold
from snippetizer.query import Query

from .arms import Run, first_query_sentence
from .cases import Case, Output
from .resampling import Floats
from .rouge import rouge
from .sources import is_verbatim, source

if TYPE_CHECKING:
    from .entailment import Judge


@dataclass(frozen=True)
class Measure:
    """How to show a measure, and how to sum it up.

    Attributes:
        kind: `quality` is on a scale of 100, and more is better. The rest only describe an arm.
        yes_or_no: Whether each value is 0 or 100, so that the mean is a percentage of cases.
    """

    label: str
    kind: Literal["quality", "description"]
    yes_or_no: bool = False


MEASURES = {
    "rouge1": Measure("ROUGE-1", "quality"),
    "rouge2": Measure("ROUGE-2", "quality"),
    "rougeL": Measure("ROUGE-L", "quality"),
    "rougeSU4": Measure("ROUGE-SU4", "quality"),
    "answer_rate": Measure("Contains an answer, %", "quality", yes_or_no=True),
    "query_coverage": Measure("Query coverage, %", "quality"),
    "contains_query": Measure("Contains the query, %", "quality", yes_or_no=True),
    "entailed": Measure("Model snippets entailed, %", "quality", yes_or_no=True),
    "chars": Measure("Length, characters", "description"),
    "words": Measure("Length, words", "description"),
    "over_limit": Measure("Over the limit, %", "description", yes_or_no=True),
    "from_model": Measure("From the model, %", "description", yes_or_no=True),
    "from_model_unless_fits": Measure("From the model, unless it fits, %", "description", yes_or_no=True),
    "from_model_when_long": Measure("From the model, of long sentences, %", "description", yes_or_no=True),
    "not_verbatim": Measure("Of those, not a verbatim stretch, %", "description", yes_or_no=True),
    "latency_ms": Measure("Latency, ms a snippet", "description"),
}


@dataclass(frozen=True)
class Measured:
    """A run, and for each of `MEASURES` its value on every case."""

    run: Run
    values: dict[str, Floats]


class Measurer:
    """Measures any number of arms on the same cases."""

    def __init__(self, cases: Sequence[Case], max_chars: int, judge: "Judge | None" = None) -> None:
        self._cases = cases
        self._max_chars = max_chars
        self._judge = judge
        self._long = [len(first_query_sentence(case)) > max_chars for case in cases]

    def measure(self, run: Run) -> Measured:
        outputs = run.outputs
        rows = [self._row(*each) for each in zip(self._cases, outputs, self._long, strict=True)]
        if self._judge:
            claims = {
                number: (source(case, [output]), output.text)
                for number, (case, output) in enumerate(zip(self._cases, outputs, strict=True))
                if output.method == "abstractive"
            }
            verdicts = self._judge.entailed(list(claims.values()))
            for number, claim in claims.items():
                rows[number]["entailed"] = verdicts[claim]
        values = {
            name: np.array([row.get(name, np.nan) for row in rows], float) * (100 if measure.yes_or_no else 1)
            for name, measure in MEASURES.items()
        }
        return Measured(run, values)

    def _row(self, case: Case, output: Output, long: bool) -> dict[str, float]:
        snippet, document = _plain(output.text), _plain_document(case.text)
        row: dict[str, float] = {
            "chars": len(output.text),
            "words": len(output.text.split()),
            "over_limit": len(output.text) > self._max_chars,
        }
        if case.references:
            row |= {name: score.f1 for name, score in rouge(output.text, case.references).items()}
        if answers := [*filter(None, map(_plain, case.answers))]:
            row["answer_rate"] = any(answer in snippet for answer in answers)
        if terms := [term for term in Query.parse(case.query).terms if not term.spare and any(term.find(document))]:
            row["query_coverage"] = 100 * sum(any(term.find(snippet)) for term in terms) / len(terms)
        if (query := _plain(case.query)) in document:
            row["contains_query"] = query in snippet
        if output.method is not None:
            row["from_model"] = from_model = output.method == "abstractive"
            if from_model or output.fallback_reason not in (None, "fits"):
                row["from_model_unless_fits"] = from_model
            if long:
                row["from_model_when_long"] = from_model
            if long and from_model:
                row["not_verbatim"] = not is_verbatim(output.text, case.text)
        if output.seconds is not None:
            row["latency_ms"] = 1000 * output.seconds
        return row


def _plain(text: str) -> str:
    return " ".join(fold(text).text.split())


_plain_document = functools.lru_cache(maxsize=1)(_plain)
