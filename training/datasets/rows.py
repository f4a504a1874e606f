"""The three kinds of row in a dataset."""

from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any, Literal, Self

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")


@dataclass(frozen=True)
class Reference:
    """A summary that answers a query, with the `[start, end)` span in `text` of every entity that it names."""

    text: str
    entities: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Query:
    """One of the paper's pairs. Its id is `doc.query`, counted from 1 within the document."""

    id: str
    text: str
    references: tuple[Reference, ...]

    def reference_ids(self) -> list[str]:
        """`A.doc.query`, `B.doc.query` and so on, and after `Z` comes `AA`."""
        return [f"{ascii_uppercase[n % 26] * (n // 26 + 1)}.{self.id}" for n in range(len(self.references))]


@dataclass(frozen=True)
class Story:
    """A document and its queries, in the source's own spelling: a model tokenises and lowercases for itself."""

    id: str
    text: str
    queries: tuple[Query, ...]

    def to_json(self) -> dict[str, Any]:
        return vars(self)

    @classmethod
    def from_json(cls, row: dict[str, Any]) -> Self:
        queries = []
        for query in row["queries"]:
            references = (
                Reference(each["text"], tuple((start, end) for start, end in each["entities"]))
                for each in query["references"]
            )
            queries.append(Query(query["id"], query["text"], tuple(references)))
        return cls(row["id"], row["text"], tuple(queries))


@dataclass(frozen=True)
class Rewrite:
    """A sentence and what to make of it for a query. `snippet` is None where no true one could be written."""

    query: str | None
    sentence: str
    snippet: str | None
    origin: Literal["rewrite", "highlight"] = "rewrite"
    limit: int | None = None
    draft: str | None = None
    verdict: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)  # the row's other fields, as they came

    def to_json(self) -> dict[str, Any]:
        optional = {"limit": self.limit, "draft": self.draft, "verdict": self.verdict}
        return {
            **self.extra,
            "query": self.query,
            "sentence": self.sentence,
            "snippet": self.snippet,
            "origin": self.origin,
            **{name: value for name, value in optional.items() if value is not None},
        }

    @classmethod
    def from_json(cls, row: dict[str, Any]) -> Self:
        extra = dict(row)
        required = {name: extra.pop(name) for name in ("query", "sentence", "snippet", "origin")}
        optional = {name: extra.pop(name, None) for name in ("limit", "draft", "verdict")}
        return cls(**required, **optional, extra=extra)


@dataclass(frozen=True)
class Headline:
    """The opening of an article, and its headline."""

    id: str
    lead: str
    headline: str

    def to_json(self) -> dict[str, Any]:
        return vars(self)

    @classmethod
    def from_json(cls, row: dict[str, Any]) -> Self:
        return cls(row["id"], row["lead"], row["headline"])
