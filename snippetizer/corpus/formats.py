"""Which reader a file gets."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from .files import Paths, read_files
from .objects import read_json
from .prose import read_html, read_markdown, read_story, read_text
from .record import Reading, Record, field_key
from .source import Source
from .tables import find_header, read_parquet, read_table

Parser = Callable[[Source, Collection[str]], Iterable[Record]]

TEXT_FIELDS = ("text", "body", "content", "article")

PARSERS: Mapping[str, Parser] = {
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], read_json),
    **dict.fromkeys([".csv", ".tsv", ".tab"], read_table),
    **dict.fromkeys([".txt", ".text"], read_text),
    **dict.fromkeys([".md", ".markdown"], read_markdown),
    **dict.fromkeys([".html", ".htm", ".xhtml"], read_html),
    ".parquet": read_parquet,
    ".story": read_story,
}

_SIGNATURES = {
    ".parquet": re.compile(r"\APAR1[\0-\x1f]"),
    "": re.compile(r"\A%PDF-|\A\{\\rtf|\0"),
    ".json": re.compile(r'\A\s*(?:\[\s*)?\{\s*"'),
    ".html": re.compile(r"\A\s*<(?:!doctype html|html)", re.IGNORECASE),
    ".story": re.compile(r"^@highlight\s", re.MULTILINE),
}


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
        parsers: Readers for further suffixes, or in place of the usual ones.
    """
    known = {**PARSERS, **(parsers or {})}
    return read_files(paths, reading or Reading(), lambda source: parse_source(source, columns, known))


def parse_source(
    source: Source, columns: Collection[str] = TEXT_FIELDS, parsers: Mapping[str, Parser] = PARSERS
) -> Iterable[Record]:
    """One file's records. A file of some other kind is an error if the user named it, and is otherwise reported."""
    columns = {field_key(column) for column in columns}
    suffix = _kind(source, columns, parsers)
    if suffix is not None:
        return parsers[suffix](source, columns)
    if source.named:
        raise source.error(None, "not text, Markdown, HTML, JSON, CSV or Parquet. Save it as one of those.")
    source.reading.report(f"Passed over {source.name}: not a kind of file that can be read")
    return ()


def _kind(source: Source, columns: Collection[str], parsers: Mapping[str, Parser]) -> str | None:
    if source.reading.format:
        return f".{source.reading.format}"
    # Spreadsheets save tab-separated tables as .txt, so that suffix alone does not settle it.
    if source.suffix == ".txt" and _is_table(source.head(), columns, "\t"):
        return ".csv"
    if source.suffix in parsers:
        return source.suffix
    if source.suffix and not source.named:
        return None
    head = source.head()
    for suffix, signature in _SIGNATURES.items():
        if signature.search(head):
            return suffix or None
    return ".csv" if _is_table(head, columns, ",\t;|") else ".txt"


def _is_table(head: str, columns: Collection[str], separators: str) -> bool:
    """Whether text opens as a table does: a header of short names, one of them wanted, then a row."""
    lines = [line for line in head.splitlines() if line.strip()][:5]
    if not any(separator in line for separator in separators for line in lines):
        return False
    at, separator, names = find_header(lines, columns)
    return (
        separator in separators
        and sum(separator in line for line in lines[at : at + 2]) == 2
        and any(field_key(name) in columns for name in names)
        and all(len(name.split()) <= 3 and not name.endswith(".") for name in names)
    )
