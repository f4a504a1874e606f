"""A database for joining and sorting more rows than fit in memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from .errors import SnippetizerError


@contextmanager
def scratch_database(schema: str) -> Iterator[sqlite3.Connection]:
    """It lies in the temporary folder, and goes when the block ends or the process dies."""
    try:
        with closing(sqlite3.connect("")) as db:
            db.executescript(schema)
            yield db
    except sqlite3.OperationalError as error:
        raise SnippetizerError(f"Cannot use a temporary file: {error}. Set TMPDIR to a folder with room.") from error
