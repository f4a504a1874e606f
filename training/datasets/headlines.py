"""Makes the headline dataset's rows: reads the pairs, filters them, and splits them by date."""

import datetime
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from snippetizer.corpus import TEXT_FIELDS, Reading, Record, Source, document_text, read_files
from snippetizer.corpus.formats import parse_source
from snippetizer.corpus.rows import ID_FIELDS
from snippetizer.read import split_sentences
from snippetizer.scratch import scratch_database

from .gigaword import is_gigaword, read_gigaword
from .highlights import content_words
from .inputs import tidy
from .rows import SPLITS, Headline, Split
from .splits import fingerprint, stable_split

MAX_HEADLINE_WORDS = 25
MAX_FIRST_SENTENCE_WORDS = 50
MAX_COLUMN_NAME_WORDS = 4
LEAD_SENTENCES = 3

_HEADLINE_FIELDS = ("headline", "title")
_DATE = re.compile(r"(\d{4})(?:(\d\d)(\d\d)|[-/.](\d\d?)[-/.](\d\d?))(?!\d)")
_LABEL_END = r"(?: ?: ?| -+ |-(?=(?-i:[A-Z])))"
_WIRE_LABELS = re.compile(
    r"^(?:(?:(?:update|wrapup) ?\d*|rpt|refile|urgent|exclusive|(?:snap )?analysis|insight|(?:instant|analyst) view"
    rf"|special report){_LABEL_END})+",
    re.IGNORECASE,
)
_CORRECTION = re.compile(rf"^(?:corrected|corrections?|kill){_LABEL_END}|(?-i:\bCORRECT(?:ED|ION|S)\b)", re.IGNORECASE)
_LISTING = re.compile(
    rf"^(?:factbox|timeline|chronology|highlights|scenarios|table|text|diary|advisory|eds|editors){_LABEL_END}"
    r"|\b(?:news (?:advisory|agenda|budget|digest|summary)|press digest|top stories|at \d{4} GMT)\b",
    re.IGNORECASE,
)

# A held-out pair claims its headline and its lead, so that no other telling of the story is trained on.
_SCHEMA = """
CREATE TABLE pairs (id, lead, headline, day, split, lead_key, headline_key);
CREATE INDEX by_lead ON pairs (lead_key, split);
CREATE INDEX by_headline ON pairs (headline_key, split);
"""
_PAIRS = """
SELECT id, lead, headline, split,
    EXISTS (SELECT 1 FROM pairs WHERE lead_key = pair.lead_key AND split > pair.split)
    OR EXISTS (SELECT 1 FROM pairs WHERE headline_key = pair.headline_key AND split > pair.split)
    OR EXISTS (SELECT 1 FROM pairs WHERE lead_key = pair.lead_key AND split = pair.split AND rowid < pair.rowid)
FROM pairs AS pair ORDER BY rowid
"""


def read_headline_records(path: str, reading: Reading) -> Iterator[Record]:
    def parse(source: Source) -> Iterable[Record]:
        return read_gigaword(source) if is_gigaword(source) else parse_source(source, _HEADLINE_FIELDS)

    return read_files([path], reading, parse)


def headline_rows(
    records: Iterable[tuple[Record, Split | None]],
    reading: Reading,
    left_out: Counter[str],
    *,
    text_field: str | None,
    held_out: float,
) -> Iterator[tuple[Split, Headline]]:
    """Every well-formed pair with its split. `left_out` counts the others by cause."""
    with scratch_database(_SCHEMA) as db:
        for record, split in records:
            with reading.rejecting():
                headline, sentences, day = _headline(record), _opening(record, text_field), _day(record)
                if fault := _fault(headline, sentences, record.get("gigaword_type")):
                    left_out[fault] += 1
                    continue
                lead = " ".join(sentences)
                key = fingerprint(lead)
                if split is None and day is None:
                    split = stable_split(key, held_out)
                place = SPLITS.index(split) if split else None
                row = record.text(*ID_FIELDS).strip() or key, lead, headline, day, place, key, fingerprint(headline)
                db.execute("INSERT INTO pairs VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        _split_by_day(db, held_out)
        for pair_id, lead, headline, place, is_repeat in db.execute(_PAIRS):
            if is_repeat:
                left_out["repeats of a story"] += 1
            else:
                yield SPLITS[place], Headline(pair_id, lead, headline)


def _split_by_day(db: sqlite3.Connection, share: float) -> None:
    """The latest days go to test and those before them to validation, until each has its share. The first trains."""
    days = db.execute("SELECT day, count(*) FROM pairs WHERE split IS NULL GROUP BY day ORDER BY day").fetchall()
    wanted = share * sum(count for _, count in days)
    for split in reversed(SPLITS[1:]):
        taken = 0
        while taken < wanted and len(days) > 1:
            taken += days.pop()[1]
        if taken:
            db.execute("UPDATE pairs SET split = ? WHERE split IS NULL AND day > ?", (SPLITS.index(split), days[-1][0]))
    db.execute("UPDATE pairs SET split = 0 WHERE split IS NULL")


def _headline(record: Record) -> str:
    headline = record.require(next(iter(record.find(_HEADLINE_FIELDS)), "headline"))
    return _WIRE_LABELS.sub("", " ".join(tidy(headline).split()))


def _opening(record: Record, text_field: str | None) -> list[str]:
    if text_field is None and (record.find(["lead"]) or not record.find(TEXT_FIELDS)):
        text_field = "lead"
    text = tidy(document_text(record, text_field))
    return [" ".join(text[start:end].split()) for start, end in split_sentences(text)[:LEAD_SENTENCES]]


def _day(record: Record) -> str | None:
    written = record.text("date").strip()
    if not written:
        return None
    if date := _DATE.match(written):
        with suppress(ValueError):
            return datetime.date(*(int(part) for part in date.groups() if part)).isoformat()
    raise record.error(f"cannot read the date '{written[:50]}'. Write it year first, as 2024-02-01")


def _fault(headline: str, sentences: list[str], gigaword_type: str | None) -> str | None:
    """Why a pair would not teach how to write a headline, if it would not."""
    if _CORRECTION.search(headline):
        return "corrections"
    if gigaword_type not in (None, "story") or _LISTING.search(headline):
        return "listings and advisories"
    if not headline or not sentences:
        return "pairs with no headline or no lead"
    if len(headline.split()) > MAX_HEADLINE_WORDS or len(sentences[0].split()) > MAX_FIRST_SENTENCE_WORDS:
        return "pairs that are too long"
    # A longer headline in other words is a real one, and leaving it out would flatter the scores.
    is_short = len(headline.split()) <= MAX_COLUMN_NAME_WORDS
    if is_short and _word_starts(headline).isdisjoint(_word_starts(" ".join(sentences))):
        return "column names"
    return None


def _word_starts(text: str) -> set[str]:
    """Looser than stems, so that `Japan` meets `Japanese`."""
    return {word[:4] for word in content_words(text) if len(word) > 1}
