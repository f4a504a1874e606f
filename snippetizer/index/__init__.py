"""Where documents are kept and searched: in a file of our own, or in an engine."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..document import Document

if TYPE_CHECKING:
    from ..corpus import Entry


@dataclass(frozen=True)
class Hit:
    """One result of a search.

    Attributes:
        document: The searched field, with the hit's title.
        fragment: The engine's own highlight, if asked for: escaped HTML with the matches in `<em>`.
    """

    id: str
    score: float
    document: Document
    fragment: str | None = None


@dataclass(frozen=True)
class Changes:
    """What a run of `index` did. `replaced` counts documents whose id was already there."""

    added: int = 0
    replaced: int = 0
    removed: int = 0


@dataclass(frozen=True)
class Connection:
    """How to reach an engine. The entry point `engine` of `snippetizer.engines` makes a `SearchIndex` of it."""

    url: str = field(repr=False)
    api_key: str | None = field(default=None, repr=False)
    basic_auth: tuple[str, str] | None = field(default=None, repr=False)
    ca_file: Path | None = None


class SearchIndex(Protocol):
    """A set of named indexes. Every failure is a `SnippetizerError`."""

    def add(self, name: str, entries: Iterable["Entry"], *, prune: Sequence[Path] = ()) -> Changes:
        """Store documents, replacing those with the same ids, and create the index if need be.

        Then remove the documents that came from under the absolute paths in `prune` and are not among `entries`.
        """

    def search(
        self, name: str, query: str, *, field: str = "text", size: int = 10, fragment_chars: int | None = None
    ) -> list[Hit]:
        """The best hits for a query, which is text and never syntax. `fragment_chars` asks for `Hit.fragment`."""

    def counts(self) -> dict[str, int]:
        """The number of documents in each index."""

    def drop(self, name: str) -> None:
        """Delete an index."""

    def close(self) -> None:
        """Release files and connections."""
