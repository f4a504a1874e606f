"""Cuts a passage to the limit: the most readable stretch round the query that still has what governs it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from .language import COMMON, UNSPACED
from .meaning import Guard, breaks, guards
from .passage import Passage
from .query import Match
from .traced import Range, merged

ELLIPSIS = "…"
_WORD = re.compile(r"\S+")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_LONGEST_WORD = 60
_NUMBER = re.compile(r"\d$|^(?:million|billion|thousand|hundred|per)$")
_PHRASE_OPENERS = frozenset(("and", "or", "that", "to", "in", "on", "at", "for", "with", "by", "from", "as", "during"))
_LOOSE = " ,;:-–—，、；：("
_MOST_ANCHORS, _MOST_GUARDS = 4, 40
# What a stretch gains or loses, beside one point for filling the limit.
_ALL_TERMS = 6.0
_FROM_START, _FROM_CLAUSE = 1.0, 0.45
_TO_END, _TO_CLAUSE, _TO_PHRASE = 0.5, 0.4, 0.15
_EACH_GAP = 0.5


def cut(passage: Passage, matches: Sequence[Match], limit: int) -> tuple[str, list[Range]]:
    """A passage within the limit, with `…` at each cut, and the ranges of it that were kept."""
    cutter = _Cutter(passage, matches, limit)
    kept = max(cutter.options(), key=cutter.score, default=None) or cutter.last_resort()
    return cutter.show(kept), kept


class _Cutter:
    def __init__(self, passage: Passage, matches: Sequence[Match], limit: int) -> None:
        self._passage, self._text, self._limit = passage, passage.text, limit
        self._matches = matches
        self._terms = len({match.term for match in matches}) or 1
        units = _units(self._text, min(limit - 2, _LONGEST_WORD))
        whole = [(start, end) for start, end in passage.code if end - start < limit // 2]
        self._units = merged(units + whole, gap=-1) if whole else units
        self._starts, self._ends = [unit[0] for unit in self._units], [unit[1] for unit in self._units]
        self._breaks = breaks(self._text)
        self._clause_ends = {self._trimmed(0, at)[1] for at in self._breaks}
        self._clause_starts = {self._trimmed(at, len(self._text))[0] for at in self._breaks}
        everything = (0, len(self._text))
        self._guards = [Guard("lead-in", part, part, everything, everything) for part in passage.governing]
        self._guards += [
            guard
            for guard in guards(self._text)
            if not any(start <= guard.word[0] < end for start, end in passage.governing)
        ]

    def options(self) -> Iterator[list[Range]]:
        """Ways to cut that fit. Guards are shown with their whole phrases if there is room, else with less."""
        for reach in (self._limit // 2, self._limit // 5, 0):
            phrases = [(guard, self._phrase(guard, reach)) for guard in self._guards]
            options = [kept for start in self._openings() for kept in self._from(start, phrases)]
            yield from options
            if any(self._covered(kept) or not self._matches for kept in options):
                return

    def score(self, kept: list[Range]) -> float:
        start, end = max(kept, key=lambda part: part[1] - part[0])
        score = _ALL_TERMS * self._covered(kept) / self._terms + self._length(kept) / self._limit
        score += _FROM_START if kept[0][0] == 0 else _FROM_CLAUSE if start in self._clause_starts else 0
        if end == len(self._text):
            score += _TO_END
        elif end in self._clause_ends:
            score += _TO_CLAUSE
        elif self._text[end + 1 : end + 9].partition(" ")[0] in _PHRASE_OPENERS:
            score += _TO_PHRASE
        return score - _EACH_GAP * (len(kept) - 1)

    def last_resort(self) -> list[Range]:
        """One word, which claims nothing, when the limit has no room for more with its guards."""
        anchor = self._matches[0].start if self._matches else 0
        words = [self._units[max(bisect_right(self._starts, anchor) - 1, 0)], self._units[0]] if self._units else []
        return next(([word] for word in words if self._length([word]) <= self._limit), [])

    def show(self, kept: list[Range]) -> str:
        if not kept:
            return ELLIPSIS
        text = ELLIPSIS if kept[0][0] or self._passage.clipped[0] else ""
        text += f"{ELLIPSIS} ".join(self._text[start:end] for start, end in kept)
        return text + (ELLIPSIS if kept[-1][1] < len(self._text) or self._passage.clipped[1] else "")

    def _length(self, kept: list[Range]) -> int:
        return len(self.show(kept))

    def _covered(self, kept: list[Range]) -> int:
        return len({match.term for match in self._matches for s, e in kept if s <= match.start and match.end <= e})

    def _openings(self) -> list[int]:
        """Where a stretch might start: at the start, and at clauses and words shortly before the first matches."""
        openings = {0, *(end + 1 for start, end in self._passage.governing if not start)}
        firsts = list({match.term: match for match in reversed(self._matches)}.values())[::-1]
        for match in firsts[:_MOST_ANCHORS]:
            near = [at for at in self._clause_starts if match.end - self._limit < at <= match.start]
            openings.update(sorted(near)[-3:])
            for lead in (self._limit // 3, 0):
                openings.add(self._starts[max(bisect_right(self._starts, match.start - lead) - 1, 0)])
        return sorted(openings)

    def _from(self, start: int, phrases: list[tuple[Guard, Range]]) -> Iterator[list[Range]]:
        """The longest stretch from a start that fits, and the longest that ends with a clause."""
        first = bisect_right(self._ends, start)
        index, longest = bisect_right(self._ends, start + self._limit) - 1, True
        while index >= first:
            end = self._trimmed(start, self._ends[index])[1]
            at_clause = end in self._clause_ends or end == len(self._text)
            if end > start and (at_clause or (longest and self._can_end(index, first))):
                kept = self._guarded((start, end), phrases)
                if self._length(kept) <= self._limit:
                    yield kept
                    if at_clause:
                        return
                    longest = False
            index -= 1

    def _can_end(self, index: int, first: int) -> bool:
        """Whether a stretch may end with a word: not a small one, nor the first half of a name or an amount."""
        word = self._text[slice(*self._units[index])]
        following = self._text[self._ends[index] : self._ends[index] + 2]
        if index == first or any(match.end == self._ends[index] for match in self._matches):
            return True
        if following[:1] != " ":
            return True
        in_name = word[0].isupper() and following[1:].isupper()
        return not (word.lower() in COMMON or in_name or _NUMBER.search(word) or word.endswith(("'s", "’s")))

    def _guarded(self, stretch: Range, phrases: list[tuple[Guard, Range]]) -> list[Range]:
        """A stretch, with the phrase of each guard that reaches it."""
        needed = [
            phrase for guard, phrase in phrases if guard.reaches[0] < stretch[1] and stretch[0] < guard.reaches[1] - 1
        ]
        for guard, phrase in phrases:
            if any(start < guard.governs[1] and guard.governs[0] < end for start, end in needed[:_MOST_GUARDS]):
                needed.append(phrase)
        kept = merged([stretch, *needed], gap=4)
        if kept[0][0] < 3:
            kept[0] = (0, kept[0][1])
        if not self._text[kept[-1][1] : kept[-1][1] + 4].strip(" .!?\"”’'"):
            kept[-1] = (kept[-1][0], len(self._text) if len(self._text) - kept[-1][1] < 4 else kept[-1][1])
        return kept

    def _phrase(self, guard: Guard, reach: int) -> Range:
        """A guard's phrase in whole words, at most `reach` characters beyond its word."""
        word = guard.word
        if guard.rule == "lead-in" and word[1] - word[0] > self._limit // 2 and not reach:
            inner = [each.word for each in guards(self._text[word[0] : word[1]])]
            word = (word[0] + inner[0][0], word[0] + inner[-1][1]) if inner else word
            guard = guard._replace(phrase=word)
        low, high = self._trimmed(max(guard.phrase[0], word[0] - reach), min(guard.phrase[1], word[1] + reach))
        first = min(bisect_right(self._ends, low), bisect_right(self._ends, word[0]), len(self._ends) - 1)
        last = max(bisect_left(self._starts, high), bisect_left(self._starts, word[1])) - 1
        start = self._starts[first]
        if start < low and self._ends[first] <= word[0]:
            start = low if self._text[low] in "\"”’'" else self._starts[first + 1]
        return self._trimmed(start, self._ends[last])

    def _trimmed(self, start: int, end: int) -> Range:
        """A range without the loose punctuation at its ends."""
        while start < end and self._text[end - 1] in _LOOSE and not (self._text[end - 1] == ":" and start == 0):
            end -= 1
        while start < end and self._text[start] in ",;:，、；： ":
            start += 1
        return start, end


def _units(text: str, longest: int) -> list[Range]:
    """The pieces that a cut keeps whole: words, or graphemes where there are no words short enough."""
    units: list[Range] = []
    for word in _WORD.finditer(text):
        if word.end() - word.start() <= longest and (word[0].isascii() or not _UNSPACED.search(word[0])):
            units.append(word.span())
        else:
            import regex  # Slow to import, and most text never needs it.

            pieces = regex.finditer(rf"[a-zA-Z\d]{{1,{max(longest, 1)}}}(?!\p{{M}})|\X", word[0])
            units += pairwise([word.start(), *(word.start() + piece.end() for piece in pieces)])
    return units
