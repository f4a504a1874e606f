"""Text that remembers where each stretch of it came from."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import Self

Range = tuple[int, int]
Edit = tuple[int, int, str]
"""A range of a text, and what stands for it."""


class Traced:
    """A string, with the way back through every edit to the string it began as."""

    __slots__ = ("_joined", "_parent", "_sources", "_starts", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self._parent: Traced | None = None
        self._joined = False
        self._starts: list[int] = []
        self._sources: list[Range] = []

    def part(self, start: int, end: int) -> Edit:
        """A range that stands for itself."""
        return start, end, self.text[start:end]

    def join(self, parts: Iterable[Edit]) -> Self:
        """A text of just these parts, in any order. A part with an empty range is new, and has no origin."""
        made = type(self)("")
        made._parent, made._joined = self, True
        texts, length = [], 0
        for start, end, text in parts:
            if text:
                made._starts.append(length)
                made._sources.append((start, end))
                texts.append(text)
                length += len(text)
        made._starts.append(length)
        made.text = "".join(texts)
        return made

    def edit(self, edits: Iterable[Edit]) -> Self:
        """This text with some ranges replaced. They come in order and do not overlap."""
        parts: list[Edit] = []
        done = 0
        for edit in edits:
            parts += (self.part(done, edit[0]), edit)
            done = edit[1]
        if not parts:
            return self
        made = self.join([*parts, self.part(done, len(self.text))])
        made._joined = False
        return made

    def sub(self, pattern: re.Pattern[str], replacement: str) -> Self:
        """This text with each match replaced."""
        return self.edit((*match.span(), replacement) for match in pattern.finditer(self.text))

    def origins(self, start: int, end: int) -> list[Range]:
        """The ranges of the first string behind a range: one across edits, and one for each joined part."""
        if start >= end:
            return []
        if self._parent is None:
            return [(start, end)]
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end) - 1
        if self._joined:
            ranges = [self._source(index, start, end) for index in range(first, last + 1)]
        else:
            ranges = [(self._source(first, start, end)[0], self._source(last, start, end)[1])]
        return [origin for source in ranges for origin in self._parent.origins(*source)]

    def _source(self, index: int, start: int, end: int) -> Range:
        low, high = self._starts[index], self._starts[index + 1]
        source_low, source_high = self._sources[index]
        if high - low != source_high - source_low:
            return source_low, source_high
        return source_low + max(start - low, 0), source_high - max(high - end, 0)


def merged(ranges: Iterable[Range], gap: int = 0) -> list[Range]:
    """The ranges in order, with those at most `gap` apart made one."""
    result: list[Range] = []
    for start, end in sorted(ranges):
        if result and start <= result[-1][1] + gap:
            result[-1] = (result[-1][0], max(result[-1][1], end))
        else:
            result.append((start, end))
    return result
