"""Reads the query dataset's input: stories, `.question` files, a user's own rows, rewrites and lists of URLs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator

import orjson

from snippetizer.corpus import TEXT_FIELDS, Reading, Record, Source, document_text, query_fault, read_records
from snippetizer.corpus.record import field_key
from snippetizer.corpus.rows import ID_FIELDS, QUERY_FIELDS, REFERENCE_FIELDS

from .rows import Rewrite, Split
from .splits import digest, split_of_file
from .staging import Staging

VERDICTS = ("good", "misleading", "broken", "unhelpful")

_SUMMARY_FIELDS = ("highlights", *REFERENCE_FIELDS)
_REWRITE_FIELDS = ("query", "sentence", "snippet", "origin", "limit", "draft", "verdict")
# Hubs end each highlight with " ." and join them with a line break or, in version 1, a space.
_BETWEEN_HIGHLIGHTS = re.compile(r"\n|(?<= \.) (?=[A-Z])")


def read_query_records(path: str, reading: Reading, text_field: str | None) -> Iterator[Record]:
    columns = ["sentence", *([text_field] if text_field else TEXT_FIELDS)]
    return read_records([path], reading, columns=columns, parsers={".question": _read_question})


def stage(
    record: Record, split: Split | None, staging: Staging, left_out: Counter[str], text_field: str | None
) -> None:
    """Add a record, of whichever kind its fields make it."""
    if record.find(["question_url"]):
        staging.add_question(digest(record.text("question_url")), record.text("answer"), record.texts("names"), split)
    elif record.find(["sentence"]) and not record.find(_SUMMARY_FIELDS):
        try:
            staging.add_rewrite(_rewrite(record), split)
        except orjson.JSONEncodeError as error:
            raise record.error(f"a field cannot be kept: {error}") from None
    elif not record.find(_SUMMARY_FIELDS):
        raise record.error(f"no field 'highlights', 'summary' or 'sentence'. {record.describe_fields()}")
    else:
        text = tidy(document_text(record, text_field if record.line else None))
        query, summaries = _query(record), _summaries(record)
        if not text or not summaries:
            left_out["rows with no summary" if text else "empty articles"] += 1
            return
        # The id of a row with a query names the pair, not its document.
        given_id = record.text("doc") if query else record.text("doc", *ID_FIELDS)
        staging.add_document(given_id.strip(), text, query or "", summaries, split)


def read_url_list(source: Source) -> Iterator[tuple[str, Split]]:
    """The id of each listed story, with the split that the list is named after."""
    split = split_of_file(source.name)
    if split is None:
        raise source.error(None, "the name of a list of URLs must have 'train', 'val' or 'test' in it")
    for number, line in source.lines():
        if url := source.check(line, number).strip():
            yield digest(url), split


def _read_question(source: Source, _columns: Collection[str]) -> Iterator[Record]:
    lines = [line.strip() for line in tidy(source.text()).split("\n") if line.strip()]
    if len(lines) < 5:
        raise source.error(None, "a question needs a URL, a context, a highlight, an answer and a list of entities")
    url, _context, _highlight, answer, *listed = lines
    names = {marker: name.strip() for marker, _, name in (line.partition(":") for line in listed) if name.strip()}
    if answer not in names:
        raise source.error(None, f"the answer '{answer[:50]}' is not in the list of entities")
    yield source.record({"question_url": url, "answer": names[answer], "names": sorted(names.values())})


def tidy(text: str) -> str:
    """One spelling for what looks the same, so that a name in a highlight is found in its story."""
    lines = unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ").split("\n")
    return "\n".join(line.rstrip() for line in lines).strip()


def _query(record: Record) -> str | None:
    query = " ".join(tidy(record.text(*QUERY_FIELDS)).split())
    if record.find(QUERY_FIELDS) and (fault := query_fault(query)):
        raise record.error(fault)
    return query or None


def _summaries(record: Record) -> list[str]:
    summaries = record.texts(*_SUMMARY_FIELDS)
    if isinstance(record.get("highlights"), str):
        summaries = _BETWEEN_HIGHLIGHTS.split(summaries[0])
    return [" ".join(tidy(summary).split()).removesuffix(" .") for summary in summaries if summary.strip()]


def _rewrite(record: Record) -> Rewrite:
    sentence = record.text("sentence")
    if not sentence.strip():
        raise record.error("the sentence is empty")
    for name in ("query", "snippet"):
        record.require(name)
    limit = record.text("limit").strip()
    if limit and not (limit.isdecimal() and 0 < float(limit) < 1e6):
        raise record.error(f"the limit '{limit[:50]}' is not a whole number of characters")
    verdict = record.text("verdict").strip().lower()
    if verdict and verdict not in VERDICTS:
        raise record.error(f"the verdict '{verdict[:50]}' is not one of {', '.join(VERDICTS)}")
    return Rewrite(
        query=record.text("query").strip() or None,
        sentence=sentence,
        snippet=record.text("snippet").strip() or None,
        origin="highlight" if record.get("origin") == "highlight" else "rewrite",
        limit=int(limit) if limit else None,
        draft=record.text("draft").strip() or None,
        verdict=verdict or None,
        extra={name: value for name, value in record.fields.items() if field_key(name) not in _REWRITE_FIELDS},
    )
