"""Decides which split a row belongs to."""

import hashlib
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from pathlib import PurePath

from snippetizer.corpus import Record

from .rows import SPLITS, Split

HELD_OUT_SHARE = 0.05
AUTHORS_SHARE = 0.015

_SPLIT_WORDS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "dev": "validation",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}


def digest(text: str) -> str:
    """The SHA-1 that names a story after its URL."""
    return hashlib.sha1(text.encode(), usedforsecurity=False).hexdigest()


def fingerprint(text: str) -> str:
    """The same for all copies of a text, whatever their case and spacing."""
    return digest(" ".join(text.casefold().split()))


def _split_in_name(name: str) -> Split | None:
    """The split that a word of `name` states, as in `cnn-val.jsonl`."""
    words = (word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name))
    return _furthest(map(_SPLIT_WORDS.get, words))


def _furthest(splits: Iterable[Split | None]) -> Split | None:
    """Of conflicting claims, the one furthest from training holds."""
    return max(filter(None, splits), key=SPLITS.index, default=None)


def split_of_file(path: str) -> Split | None:
    """The split in a file's name, else the one that its folder is called, as in `questions/test/`."""
    file = PurePath(path)
    return _split_in_name(file.name) or _SPLIT_WORDS.get(file.parent.name.lower())


def stated_split(record: Record) -> Split | None:
    """The split in a record's `split` field or its file's name."""
    field = record.get("split")
    return _furthest([split_of_file(record.file), _split_in_name(field) if isinstance(field, str) else None])


def stable_split(key: str, share: float) -> Split:
    """Validation and test each get `share` of all keys, whatever other rows there are and in whatever order."""
    place = int(key[:8], 16) / 16**8
    return "validation" if place < share else "test" if place >= 1 - share else "train"


def authors_splits(stories: int) -> Iterator[Split]:
    """The split of each story, in the order of their hashes."""
    held_out = math.ceil(AUTHORS_SHARE * stories)
    sizes: dict[Split, int] = {"validation": held_out, "test": held_out, "train": stories}
    return chain.from_iterable(repeat(split, size) for split, size in sizes.items())
