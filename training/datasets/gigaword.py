"""Reads English Gigaword's SGML files."""

import html
import re
from collections.abc import Iterator

from snippetizer.corpus import Record, Source

_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')
_DATE_IN_ID = re.compile(r"\d{8}")


def is_gigaword(source: Source) -> bool:
    return source.head().lstrip().startswith("<DOC ")


def read_gigaword(source: Source) -> Iterator[Record]:
    """A record for each `<DOC>`, with its id, date, headline, text and `gigaword_type`."""
    lines: list[str] = []
    start = size = 0
    for number, line in source.lines():
        if line.startswith("<DOC "):
            if lines:
                source.reading.reject(source.error(start, "this <DOC> is never closed"))
            lines, start, size = [line], number, 0
        elif lines:
            lines.append(line)
            source.check_size(size := size + len(line), start)
        if lines and "</DOC>" in line:
            with source.reading.rejecting():
                yield source.record(_fields(source.check("".join(lines), start)), start)
            lines = []
    if lines:
        raise source.error(start, "this <DOC> is never closed")


def _fields(doc: str) -> dict[str, object]:
    attributes = dict(_ATTRIBUTE.findall(doc.partition(">")[0]))
    date = _DATE_IN_ID.search(attributes.get("id", ""))
    paragraphs = (_plain(paragraph) for paragraph in re.split("</?P>", _inside("TEXT", doc)))
    return {
        "id": attributes.get("id"),
        "date": date and date[0],
        "gigaword_type": attributes.get("type"),
        "headline": _plain(_inside("HEADLINE", doc)),
        "text": "\n\n".join(filter(None, paragraphs)),
    }


def _inside(tag: str, doc: str) -> str:
    return doc.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def _plain(sgml: str) -> str:
    return " ".join(html.unescape(sgml).split())
