"""What an arm is given, and what it gives back."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from snippetizer.corpus import Pair
from snippetizer.document import Document, Span
from snippetizer.index import SearchIndex

_BETWEEN_VALUES = "\n\n"


@dataclass(frozen=True)
class Case:
    """A query and a document, with the right answers if they are known. Cases that share a document share `doc`."""

    id: str
    doc: str
    query: str
    document: Document
    references: Sequence[str] = ()
    answers: Sequence[str] = ()

    @classmethod
    def of(cls, pair: Pair) -> "Case":
        document = Document(pair.text, title=pair.title)
        return cls(str(pair.id), pair.doc, pair.query, document, pair.references, pair.answers)

    @cached_property
    def text(self) -> str:
        """The document's values, as one text."""
        return _BETWEEN_VALUES.join(self.document.texts)

    def ranges(self, evidence: Iterable[Span]) -> list[tuple[int, int]]:
        """Spans of the values, as ranges of `text`."""
        starts = [0, *accumulate(len(value) + len(_BETWEEN_VALUES) for value in self.document.texts)]
        return [(starts[span.value] + span.start, starts[span.value] + span.end) for span in evidence]


@dataclass(frozen=True, slots=True)
class Output:
    """One arm's snippet for one case.

    Attributes:
        method: What wrote it, or None if a file of outputs does not say.
        evidence: The ranges of the case's text that it came from, if known.
        seconds: Its share of the time that its page took, if it was written in this run.
    """

    text: str
    method: str | None
    model: str | None = None
    fallback_reason: str | None = None
    evidence: Sequence[tuple[int, int]] = ()
    seconds: float | None = None


@dataclass(frozen=True)
class Search:
    """How to get hits for a query."""

    store: SearchIndex
    index: str
    field: str
    size: int

    def cases(self, queries: Iterable[str]) -> Iterator[Case]:
        """A case for each hit of each query."""
        for query in queries:
            for hit in self.store.search(self.index, query, field=self.field, size=self.size):
                yield Case(hit.id, hit.id, query, hit.document)
