"""Files that are one document each: text, Markdown, HTML and `.story`."""

import re
from collections.abc import Collection, Iterator

from .. import limits
from .record import Record
from .source import Source

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n([\w-]+[ \t]*[:=].*?)\n\1[ \t]*$", re.DOTALL | re.MULTILINE)
_FRONT_TITLE = re.compile(r"^title[ \t]*[:=](.*)", re.IGNORECASE | re.MULTILINE)
# Comments, badges and logos may come first.
_OPENING_HEADING = re.compile(
    r"(?:\s*+(?:<|\[?!\[).*+\n)*+\s*+(?:#{1,6}[ \t]++(.+)|(.++)\n(?:=++|---++)[ \t]*+$)", re.M
)
_LINK_OR_STYLE = re.compile(r"\]\([^()]*\)|[\[`*]|(?<=\s)#+\s*$")
_HIGHLIGHT = re.compile(r"^[ \t]*@highlight[ \t]*$", re.IGNORECASE | re.MULTILINE)


def read_text(source: Source, columns: Collection[str]) -> Iterator[Record]:
    yield _document(source, str(source.key), source.text())


def read_html(source: Source, columns: Collection[str]) -> Iterator[Record]:
    from .page import nests_too_deep, page_text

    html = source.text()
    if nests_too_deep(html):
        raise source.error(None, f"its elements nest past the limit of {limits.MAX_HTML_DEPTH:,} deep")
    title, text = page_text(html)
    yield _document(source, str(source.key), text, title=title)


def read_markdown(source: Source, columns: Collection[str]) -> Iterator[Record]:
    """The Markdown as it is, since the flow reads it. The title is the front matter's, or the opening heading."""
    text, title = source.text(), None
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :].lstrip("\n")
        title = next((line.strip().strip("\"'") for line in _FRONT_TITLE.findall(front[2])), None)
    if not title and (heading := _OPENING_HEADING.match(text)):
        title = _LINK_OR_STYLE.sub("", (heading[1] or heading[2])[:1000])
    yield _document(source, str(source.key), text, title=title)


def read_story(source: Source, columns: Collection[str]) -> Iterator[Record]:
    """A CNN or Daily Mail story: the article, then each highlight after a line `@highlight`."""
    text, *highlights = _HIGHLIGHT.split(source.text())
    highlights = [" ".join(highlight.split()) for highlight in highlights if highlight.strip()]
    yield _document(source, source.key.stem, text.strip(), highlights=highlights)


def _document(source: Source, key: str, text: str, **others: object) -> Record:
    if not text or text.isspace():
        source.reading.report(f"{source.name} has no text")
    # Every pipe has the same name, which as an id would make each document replace the last.
    is_pipe = source.named and not source.origin
    return source.record({"id": None if is_pipe else key, "text": text, **others})
