"""Cuts a passage to the limit: the most readable stretch round the query that still has what governs it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from .language import COMMON, UNSPACED, ends_in_quotation, word_set
from .meaning import AMOUNT, Guard, breaks, guards
from .passage import Passage
from .query import Match
from .traced import Range, merged

ELLIPSIS = "…"
_WORD = re.compile(r"\S+")
_DIGIT = re.compile("[0-9]")
_NEEDS_MORE = COMMON | word_set(
    """two three four five six seven eight nine ten twelve twenty thirty hundred thousand million billion per more most
    very under over up least nearly around nothing - -- – —"""
)
# An aside between a subject and its verb: `Ann Lee, who runs the port, said`.
_INSERTION = re.compile(
    r"(?:, (?:who|which|whose|an?|the|one of) [^;:\"“”]{10,200}?,| \([^()]{10,200}+\)| -- [^-]{10,200}? --)"
    r"(?= (?:is|are|was|were|has|have|had|will|would|can|could|may|might|do|does|did|said|says|told|[a-z]+ed)\b(?! by))"
)
# An opening that is no subject, so that what follows its comma is no aside.
_ADVERBIAL = re.compile(
    r"(?:[A-Z][a-z]{4,}ly|Instead|Today|Now|Later|(?:In|On|At|By|For|After|Before|During|Since|Last|Next|Earlier) [^,]*"
    r"|This (?:week|month|year))$"
)
_PHRASE_OPENERS = tuple(f" {word} " for word in word_set("and or that to in on at for with by from as during"))
_LOOSE = " ,;:-–—，、；：("
_CLOSING_QUOTES = ('" ', "” ")
_LONGEST_WORD = 60
_MOST_ANCHORS = 3
# A longer sentence is text without punctuation, in which only the words near the first match can bear on it.
_LONGEST_SENTENCE, _MOST_GUARDS = 1000, 20
# What a way of cutting gains or loses, beside one point for filling the limit.
_ANY_TERM, _ALL_TERMS = 2.0, 3.0
_FROM_START, _FROM_CLAUSE = 1.2, 0.5
_TO_END, _TO_CLAUSE, _TO_PHRASE = 0.7, 0.35, 0.15
_BROKEN_CLAUSE, _SKIPPED_INSERTION, _ONLY_A_SPEAKER = 0.4, 0.3, 1.0

_Guarded = list[tuple[Guard, Range]]


def cut(passage: Passage, matches: Sequence[Match], limit: int) -> tuple[str, list[Range]]:
    """A passage within the limit, with `…` at each cut, and the ranges of it that were kept."""
    cutter = _Cutter(passage, matches, limit)
    kept = cutter.best()
    return cutter.show(kept), kept


class _Cutter:
    def __init__(self, passage: Passage, matches: Sequence[Match], limit: int) -> None:
        self._passage, self._text, self._matches, self._limit = passage, passage.text, matches, limit
        self._terms = len({match.term for match in matches})
        units = _units(self._text, min(limit - 2, _LONGEST_WORD))
        amounts = [amount.span() for amount in AMOUNT.finditer(self._text)] if _DIGIT.search(self._text) else []
        if whole := [(start, end) for start, end in (*passage.code, *amounts) if end - start < limit // 2]:
            units = merged(units + whole, gap=-1)
        self._starts, self._ends = [start for start, _ in units], [end for _, end in units]
        clauses = [self._trimmed(*clause) for clause in pairwise([0, *breaks(self._text), len(self._text)])]
        self._clause_starts, self._clause_ends = {start for start, _ in clauses}, {end for _, end in clauses}
        self._clause_starts |= {at + 2 for at in self._clause_starts if self._text.startswith(_CLOSING_QUOTES, at)}
        aside = _INSERTION.search(self._text, 0, limit + 200)
        subject = aside and 0 < aside.start() < limit // 2 and not _ADVERBIAL.match(self._text, 0, aside.start())
        self._insertion = aside if subject else None
        everything = (0, len(self._text))
        self._guards = [Guard("lead-in", part, part, everything, everything) for part in passage.governing]
        own = [each for each in guards(self._text) if not _inside(each.word, passage.governing)]
        if len(self._text) > _LONGEST_SENTENCE:
            anchor = matches[0].start if matches else 0
            self._matches = [match for match in matches if match.start < anchor + limit]
            self._terms = len({match.term for match in self._matches})
            own = [each for each in own if abs(each.word[0] - anchor) < limit * 3 // 2][:_MOST_GUARDS]
        self._guards += own

    def best(self) -> list[Range]:
        """The ranges to keep. Guards are shown with their whole phrases if there is room, and else with less."""
        options: list[list[Range]] = []
        for reach in (self._limit // 2, self._limit // 5, 0):
            guarded = [(guard, self._phrase(guard, reach)) for guard in self._guards]
            options += [*self._from([], 0, guarded), *self._round_insertion(guarded)]
            if not any(self._covered(kept) == self._terms for kept in options):
                options += [kept for start in self._openings() for kept in self._from([], start, guarded)]
            best = max(options, key=self._score, default=[])
            if best and (self._covered(best) or not self._terms) and (len(best) == 1 or reach < self._limit // 2):
                break
        return best or self._one_word()

    def show(self, kept: list[Range]) -> str:
        if not kept:
            return ELLIPSIS
        text = ELLIPSIS if kept[0][0] or self._passage.clipped[0] else ""
        text += self._text[slice(*kept[0])]
        for start, end in kept[1:]:
            text += ELLIPSIS + (" " if self._text[start - 1] == " " else "") + self._text[start:end]
        return text + (ELLIPSIS if kept[-1][1] < len(self._text) or self._passage.clipped[1] else "")

    def _score(self, kept: list[Range]) -> float:
        start, end = kept[0][0], kept[-1][1]
        covered = self._covered(kept)
        score = _ANY_TERM + _ALL_TERMS * covered / self._terms if covered else 0
        lengths = [end - start for start, end in kept]
        score += (sum(lengths) + max(lengths)) / 2 / self._limit
        score += _FROM_START if start == 0 else _FROM_CLAUSE if start in self._clause_starts else 0
        score += self._ending(end)
        if len(kept) > 1 and sum(lengths[:-1]) < self._limit // 4 and self._only_attributes(*kept[-1]):
            score -= _ONLY_A_SPEAKER
        if self._insertion and len(kept) > 1 and (kept[0][1], kept[1][0] - 1) == self._insertion.span():
            score += _SKIPPED_INSERTION
        for (_, end), (start, _) in pairwise(kept):
            score -= _BROKEN_CLAUSE * ((end not in self._clause_ends) + 2 * (start not in self._clause_starts))
        return score

    def _only_attributes(self, start: int, end: int) -> bool:
        """Whether a range does no more than say who spoke."""
        phrases = (guard.phrase for guard in self._guards if guard.rule == "attribution")
        return any(low <= start and end <= high + 1 for low, high in phrases)

    def _covered(self, kept: list[Range]) -> int:
        return len({match.term for match in self._matches if _inside(match[:2], kept)})

    def _one_word(self) -> list[Range]:
        """A word alone claims nothing. It serves when the limit has no room for more with its guards."""
        for index in (self._word_at(self._matches[0].start if self._matches else 0), 0):
            if self._starts and len(self.show(word := [(self._starts[index], self._ends[index])])) <= self._limit:
                return word
        return []

    def _word_at(self, position: int) -> int:
        return max(bisect_right(self._starts, position) - 1, 0)

    def _openings(self) -> list[int]:
        """Where else a stretch might start: at clauses and words shortly before each term's first match."""
        openings: set[int] = set()
        firsts = sorted({match.term: match[:2] for match in reversed(self._matches)}.values())
        for start, end in firsts[:1] + firsts[1:][1 - _MOST_ANCHORS :]:
            openings.update(sorted(at for at in self._clause_starts if end - self._limit < at <= start)[-3:])
            tail = len(self._text) - self._limit + 2
            leads = (start, start - self._limit // 3, *([tail] if start - self._limit < tail < start else []))
            openings.update(self._starts[min(bisect_left(self._starts, at), self._word_at(start))] for at in leads)
        return sorted(openings - {0})

    def _round_insertion(self, guarded: _Guarded) -> Iterator[list[Range]]:
        """Stretches that leave out an aside between the subject and its verb, unless it limits or disowns them."""
        if not (aside := self._insertion):
            return
        within = [guard for guard, _ in guarded if _inside(guard.word, [aside.span()])]
        if all(guard.reaches[0] >= aside.start() for guard in within):
            outside = [(guard, phrase) for guard, phrase in guarded if guard not in within]
            yield from self._from([(0, aside.start())], aside.end() + 1, outside)

    def _from(self, head: list[Range], start: int, guarded: _Guarded) -> Iterator[list[Range]]:
        """After a head, the longest stretch from a start that fits, and each shorter one with a better ending."""
        first, best = bisect_right(self._ends, start), -1.0
        for index in range(bisect_right(self._ends, start + self._limit) - 1, first - 1, -1):
            end = self._ends[index] - (self._text[self._ends[index] - 1] in _LOOSE)
            ending = self._ending(end)
            if end > start and ending > best and (ending >= _TO_CLAUSE or index == first or self._can_end(index)):
                kept = self._with_guards([*head, self._trimmed(start, end)], guarded)
                if len(self.show(kept)) <= self._limit:
                    yield kept
                    best = ending
            if best >= _TO_CLAUSE or (best >= 0 and start + self._limit * (1 - _TO_CLAUSE) > end and not guarded):
                return

    def _ending(self, end: int) -> float:
        if end in self._clause_ends:
            return _TO_END if end == len(self._text) else _TO_CLAUSE
        return _TO_PHRASE if self._text.startswith(_PHRASE_OPENERS, end) else 0

    def _can_end(self, index: int) -> bool:
        """Whether a stretch may end with a word: not a small one, nor the first half of a name or an amount."""
        end = self._ends[index]
        word, following = self._text[self._starts[index] : end], self._text[end : end + 2]
        in_name = word[0].isupper() and following[1:].isupper()
        if following[:1] != " " or (not in_name and any(match.end == end for match in self._matches)):
            return True
        return not (in_name or word.lower() in _NEEDS_MORE or word[-1].isdigit() or word.endswith(("'s", "’s")))

    def _with_guards(self, parts: list[Range], guarded: _Guarded) -> list[Range]:
        """Some ranges, with the phrase of each guard that reaches them or governs such a phrase."""
        needed = [phrase for guard, phrase in guarded if _overlaps(guard.reaches, parts)]
        if not needed and len(parts) == 1:
            return parts
        # Without the negation before it, a condition would seem to belong to an earlier clause.
        scopes = [(each.reaches if each.rule == "negation" else each.governs, phrase) for each, phrase in guarded]
        needed += [phrase for scope, phrase in scopes if _overlaps(scope, needed)]
        kept = merged(parts + needed, gap=4)
        for at, (start, end) in enumerate(kept):
            stray = self._text.startswith(_CLOSING_QUOTES, start) and end > start + 2
            if stray and not (at and ends_in_quotation(self._text[: kept[at - 1][1]])):
                kept[at] = (start + 2, end)
        if kept[0][0] < 3:
            kept[0] = (0, kept[0][1])
        if len(self._text) - kept[-1][1] < 3:
            kept[-1] = (kept[-1][0], len(self._text))
        return kept

    def _phrase(self, guard: Guard, reach: int) -> Range:
        """A guard's phrase in whole words, at most `reach` characters beyond its word."""
        (start, end), (low, high) = guard.word, guard.phrase
        if guard.rule == "lead-in" and not reach and (inner := guards(self._text[start:end])):
            start, end = low, high = start + inner[0].word[0], start + max(each.word[1] for each in inner)
        low, high = self._trimmed(max(low, start - reach), min(high, end + reach))
        first = min(bisect_left(self._starts, low), self._word_at(start))
        last = self._word_at(max(high, end) - 1)
        while self._starts[last] >= end and high < guard.phrase[1] - 1 and not self._can_end(last):
            last -= 1
        closes_quote = self._text.startswith(_CLOSING_QUOTES, low)
        return self._trimmed(low if closes_quote else self._starts[first], self._ends[last])

    def _trimmed(self, start: int, end: int) -> Range:
        """A range without the loose punctuation at its ends."""
        text = self._text[start:end].rstrip(_LOOSE)
        end = start + len(text)
        return end - len(
            text.lstrip(",;:，、；： ").removeprefix("-- ").removeprefix("- ").removeprefix("—")
        ) if start else 0, end


def _inside(part: Range, ranges: Sequence[Range]) -> bool:
    return any(start <= part[0] and part[1] <= end for start, end in ranges)


def _overlaps(part: Range, ranges: Sequence[Range]) -> bool:
    return any(start < part[1] and part[0] < end for start, end in ranges)


def _is_unspaced(text: str) -> bool:
    # The pattern takes milliseconds to compile, which most searches can save.
    return not text.isascii() and re.search(f"[{UNSPACED}]", text) is not None


def _units(text: str, longest: int) -> list[Range]:
    """The pieces that a cut keeps whole: words, or graphemes where there are no words short enough."""
    words = [word.span() for word in _WORD.finditer(text)]
    if max(map(len, text.split()), default=0) <= longest and not _is_unspaced(text):
        return words
    import regex  # Slow to import, and most text never needs it.

    units: list[Range] = []
    for start, end in words:
        if end - start <= longest and not _is_unspaced(text[start:end]):
            units.append((start, end))
        else:
            pieces = regex.finditer(
                rf"[a-zA-Z0-9]{{1,{min(max(longest, 1), 20)}}}(?![\p{{M}}\u200d])|\X", text[start:end]
            )
            units += pairwise([start, *(start + piece.end() for piece in pieces)])
    return units
