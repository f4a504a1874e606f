"""JSON: lines, arrays, and the bulk files and search replies of Elasticsearch."""

import json
import re
import reprlib
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from .record import Record, field_key
from .source import Source

# Not strict, so that a tab or a line break typed inside a string is kept.
_DECODER = json.JSONDecoder(strict=False)
_VALUE_START = re.compile(r"[^\s,]")
_BULK_ACTIONS = ("index", "create", "update", "delete")
_LIST_NAMES = ("hits", "responses", "docs", "documents", "data", "records", "rows", "items", "results", "articles")


def read_json(source: Source, columns: Collection[str]) -> Iterator[Record]:
    """The objects of a file, whichever of the layouts it has: `.json` and `.jsonl` are used for both."""
    first_line = source.head().lstrip().partition("\n")[0].rstrip()
    lined = source.suffix in (".jsonl", ".ndjson") or first_line.endswith("}")
    values = _by_line(source) if lined and first_line[:1] != "[" and first_line != "{" else _by_value(source)
    for line, fields in _without_bulk_actions(values):
        with source.reading.rejecting():
            yield from [source.record(found, line) for found in _unwrap(fields, columns, source, line)]


def _by_line(source: Source) -> Iterator[tuple[int, Any]]:
    for number, line in source.lines():
        # Files joined with `cat` keep their byte order marks.
        if text := line.strip().lstrip("\ufeff").removesuffix(","):
            with source.reading.rejecting():
                try:
                    yield number, _DECODER.decode(source.check(text, number))
                except (ValueError, RecursionError) as error:
                    raise source.error(number, _describe(error)) from None


def _by_value(source: Source) -> Iterator[tuple[int, Any]]:
    """Values one after another, or the items of an array, without holding the whole file."""
    chunks = source.chunks()
    buffer, position, line, in_array = "", 0, 1, False

    def read_more() -> bool:
        # Doubling what is held keeps the repeated attempts at a long value linear in all.
        nonlocal buffer, position
        pieces, held, added = [buffer[position:]], len(buffer) - position, 0
        source.check_size(held, line)
        for chunk in chunks:
            pieces.append(chunk)
            added += len(chunk)
            if added > held:
                break
        buffer, position = "".join(pieces), 0
        return added > 0

    while True:
        found = _VALUE_START.search(buffer, position)
        start = found.start() if found else len(buffer)
        line, position = line + buffer.count("\n", position, start), start
        if not found:
            if read_more():
                continue
            if in_array:
                raise source.error(line, "not valid JSON: the file ends before its array does")
            return
        if found[0] == ("]" if in_array else "["):
            in_array, position = not in_array, position + 1
            continue
        try:
            value, end = _DECODER.raw_decode(buffer, position)
        except (ValueError, RecursionError) as error:
            at = line + buffer.count("\n", position, getattr(error, "pos", position))
            if _may_be_unfinished(error) and read_more():
                continue
            raise source.error(at, f"{_describe(error)}. Nothing after it can be read.") from None
        with source.reading.rejecting():
            source.check(buffer[position:end], line)
            yield line, value
        line, position = line + buffer.count("\n", position, end), end


def _may_be_unfinished(error: Exception) -> bool:
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated") or len(error.doc) - error.pos < len("-Infinity") + 4
    )


def _describe(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        fault = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        found = error.doc[error.pos : error.pos + 30].partition("\n")[0]
        return f"not valid JSON: {fault} at {repr(found) if found else 'the end of the line'}"
    return "the JSON is nested too deeply" if isinstance(error, RecursionError) else "a number is too long"


def _without_bulk_actions(values: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """In a bulk file, the line before each document holds its id."""
    action, about = "", dict[str, Any]()
    for line, value in values:
        if isinstance(value, dict) and len(value) == 1:
            [(name, inner)] = value.items()
            if name in _BULK_ACTIONS and isinstance(inner, dict):
                action, about = name, inner
                continue
        if action not in ("", "delete") and isinstance(value, dict):
            value = {"_id": about.get("_id"), "_source": value.get("doc") if action == "update" else value}
        action = ""
        yield line, value


def _unwrap(value: Any, columns: Collection[str], source: Source, line: int) -> Iterator[dict[str, Any]]:
    """The documents in a value: itself, a hit's source, or the list in a reply or an export."""
    pending = [value]
    while pending:
        value = pending.pop()
        if not isinstance(value, dict):
            raise source.error(line, f"expected a JSON object, found {reprlib.repr(value)}")
        if isinstance(value.get("_source"), dict):
            yield {**value["_source"], "_id": value.get("_id")}
            continue
        lists = [value[name] for name in _LIST_NAMES if isinstance(value.get(name), list)]
        if isinstance(value.get("hits"), dict) and "hits" in value["hits"]:
            pending.append(value["hits"])
        elif len(lists) == 1 and not any(field_key(name) in columns for name in value):
            pending.extend(reversed(lists[0]))
        else:
            yield value
