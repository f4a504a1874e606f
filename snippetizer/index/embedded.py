"""The embedded index: SQLite's FTS5, in one file.

Each index has two tables, named by its number. `documents_N` holds the text as it was given. `terms_N` holds only
postings, so taking a document out of it means giving its terms again.
"""

import html
import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..document import Document
from ..errors import SnippetizerError
from ..language import COMMON
from . import Changes, Hit
from .database import transaction
from .terms import TOKENIZER, match_expression, terms

if TYPE_CHECKING:
    from ..corpus import Entry

_TITLE_WEIGHT = 2.0


class EmbeddedIndex:
    """A `SearchIndex` in a file. Each call has a connection of its own, so threads may share it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)

    def add(self, name: str, entries: Iterable["Entry"], *, prune: Sequence[Path] = ()) -> Changes:
        # Most faults show at the first document, and then no file is made.
        entries = iter(entries)
        entries = chain(list(islice(entries, 1)), entries)
        # The empty index is committed first, so that it can be searched during its first run, or after a kill.
        with transaction(self.path, write=True) as db:
            created = _create(db, name)
        try:
            with transaction(self.path, write=True) as db:
                tables = self._tables(db, name)
                db.execute("CREATE TEMP TABLE seen (id TEXT PRIMARY KEY) WITHOUT ROWID")
                replaced = Counter(tables.store(entry) for entry in entries)
                return Changes(replaced[False], replaced[True], sum(map(tables.prune, prune)))
        except BaseException:
            if created:
                with suppress(SnippetizerError), transaction(self.path, write=True) as db:
                    if not (tables := self._tables(db, name)).count():
                        tables.drop()
            raise

    def search(
        self, name: str, query: str, *, field: str = "text", size: int = 10, fragment_chars: int | None = None
    ) -> list[Hit]:
        if field not in ("text", "title"):
            raise SnippetizerError(f"The embedded index has no field '{field}'. Its fields are text and title.")
        hits = []
        with transaction(self.path) as db:
            tables = self._tables(db, name)
            # Common words are left out unless nothing else matches: in a small index, "how" would count as rare.
            for expression in dict.fromkeys([match_expression(query, COMMON), match_expression(query)]):
                for key, score, title, text in tables.search(expression, field, size) if expression else ():
                    document = Document(text, title=title) if field == "text" else Document(title, title=title)
                    fragment = _fragment(document.texts[0], expression, fragment_chars) if fragment_chars else None
                    hits.append(Hit(key, score, document, fragment))
                if hits:
                    break
        return hits

    def counts(self) -> dict[str, int]:
        with transaction(self.path) as db:
            return {name: _Tables(db, number).count() for name, number in _numbers(db).items()}

    def drop(self, name: str) -> None:
        with transaction(self.path) as db:
            self._tables(db, name)
        with transaction(self.path, write=True) as db:
            self._tables(db, name).drop()

    def close(self) -> None:
        """Nothing stays open between calls."""

    def _tables(self, db: sqlite3.Connection, name: str) -> "_Tables":
        numbers = _numbers(db)
        if name not in numbers:
            raise SnippetizerError(f"{self.path} has no index '{name}'. It has: {', '.join(numbers) or 'none'}.")
        return _Tables(db, numbers[name])


def _numbers(db: sqlite3.Connection) -> dict[str, int]:
    return dict(db.execute("SELECT name, number FROM indexes ORDER BY name"))


def _create(db: sqlite3.Connection, name: str) -> bool:
    """Make an index unless it exists, and say whether it is new."""
    if not name.strip() or not name.isprintable():
        raise SnippetizerError(f"{name!r} cannot be the name of an index.")
    if name in _numbers(db):
        return False
    number = db.execute("INSERT INTO indexes (name) VALUES (?)", [name]).lastrowid
    db.execute(
        f"CREATE TABLE documents_{number} "
        "(number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, origin BLOB NOT NULL, title TEXT, text TEXT NOT NULL)"
    )
    db.execute(f"""CREATE VIRTUAL TABLE terms_{number} USING fts5(title, text, content='', tokenize="{TOKENIZER}")""")
    return True


class _Tables:
    """One index, within a transaction."""

    def __init__(self, db: sqlite3.Connection, number: int) -> None:
        self.db, self.number = db, int(number)
        self.documents, self.terms = f"documents_{self.number}", f"terms_{self.number}"

    def store(self, entry: "Entry") -> bool:
        """Add a document, and say whether it replaced one."""
        origin = os.fsencode(entry.origin)
        self.db.execute("INSERT OR IGNORE INTO seen VALUES (?)", [entry.id])
        old = self.db.execute(
            f"SELECT number, origin, title, text FROM {self.documents} WHERE id = ?", [entry.id]
        ).fetchone()
        if old and old[1:] == (origin, entry.title, entry.text):
            return True
        if old:
            self._remove(old[0])
        number = self.db.execute(
            f"INSERT INTO {self.documents} VALUES (NULL, ?, ?, ?, ?)", [entry.id, origin, entry.title, entry.text]
        ).lastrowid
        self.db.execute(
            f"INSERT INTO {self.terms} (rowid, title, text) VALUES (?, ?, ?)",
            [number, terms(entry.title or ""), terms(entry.text)],
        )
        return old is not None

    def prune(self, path: Path) -> int:
        """Remove what came from under `path` and was not stored in this transaction."""
        unseen = self.db.execute(f"SELECT number, origin FROM {self.documents} WHERE id NOT IN seen")
        gone = [number for number, origin in unseen if Path(os.fsdecode(origin)).is_relative_to(path)]
        for number in gone:
            self._remove(number)
        return len(gone)

    def search(self, expression: str, field: str, size: int) -> list[tuple[str, float, str, str]]:
        return self.db.execute(
            f"""SELECT id, score, title, text FROM (
                    SELECT rowid AS number, -bm25({self.terms}, {_TITLE_WEIGHT}, 1.0) AS score FROM {self.terms}
                    WHERE {self.terms} MATCH ? ORDER BY score DESC, number LIMIT ?
                ) JOIN {self.documents} USING (number) ORDER BY score DESC, number""",
            [f"title: ({expression})" if field == "title" else expression, size],
        ).fetchall()

    def count(self) -> int:
        return int(self.db.execute(f"SELECT count(*) FROM {self.documents}").fetchone()[0])

    def drop(self) -> None:
        self.db.execute(f"DROP TABLE {self.terms}")
        self.db.execute(f"DROP TABLE {self.documents}")
        self.db.execute("DELETE FROM indexes WHERE number = ?", [self.number])

    def _remove(self, number: int) -> None:
        title, text = self.db.execute(f"SELECT title, text FROM {self.documents} WHERE number = ?", [number]).fetchone()
        self.db.execute(
            f"INSERT INTO {self.terms} ({self.terms}, rowid, title, text) VALUES ('delete', ?, ?, ?)",
            [number, terms(title or ""), terms(text)],
        )
        self.db.execute(f"DELETE FROM {self.documents} WHERE number = ?", [number])


def _fragment(text: str, expression: str, length: int) -> str:
    """FTS5's own cut of a text, for comparison with a snippet. It counts in words, of about six characters."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f'CREATE VIRTUAL TABLE hit USING fts5(text, tokenize="{TOKENIZER}")')
        db.execute("INSERT INTO hit VALUES (?)", [text.translate({0: " ", 1: " ", 2: " "})])
        found = db.execute(
            "SELECT snippet(hit, 0, char(1), char(2), '…', ?) FROM hit WHERE hit MATCH ?",
            [min(max(length // 6, 1), 64), expression],
        ).fetchone()
    return html.escape(found[0] if found else text[:length], quote=False).replace("\1", "<em>").replace("\2", "</em>")
