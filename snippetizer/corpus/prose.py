"""Files that are one document each: text, Markdown, HTML and `.story`."""

import re
import textwrap
from collections.abc import Collection, Iterator

from .record import Record
from .source import Source

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n([\w-]+[ \t]*[:=].*?)\n\1[ \t]*$", re.DOTALL | re.MULTILINE)
_FRONT_TITLE = re.compile(r"^title[ \t]*[:=](.*)", re.IGNORECASE | re.MULTILINE)
# MkDocs indents the text of a note, which CommonMark would read as code.
_ADMONITION = re.compile(r"^(?:!!!|\?\?\?\+?) .*\n((?:(?:    .*|\t.*| *)\n)*)", re.MULTILINE)
_HIGHLIGHT = re.compile(r"^[ \t]*@highlight[ \t]*$", re.IGNORECASE | re.MULTILINE)


def read_text(source: Source, columns: Collection[str]) -> Iterator[Record]:
    yield source.record({"id": str(source.key), "text": source.text()})


def read_html(source: Source, columns: Collection[str]) -> Iterator[Record]:
    from .page import page_text

    title, text = page_text(source.text())
    yield source.record({"id": str(source.key), "title": title, "text": text})


def read_markdown(source: Source, columns: Collection[str]) -> Iterator[Record]:
    from markdown_it import MarkdownIt

    from .page import fragment_text

    markdown, title = source.text() + "\n", None
    if front := _FRONT_MATTER.match(markdown):
        markdown = markdown[front.end() :]
        title = next((line.strip().strip("\"'") for line in _FRONT_TITLE.findall(front[2])), None)
    markdown = _ADMONITION.sub(lambda note: f"\n{textwrap.dedent(note[1])}\n", markdown)
    heading, text = fragment_text(MarkdownIt().enable("table").render(markdown))
    yield source.record({"id": str(source.key), "title": title or heading, "text": text})


def read_story(source: Source, columns: Collection[str]) -> Iterator[Record]:
    """A CNN or Daily Mail story: the article, then each highlight after a line `@highlight`."""
    text, *highlights = _HIGHLIGHT.split(source.text())
    highlights = [" ".join(highlight.split()) for highlight in highlights if highlight.strip()]
    yield source.record({"id": source.key.stem, "text": text.strip(), "highlights": highlights})
