"""Loads documents into an engine's index."""

import hashlib
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import orjson

from snippetizer.cli.output import note
from snippetizer.corpus import Entry
from snippetizer.errors import SnippetizerError
from snippetizer.index import Changes

from .connection import Engine, RefusedError, attempts, cause

BATCH_DOCUMENTS = 500
BATCH_CHARS = 2_000_000
VERSION = 1

# `loaded` says which files and which run a document came from, for pruning. It is kept out of the source.
MAPPINGS = {
    "_meta": {"snippetizer": VERSION},
    "_source": {"excludes": ["loaded"]},
    "properties": {
        "title": {"type": "text", "analyzer": "english"},
        "text": {"type": "text", "analyzer": "english"},
        "loaded": {"type": "keyword"},
    },
}


def load(engine: Engine, index: str, entries: Iterable[Entry], prune: Sequence[Path]) -> Changes:
    """`SearchIndex.add`, for the index at the path `index`. Each document that the engine rejects is named."""
    mappings = _mappings(engine, index)
    version = VERSION if mappings is None else mappings.get("_meta", {}).get("snippetizer")
    if version not in (None, VERSION):
        raise SnippetizerError(f"The index has format {version}, from a newer Snippetizer. This one knows {VERSION}.")
    if prune and version is None:
        raise SnippetizerError("--prune needs an index that `snippetizer index` created")

    run = uuid.uuid4().hex if version else None
    results: Counter[str] = Counter()
    for batch in _batches(entries):
        if mappings is None:  # only now, so that a corpus that cannot be read leaves no empty index
            mappings = engine.call("PUT", index, {"mappings": MAPPINGS})
        results.update(_write(engine, index, batch, run))
    if mappings is None:
        return Changes()
    engine.send("POST", f"{index}/_refresh")  # not every writer may, and the engine soon does it anyway
    if results["rejected"]:
        raise SnippetizerError(f"The engine rejected {results['rejected']:,} of {results.total():,} documents.")
    removed = 0
    if prune:
        stale = {"filter": {"terms": {"loaded": list(map(_tag, prune))}}, "must_not": {"term": {"loaded": run}}}
        removed = engine.call("POST", f"{index}/_delete_by_query?refresh=true", {"query": {"bool": stale}})["deleted"]
    return Changes(added=results["created"], replaced=results["updated"], removed=removed)


def _mappings(engine: Engine, index: str) -> dict[str, Any] | None:
    """None if there is no such index."""
    try:
        found = engine.call("GET", f"{index}/_mapping")
    except RefusedError as error:
        if error.status == 404:
            return None
        if error.status == 403:  # a key that may only write
            return {}
        raise
    return next((each["mappings"] for each in found.values()), {})


def _batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    chars = 0
    for entry in entries:
        batch.append(entry)
        chars += len(entry.text)
        if len(batch) == BATCH_DOCUMENTS or chars >= BATCH_CHARS:
            yield batch
            batch, chars = [], 0
    if batch:
        yield batch


def _write(engine: Engine, index: str, batch: list[Entry], run: str | None) -> Iterator[str]:
    """Yields `created`, `updated` or `rejected` for each entry."""
    for _ in attempts():
        items = list(zip(batch, _bulk(engine, index, batch, run), strict=True))
        yield from (_result(entry, item) for entry, item in items if item["status"] != 429)
        waiting = [(entry, item) for entry, item in items if item["status"] == 429]
        if not waiting:
            return
        batch = [entry for entry, _ in waiting]
    # A full disk gives 429 too, and then each further batch would wait as long.
    for entry, item in waiting:
        _result(entry, item)
    raise SnippetizerError("The engine still answers 429, so the rest was not sent. Run the command again later.")


def _bulk(engine: Engine, index: str, batch: list[Entry], run: str | None) -> list[dict[str, Any]]:
    body = b"".join(orjson.dumps(line) + b"\n" for entry in batch for line in _action(entry, run))
    try:
        return [item["index"] for item in engine.call("POST", f"{index}/_bulk", body)["items"]]
    except RefusedError as error:
        if error.status not in (400, 413):
            raise
        if len(batch) == 1:
            return [{"status": error.status, "error": str(error)}]
    # One overlong id, or too many bytes, fails a whole request. Halving it finds the document at fault.
    half = len(batch) // 2
    return _bulk(engine, index, batch[:half], run) + _bulk(engine, index, batch[half:], run)


def _action(entry: Entry, run: str | None) -> tuple[dict[str, Any], dict[str, Any]]:
    source: dict[str, Any] = {"title": entry.title, "text": entry.text} if entry.title else {"text": entry.text}
    if run:
        origin = Path(entry.origin)
        source["loaded"] = [run, *map(_tag, (origin, *origin.parents))]
    return {"index": {"_id": entry.id}}, source


def _result(entry: Entry, item: dict[str, Any]) -> str:
    if "error" not in item:
        return str(item["result"])
    note(f"Rejected {entry.id!r}{entry.origin and ' of ' + entry.origin}: {cause(item['error'])}")
    return "rejected"


def _tag(path: Path) -> str:
    """Stands for a path, which the engine's other users have no need to see."""
    return hashlib.sha256(bytes(path)).hexdigest()[:16]
