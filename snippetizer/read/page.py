"""One value of a document, split into sentences only where someone looks."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from ..document import Format
from ..language import SURROGATE, fold
from ..traced import Range, Traced
from .asides import dateline_length, is_aside
from .blocks import MARKERS, Kind
from .html import is_html, read_html
from .plain import is_markdown, read_plain
from .split import split

_ODD_BREAKS = "\r\x0b\x0c\x85\u2028\u2029"
_ODD_BREAK = re.compile(f"\r\n|[{_ODD_BREAKS}]")
_MARKER = re.compile(f"[{MARKERS}\ufeff]")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,20}m")
_SEEN = re.compile(r"[^\s\x00-\x1f\x7f-\x9f\xad\u200b\u2060]")
_WORDY = re.compile(r"\w")
_KINDS = {kind.value: kind for kind in Kind}
# A long block is split a chunk at a time, with a margin for the sentences that cross the chunk's ends.
_CHUNK, _MARGIN = 4000, 1000


class Sentence(NamedTuple):
    """A range of a page's text.

    Attributes:
        content: Where it starts, after any dateline.
        block: Where its block's line starts.
        depth: How deep in a list it is, or 0.
        clipped: Whether it starts before `start`, and whether it ends after `end`: it is too long to look at whole.
    """

    start: int
    content: int
    end: int
    kind: Kind
    block: int
    depth: int
    clipped: tuple[bool, bool]


class Page:
    """The visible text of one value, one block a line."""

    def __init__(self, stored: str, format: Format = "auto") -> None:
        self.stored = stored
        self.is_html = format == "html" or (format == "auto" and is_html(stored) and not is_markdown(stored))
        source = Traced(stored)
        if any(map(stored.__contains__, _ODD_BREAKS)):
            source = source.sub(_ODD_BREAK, "\n")
        if any(map(stored.__contains__, MARKERS + "\ufeff")):
            source = source.sub(_MARKER, " ")
        if "\x1b" in stored:
            source = source.sub(_COLOUR_CODE, "")
        if not stored.isascii():
            source = source.sub(SURROGATE, "\ufffd")
        self.visible = read_html(source) if self.is_html else read_plain(source, tags=format == "auto")
        if not self.is_html and not _SEEN.search(self.visible.text) and (format == "text" or "</" not in stored):
            self.visible = source  # It was all taken for Markdown.
        self.text = self.visible.text
        self.folded = fold(self.text)
        self._chunks: dict[tuple[int, int], list[Sentence]] = {}
        self._lines = [0, *accumulate([len(line) + 1 for line in self.text.split("\n")])]

    def words(self, sentence: Sentence) -> str:
        """The text of a sentence, without its dateline."""
        return self.text[sentence.content : sentence.end]

    def at(self, position: int) -> Sentence | None:
        """The sentence that holds a position, or else the next one."""
        while seen := _SEEN.search(self.text, position):
            sentences, _, end = self._chunk(seen.start())
            for sentence in sentences:
                if sentence.end > position:
                    return sentence
            position = end
        return None

    def after(self, position: int = 0) -> Iterator[Sentence]:
        """The sentences from a position on."""
        while sentence := self.at(position):
            yield sentence
            position = sentence.end

    def before(self, position: int) -> Iterator[Sentence]:
        """The sentences that end by a position, nearest first."""
        look = position
        while look > 0:
            sentences, look, _ = self._chunk(look - 1)
            for sentence in reversed(sentences):
                if sentence.end <= position:
                    yield sentence
                    position = sentence.start

    def heading(self, sentence: Sentence) -> Sentence | None:
        """The heading of the section that a sentence is in."""
        position = self.text.rfind(Kind.HEADING, 0, sentence.block)
        found = self.at(position) if position >= 0 else None
        return found if found and found.kind is Kind.HEADING else None

    def _chunk(self, position: int) -> tuple[list[Sentence], int, int]:
        """The sentences round a position, and the range of positions that they answer for."""
        number = bisect_right(self._lines, position)
        block, block_end = self._lines[number - 1], self._lines[number]
        start = position - (position - block) % _CHUNK
        if (block, start) not in self._chunks:
            self._chunks[block, start] = self._split(block, block_end - 1, start)
        return self._chunks[block, start], start, min(start + _CHUNK, block_end)

    def _split(self, block: int, block_end: int, chunk: int) -> list[Sentence]:
        head = self.text[block : min(block + 10, block_end)]
        markers = len(head) - len(head.lstrip(MARKERS))
        kind = _KINDS[head[0]] if markers else Kind.PROSE
        low, high = max(chunk - _MARGIN, block + markers), min(chunk + _CHUNK + _MARGIN, block_end)
        text = self.text[low:high]
        if not text.strip():
            return []
        whole = kind in (Kind.HEADING, Kind.ROW, Kind.CODE)
        ranges = [(len(text) - len(text.lstrip()), len(text.rstrip()))] if whole else split(text)
        sentences = []
        for start, end in ranges:
            words = text[start:end]
            if low + end <= chunk or low + start >= chunk + _CHUNK or not _SEEN.search(words):
                continue
            wordless = kind is not Kind.CODE and not _WORDY.search(words)
            aside = wordless or (kind in (Kind.PROSE, Kind.HEADING) and is_aside(words))
            opens = start == ranges[0][0]
            sentences.append(
                Sentence(
                    start=low + start,
                    content=low + start + (dateline_length(words) if opens and not whole else 0),
                    end=low + end,
                    kind=Kind.ASIDE if aside else kind,
                    block=block,
                    depth=markers if kind is Kind.ITEM else 0,
                    clipped=(opens and low > block + markers, end == ranges[-1][1] and high < block_end),
                )
            )
        return sentences


def split_sentences(text: str) -> list[Range]:
    """The `[start, end)` range of each sentence of a plain text, headings and datelines included."""
    page = Page(text, "text")
    return [origin for sentence in page.after() for origin in page.visible.origins(sentence.start, sentence.end)]
