"""One reading, in one SQLite file: its two arms, its items and every vote."""

import json
import random
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, astuple, dataclass
from pathlib import Path

from snippetizer.errors import SnippetizerError

from .votes import Verdict, Vote

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"SNPR")
_SCHEMA = f"""
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {FORMAT_VERSION};
    CREATE TABLE arms (name TEXT NOT NULL, signature TEXT NOT NULL);
    CREATE TABLE items (id TEXT PRIMARY KEY, b_first INTEGER NOT NULL, content TEXT NOT NULL);
    CREATE TABLE votes (item TEXT, reader TEXT, by_model INTEGER, answers TEXT, UNIQUE (item, reader));
"""


@dataclass(frozen=True)
class Side:
    """One of the two arms."""

    name: str
    signature: str


@dataclass(frozen=True)
class Item:
    """What one vote is about.

    Attributes:
        pair: The id of the pair, or of the hit.
        source: The sentences that either snippet came from.
        text: The whole document.
        snippets: Arm a's, then arm b's.
    """

    pair: str
    doc: str
    query: str
    title: str | None
    source: str
    text: str
    snippets: Sequence[str]


@dataclass(frozen=True)
class Ballot:
    """One reader's vote on one item, in the order of the arms."""

    item: str
    reader: str
    by_model: bool
    vote: Vote


class Study:
    """Readers see and answer in the order of `shown`. `items` and `ballots` are in the order of the arms."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._database() as database:
            if database.execute("PRAGMA application_id").fetchone() != (_APPLICATION_ID,):
                raise SnippetizerError(f"{path} is not a reading. Make one with: snippetizer reading new")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise SnippetizerError(
                    f"{path} is a reading of format {version}, and this version reads up to {FORMAT_VERSION}. "
                    "Upgrade Snippetizer."
                )
            self.arms = [Side(*row) for row in database.execute("SELECT name, signature FROM arms ORDER BY rowid")]
            rows = database.execute("SELECT id, b_first, content FROM items ORDER BY rowid").fetchall()
        self.items = {key: Item(**json.loads(content)) for key, _, content in rows}
        self._b_first = {key for key, b_first, _ in rows if b_first}

    @classmethod
    def create(cls, path: Path, arms: Sequence[Side], items: Sequence[Item]) -> "Study":
        """Store `items` in a new file. Each arm is shown first in half of them."""
        # Not seeded: the sides must not be guessable, and votes for one reading must not fit another.
        chance = random.SystemRandom()
        sides = chance.sample([False, True] * -(-len(items) // 2), len(items))
        keys = (f"i{key:06x}" for key in chance.sample(range(16**6), len(items)))
        contents = (json.dumps(asdict(item)) for item in items)
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript(_SCHEMA)
            with database:
                database.executemany("INSERT INTO arms VALUES (?, ?)", map(astuple, arms))
                database.executemany("INSERT INTO items VALUES (?, ?, ?)", zip(keys, sides, contents, strict=True))
            with path.open("xb") as file:
                file.write(database.serialize())
        return cls(path)

    def shown(self, key: str) -> Sequence[str]:
        """An item's snippets, in the order that readers see."""
        snippets = self.items[key].snippets
        return snippets[::-1] if key in self._b_first else snippets

    def record(self, reader: str, votes: Mapping[str, Vote], *, by_model: bool) -> None:
        """Keep all of these votes, given in the order shown, or none. Each replaces that reader's earlier one."""
        rows = [
            (key, reader, by_model, json.dumps(asdict(vote.reversed() if key in self._b_first else vote)))
            for key, vote in votes.items()
        ]
        with self._database() as database, database:
            database.executemany("REPLACE INTO votes VALUES (?, ?, ?, ?)", rows)

    def ballots(self) -> list[Ballot]:
        """Every vote, oldest first."""
        with self._database() as database:
            rows = database.execute("SELECT item, reader, by_model, answers FROM votes ORDER BY rowid").fetchall()
        return [Ballot(item, reader, bool(by_model), _vote(answers)) for item, reader, by_model, answers in rows]

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(f"{self.path.absolute().as_uri()}?mode=rw", uri=True)) as database:
                yield database
        except sqlite3.Error as error:
            raise SnippetizerError(f"{self.path} cannot be used as a reading: {error}.") from None


def _vote(stored: str) -> Vote:
    answers = json.loads(stored)
    first, second = answers["verdicts"]
    return Vote((Verdict(**first), Verdict(**second)), answers["preferred"])
