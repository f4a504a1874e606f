"""What commands want from records: documents, pairs of a query and a text, and queries."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from .. import limits
from ..errors import SnippetizerError
from .files import Paths
from .formats import TEXT_FIELDS, read_records
from .record import Reading, Record
from .source import Source

T = TypeVar("T")

# `$oid` is where a MongoDB export keeps the id.
ID_FIELDS = ("_id.$oid", "_id", "id", "doc_id", "docid")
TITLE_FIELDS = ("title", "headline")
QUERY_FIELDS = ("query", "question")
REFERENCE_FIELDS = ("references", "reference", "summary")
ANSWER_FIELDS = ("answers", "answer")


@dataclass(frozen=True, slots=True)
class Entry:
    """One document of a corpus. `origin` is the absolute path of the file that held it."""

    id: str
    title: str | None
    text: str
    origin: str = ""


@dataclass(frozen=True, slots=True)
class Pair:
    """A query and a text. Pairs that share a document share `doc`, and `id` is a number if the file's is."""

    id: str | int
    doc: str
    query: str
    text: str
    title: str | None = None
    references: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Query:
    """One row of a file of queries."""

    id: str | int
    text: str


def read_documents(
    paths: Paths, reading: Reading | None = None, *, text_field: str | None = None, id_field: str | None = None
) -> Iterator[Entry]:
    """The documents under `paths`. One without an id gets a hash of its title and text."""

    def entry(record: Record) -> Entry:
        # A file of prose has no fields for the user to name.
        whole_file = record.line is None
        text = document_text(record, None if whole_file else text_field)
        title = _title(record)
        key = _id(record, None if whole_file else id_field) or _digest(f"{title or ''}\n{text}")
        return Entry(key, title, text, record.origin)

    reading = reading or Reading()
    columns = [text_field] if text_field else TEXT_FIELDS
    return _convert(read_records(paths, reading, columns=columns), entry, reading, "documents", paths)


def read_pairs(
    path: str | os.PathLike[str],
    reading: Reading | None = None,
    *,
    text_field: str | None = None,
    id_field: str | None = None,
) -> Iterator[Pair]:
    """The rows of a file of pairs. One without an id gets its position, counted from 1."""
    position = 0

    def pair(record: Record) -> Pair:
        nonlocal position
        position += 1
        query, text = _query(record), document_text(record, text_field)
        return Pair(
            id=_row_id(record, id_field, position),
            doc=record.text("doc") or _digest(text),
            query=query,
            text=text,
            title=_title(record),
            references=tuple(record.texts(*REFERENCE_FIELDS)),
            answers=tuple(record.texts(*ANSWER_FIELDS)),
        )

    reading = reading or Reading()
    columns = [*QUERY_FIELDS, *([text_field] if text_field else TEXT_FIELDS)]
    return _convert(read_records([path], reading, columns=columns), pair, reading, "pairs", [path])


def read_queries(path: str | os.PathLike[str], reading: Reading | None = None) -> Iterator[Query]:
    """The lines of a text file, or the `query` of each record. One without an id gets its position."""
    position = 0

    def query(record: Record) -> Query:
        nonlocal position
        position += 1
        return Query(_row_id(record, None, position), _query(record, (*QUERY_FIELDS, "text")))

    reading = reading or Reading()
    records = read_records([path], reading, columns=(*QUERY_FIELDS, "text"), parsers={".txt": _query_lines})
    return _convert(records, query, reading, "queries", [path])


def _query_lines(source: Source, columns: Collection[str]) -> Iterator[Record]:
    for number, line in source.lines():
        with source.reading.rejecting():
            if source.check(line, number).strip():
                yield source.record({"query": line}, number)


def document_text(record: Record, field: str | None = None) -> str:
    """The named field, or the one obvious field of text."""
    found = record.find([field] if field else TEXT_FIELDS)
    if len(found) != 1:
        cause = f"no field '{field}'" if field else "no obvious field of text"
        if found:
            cause = f"the text could be {' or '.join(map(repr, found))}"
        raise record.error(f"{cause}. {record.describe_fields()} Choose one with --text-field.")
    text = record.text(*found)
    if len(text) > limits.MAX_DOCUMENT_CHARS:
        raise record.error(f"the text is over the limit of {limits.MAX_DOCUMENT_CHARS:,} characters")
    return text


def _query(record: Record, fields: Sequence[str] = QUERY_FIELDS) -> str:
    query = record.require(next(iter(record.find(fields)), "query"))
    if fault := limits.query_fault(query):
        raise record.error(fault)
    return query.strip()


def _title(record: Record) -> str | None:
    return " ".join(record.text(*TITLE_FIELDS).split()) or None


def _id(record: Record, field: str | None) -> str:
    """The named field, which must hold something, or whichever usual field does."""
    if field is None:
        return record.text(*ID_FIELDS).strip()
    if key := record.require(field).strip():
        return key
    raise record.error(f"the field '{field}' is empty")


def _row_id(record: Record, field: str | None, position: int) -> str | int:
    given = record.get(field) if field else record.get(*ID_FIELDS)
    return given if type(given) is int else _id(record, field) or position


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def _convert(
    records: Iterable[Record], convert: Callable[[Record], T], reading: Reading, kind: str, paths: Paths
) -> Iterator[T]:
    empty = True
    for record in records:
        with reading.rejecting():
            yield convert(record)
            empty = False
    if empty:
        raise SnippetizerError(f"No {kind} found in {', '.join(map(str, paths))}.")
