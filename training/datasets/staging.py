"""Holds the input on disk, so that rows about one document can meet in little memory, in whatever order they come."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

import orjson

from .rows import SPLITS, Rewrite, Split
from .splits import fingerprint

# `key` is the fingerprint of a text. `id` is what the input calls a document: for a story, the SHA-1 of its URL.
# A split is stored as its place in SPLITS, so that the greatest is the furthest from training.
SCHEMA = """
CREATE TABLE documents (key TEXT PRIMARY KEY, id TEXT UNIQUE, text TEXT);
CREATE TABLE ids (id TEXT PRIMARY KEY, key TEXT) WITHOUT ROWID;
CREATE INDEX ids_by_key ON ids (key);
CREATE TABLE summaries (key TEXT, query TEXT, summary TEXT, UNIQUE (key, query, summary));
CREATE TABLE questions (id TEXT, answer TEXT, names TEXT, PRIMARY KEY (id, answer, names)) WITHOUT ROWID;
CREATE TABLE rewrites (key TEXT, row BLOB);
CREATE TABLE stated (name TEXT, split INTEGER, PRIMARY KEY (name, split)) WITHOUT ROWID;
"""


@dataclass(frozen=True)
class Gathered:
    """All that the input says about one document."""

    key: str
    id: str
    text: str
    stated: Split | None
    summaries: list[tuple[str, str]]  # (query, summary); a highlight has the query ""
    answers: list[str]  # of its `.question` files
    names: set[str]  # the entities that those files list


class Staging:
    """The input so far, in a database made with SCHEMA."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add_document(
        self, given_id: str | None, text: str, query: str, summaries: list[str], split: Split | None
    ) -> None:
        """Copies of one text become one document. An id that another text has taken gives way to the fingerprint."""
        key = fingerprint(text)
        is_free = given_id and self._db.execute("INSERT OR IGNORE INTO ids VALUES (?, ?)", (given_id, key)).rowcount
        self._db.execute("INSERT OR IGNORE INTO documents VALUES (?, ?, ?)", (key, given_id if is_free else key, text))
        rows = [(key, query, summary) for summary in summaries]
        self._db.executemany("INSERT OR IGNORE INTO summaries VALUES (?, ?, ?)", rows)
        self.state(key, split)

    def add_question(self, story_id: str, answer: str, names: list[str], split: Split | None) -> None:
        self._db.execute("INSERT OR IGNORE INTO questions VALUES (?, ?, ?)", (story_id, answer, "\n".join(names)))
        self.state(story_id, split)

    def add_rewrite(self, rewrite: Rewrite, split: Split | None) -> None:
        """Rewrites of one sentence stay in one split."""
        row = orjson.dumps(rewrite.to_json(), default=str)
        key = fingerprint(rewrite.sentence)
        self._db.execute("INSERT INTO rewrites VALUES (?, ?)", (key, row))
        self.state(key, split)

    def state(self, id_or_key: str, split: Split | None) -> None:
        if split:
            self._db.execute("INSERT OR IGNORE INTO stated VALUES (?, ?)", (id_or_key, SPLITS.index(split)))

    def count_documents(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM documents").fetchone()[0])

    def count_questions_without_story(self) -> int:
        return int(
            self._db.execute("SELECT count(*) FROM questions WHERE id NOT IN (SELECT id FROM ids)").fetchone()[0]
        )

    def documents(self) -> Iterator[Gathered]:
        """In the order of their ids, which for stories mixes the sources and is the order of the authors' split."""
        for key, document_id, text in self._db.execute("SELECT key, id, text FROM documents ORDER BY id"):
            summaries = self._db.execute("SELECT query, summary FROM summaries WHERE key = ? ORDER BY rowid", (key,))
            questions = self._db.execute(
                "SELECT answer, names FROM ids JOIN questions USING (id) WHERE key = ?", (key,)
            ).fetchall()
            answers = [answer for answer, _ in questions]
            names = {name for _, listed in questions for name in listed.split("\n")}
            yield Gathered(key, document_id, text, self.stated(key), summaries.fetchall(), answers, names)

    def rewrites(self) -> Iterator[tuple[str, Rewrite]]:
        """Each with its key, in the order of the input."""
        for key, row in self._db.execute("SELECT key, row FROM rewrites ORDER BY rowid"):
            yield key, Rewrite.from_json(orjson.loads(row))

    def stated(self, key: str) -> Split | None:
        """Of the splits stated for a text, under any of its ids, the furthest from training."""
        sql = "SELECT max(split) FROM stated WHERE name IN (SELECT ?1 UNION SELECT id FROM ids WHERE key = ?1)"
        place: int | None = self._db.execute(sql, (key,)).fetchone()[0]
        return None if place is None else SPLITS[place]
