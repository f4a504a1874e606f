"""The embedded index's file: opening it, its format version, and its failures in plain words."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..errors import SnippetizerError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"SNIP")
_LOCK_WAIT_SECONDS = 10

_CAUSES = {
    sqlite3.SQLITE_BUSY: "another process is writing to it. Try again when that has finished",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check that its folder exists and can be written to",
    sqlite3.SQLITE_CORRUPT: "the file is damaged. Delete it and index again",
    sqlite3.SQLITE_FULL: "the disk is full. The index is as it was",
    sqlite3.SQLITE_IOERR: "the disk failed or is full. The index is as it was",
    sqlite3.SQLITE_NOTADB: "not a Snippetizer index",
    sqlite3.SQLITE_READONLY: "the file is read-only",
}


@contextmanager
def transaction(path: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """A connection that sees one state of the file. What it writes is kept only if the block ends well."""
    if not write and not path.exists():
        raise SnippetizerError(f"{path}: there is no index here. Make one with `snippetizer index`, or give --db.")
    # A reader of a WAL file makes two more beside it. Where it cannot, and no writer has, the file is at rest.
    at_rest = not write and not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    uri = path.absolute().as_uri() + ("?immutable=1" if at_rest else "")
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)) as db:
            if write and _is_blank(db, path):
                db.execute("PRAGMA journal_mode = WAL")
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            if _is_blank(db, path):
                # A reader's table is temporary: a first run that was killed at once leaves a file with no indexes.
                db.execute(
                    f"CREATE {'' if write else 'TEMP'} TABLE indexes (number INTEGER PRIMARY KEY, name TEXT UNIQUE)"
                )
                if write:
                    db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield db
            db.execute("COMMIT")
    except sqlite3.Error as error:
        raise SnippetizerError(f"{path}: {_CAUSES.get(getattr(error, 'sqlite_errorcode', 0) & 0xFF, error)}.") from None


def _is_blank(db: sqlite3.Connection, path: Path) -> bool:
    """Whether the file has nothing in it yet. Another program's file, or a newer format, is refused."""
    application, version, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if not application and not tables:
        return True
    if version > FORMAT_VERSION and application == _APPLICATION_ID:
        raise SnippetizerError(
            f"{path}: the index has format {version}, and this Snippetizer reads up to {FORMAT_VERSION}. Upgrade it."
        )
    if application != _APPLICATION_ID:
        raise SnippetizerError(f"{path}: not a Snippetizer index.")
    return False
