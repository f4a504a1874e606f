"""Reads User Behavior Insights logs: the bridge's, and those of OpenSearch's plugin."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import orjson

from es_plugin_bridge.ubi import LOG_VERSION
from snippetizer.corpus import Reading, Source, read_files
from snippetizer.errors import SnippetizerError

_LOG_SUFFIXES = {".jsonl", ".ndjson", ".json", ".log"}
# As seconds this would be the year 5138, and as milliseconds it is 1973.
_LEAST_MILLISECONDS = 1e11


@dataclass(frozen=True, slots=True)
class Search:
    """One page of hits. `experiment` is None if it was served outside any."""

    query_id: str | None
    time: float
    experiment: str | None
    arm: str
    user: str
    query: str
    is_further_page: bool
    latency_ms: float | None
    split: dict[str, float]
    model: str | None
    snippets: float
    fallbacks: dict[str, float]


@dataclass(frozen=True, slots=True)
class Click:
    query_id: str | None
    time: float
    hit: str


def read_logs(paths: Sequence[str], reading: Reading, counts: Counter[str]) -> Iterator[Search | Click]:
    """The searches and clicks of all files, in no order of time. `counts` gains `torn_lines` and `dropped_events`."""

    def parse(source: Source) -> Iterator[Search | Click]:
        if not source.named and _LOG_SUFFIXES.isdisjoint(source.key.suffixes):
            reading.report(f"Passed over {source.name}: not a log")
            return
        broken = None  # a line that is not JSON was torn by a kill only if nothing follows it
        for number, line in source.lines():
            if broken:
                reading.reject(source.error(broken, "not a line of valid JSON"))
                broken = None
            try:
                if line.strip() and (event := _event(orjson.loads(line), source.name, counts)):
                    yield event
            except orjson.JSONDecodeError:
                broken = number
            except ValueError as error:
                reading.reject(source.error(number, str(error)))
        counts["torn_lines"] += broken is not None

    return read_files(paths, reading, parse)


def _event(record: Any, file: str, counts: Counter[str]) -> Search | Click | None:
    if not isinstance(record, dict):
        raise ValueError("not a JSON object")
    record = _object(record, "_source") or record
    if (_number(record, "snippetizer_log") or 0) > LOG_VERSION:
        raise SnippetizerError(f"{file} was written by a newer Snippetizer. Upgrade to read it.")
    match record.get("action_name"):
        case None if "user_query" in record:
            return _search(record)
        case None:
            raise ValueError("neither a search (it has no user_query) nor an event (it has no action_name)")
        case "click":
            about = _object(record, "event_attributes")
            hit = _text(_object(about, "object"), "object_id") or f"at {about.get('position')}"
            return Click(_text(record, "query_id"), _time(record), hit)
        case "dropped":
            counts["dropped_events"] += int(_number(record, "dropped") or 0)
    return None


def _search(record: dict[str, Any]) -> Search:
    about = _object(record, "query_attributes")
    arm, user = _text(about, "arm"), _text(record, "client_id")
    return Search(
        query_id=_text(record, "query_id"),
        time=_time(record),
        experiment=(_text(about, "experiment") or "unnamed") if arm and user else None,
        arm=arm or "",
        user=user or "",
        query=" ".join(str(record["user_query"]).casefold().split()),
        is_further_page=bool(_number(about, "offset")),
        latency_ms=_number(about, "latency_ms"),
        split=_numbers(about, "split"),
        model=_text(about, "model"),
        snippets=sum(_numbers(about, "methods").values()),
        fallbacks=_numbers(about, "fallbacks"),
    )


def _time(record: dict[str, Any]) -> float:
    """Seconds since 1970, from ISO 8601 (UTC, unless it says otherwise) or from the older forms' number."""
    written = record.get("timestamp")
    try:
        if isinstance(written, str) and not written.isdecimal():
            moment = datetime.fromisoformat(written)
        else:
            count = float(written)  # type: ignore[arg-type]
            moment = datetime.fromtimestamp(count / 1000 if count >= _LEAST_MILLISECONDS else count, UTC)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, TypeError, OverflowError, OSError):
        raise ValueError(f"cannot read the timestamp {str(written)[:50]!r}") from None


def _object(fields: dict[str, Any], name: str) -> dict[str, Any]:
    value = fields.get(name) or {}
    if not isinstance(value, dict):
        raise ValueError(f"'{name}' is not an object")
    return value


def _text(fields: dict[str, Any], name: str) -> str | None:
    return None if fields.get(name) in (None, "") else str(fields[name])


def _number(fields: dict[str, Any], name: str) -> float | None:
    if fields.get(name) is None:
        return None
    try:
        number = float(fields[name])
    except (ValueError, TypeError):
        number = math.nan
    if not 0 <= number < 1e15:
        raise ValueError(f"'{name}' is not a number of 0 or more")
    return number


def _numbers(fields: dict[str, Any], name: str) -> dict[str, float]:
    values = _object(fields, name)
    return {key: _number(values, key) or 0.0 for key in values}
