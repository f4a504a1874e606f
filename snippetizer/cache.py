"""Remembers what the model wrote, so that a repeated search costs no model work."""

import hashlib
import json
import threading
from collections import OrderedDict
from typing import Generic, TypeVar

Value = TypeVar("Value")
_ENTRY_BYTES = 300


def cache_key(*parts: object) -> bytes:
    """A hash of everything that a result depends on. The parts are anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts).encode()).digest()


class Cache(Generic[Value]):
    """A thread-safe map, bounded in bytes, that forgets what was used least recently."""

    def __init__(self, max_bytes: int) -> None:
        self._free = max_bytes
        self._entries: OrderedDict[bytes, tuple[Value, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: bytes) -> Value | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: bytes, value: Value, size: int) -> None:
        """Keeps a value that takes `size` bytes."""
        with self._lock:
            if key in self._entries:
                return
            self._entries[key] = value, size + _ENTRY_BYTES
            self._free -= size + _ENTRY_BYTES
            while self._free < 0:
                self._free += self._entries.popitem(last=False)[1][1]
