"""The log of a live experiment: User Behavior Insights records, as JSON Lines. docs/live-experiments.md has the format.

Each process appends to a file of its own, so workers share no lock and a killed one can cut only its own last line.
"""

import contextlib
import os
import threading
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson

from snippetizer.errors import SnippetizerError

from .metrics import DROPPED_EVENTS, log

LOG_VERSION = 1


def event(action: str, query_id: str, object_id: str, ordinal: int, **attributes: Any) -> dict[str, Any]:
    """An impression of a hit, or a click on one."""
    hit = {"object": {"object_id": object_id}, "position": {"ordinal": ordinal}}
    return {"action_name": action, "query_id": query_id, "event_attributes": hit | attributes}


class Log:
    """Appends records to a folder of logs, and counts those that it cannot write."""

    def __init__(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SnippetizerError(f"Cannot make the experiment's log folder {folder}: {error.strerror}") from error
        if not os.access(folder, os.W_OK):
            raise SnippetizerError(f"Cannot write in the experiment's log folder {folder}")
        self._folder = folder.resolve()
        self._token = uuid.uuid4().hex[:12]  # replicas in containers have the same process ids
        self._lock = threading.Lock()
        self._dropped = 0

    def write(self, records: Sequence[dict[str, Any]], *, sync: bool = False) -> bool:
        """Whether the records were written: all of them, or none. With `sync` they also outlast a power cut."""
        now = datetime.now(UTC)
        stamp = {"snippetizer_log": LOG_VERSION, "timestamp": f"{now:%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"}
        # Named at each write: the application may have forked, and a file that is moved away starts again.
        path = self._folder / f"ubi-{now:%Y-%m-%d}-{self._token}-{os.getpid()}.jsonl"
        with self._lock:
            losses = [{"action_name": "dropped", "dropped": self._dropped}] if self._dropped else []
            lines = b"".join(orjson.dumps(stamp | record) + b"\n" for record in (*losses, *records))
            try:
                _append(path, lines)
            except OSError as error:
                if not self._dropped:
                    log.warning("Dropping the experiment's events: cannot write %s: %s", path, error.strerror)
                self._dropped += len(records)
                DROPPED_EVENTS.inc(len(records))
                return False
            self._dropped = 0
        return _sync(path) if sync else True


def _append(path: Path, lines: bytes) -> None:
    with path.open("ab", buffering=0) as file:
        start = file.tell()
        try:
            while lines:
                lines = lines[file.write(lines) :]
        except OSError:
            file.truncate(start)  # or the next record would be joined to half a line
            raise


def _sync(path: Path) -> bool:
    """Outside the lock, so that searches do not wait for the disk."""
    with contextlib.suppress(OSError), path.open("ab") as file:
        os.fsync(file.fileno())
        return True
    return False
