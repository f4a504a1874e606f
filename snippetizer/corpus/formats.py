"""Which reader a file gets."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from .files import Paths, read_files
from .objects import read_json
from .record import Reading, Record, field_key
from .source import Source

Parser = Callable[[Source, Collection[str]], Iterable[Record]]

TEXT_FIELDS = ("text", "body", "content", "article")

PARSERS: dict[str, Parser] = {".json": read_json, ".jsonl": read_json, ".ndjson": read_json}


def read_records(
    paths: Paths,
    reading: Reading | None = None,
    *,
    columns: Collection[str] = TEXT_FIELDS,
    parsers: Mapping[str, Parser] | None = None,
) -> Iterator[Record]:
    """Every record under `paths`, streamed.

    Args:
        columns: Fields that the caller looks for. They tell a table's header from a title above it.
        parsers: Readers for further suffixes.
    """
    known = {**PARSERS, **(parsers or {})}
    wanted = {field_key(column) for column in columns}
    return read_files(paths, reading or Reading(), lambda source: known.get(source.suffix, read_json)(source, wanted))
