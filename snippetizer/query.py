"""A query as the terms to look for, and where a text has them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

from .language import COMMON, SURROGATE, UNSPACED, fold, stem
from .traced import Range, Traced

# `\w` leaves out the vowel signs of Indic scripts. Korean is matched like an unspaced script, for its particles.
_RUNS = UNSPACED + "\uac00-\ud7af"
_LETTER = rf"(?:[^\W_{_RUNS}]|[\u0900-\u0963\u0966-\u0dff])"
_WORD = re.compile(rf"(?:[a-z]++|{_LETTER})++(?:(?:\+\+|#)(?!\w))?")
_NEXT_WORD = re.compile(rf"(?:[^\w\n]|_){{0,4}}?({_WORD.pattern}|[{_RUNS}])")
_QUERY_WORD = re.compile(rf"{_WORD.pattern}|[\u3040-\u309f]+|[\u30a0-\u30ff]+|(?:(?![\u3040-\u30ff])[{_RUNS}])+")
_PARTICLE = re.compile("[\u3040-\u309f]{1,3}")
_PHRASE = re.compile(r'["“„«]([^"“”„«»]+)["”“»]')
_ASKING = re.compile(r"(?:how|what|when|where|which|who|whom|whose|why|can|do|does|did|is|are|should)\b.* .* ", re.I)
_OPERATORS = ("AND", "OR", "NOT")
_LONGEST = 1000  # characters
_MOST_TERMS = 48


class Term(NamedTuple):
    """Folded words that match when they stand together, in any of their forms.

    Attributes:
        prefix: Whether the last word is unfinished.
        spare: Whether it is only a part of a longer term, and so is marked only where that is missing.
    """

    words: tuple[str, ...]
    prefix: bool = False
    spare: bool = False

    def find(self, folded: str, *, exact: bool = False) -> Iterator[Range]:
        """Its ranges in a folded text."""
        first = self.words[0]
        spaced = _WORD.match(first) is not None
        needle = _root(first) if spaced and not exact else first
        start, alone = folded.find(needle), first + " "
        while start >= 0:
            if not (spaced and start and folded[start - 1] != " " and _WORD.match(folded, start - 1, start)):
                plainly = len(self.words) == 1 and folded.startswith(alone, start)
                if end := start + len(first) if plainly else self._end(folded, start, exact):
                    yield start, end
            start = folded.find(needle, start + len(needle))

    def _end(self, folded: str, position: int, exact: bool) -> int | None:
        for number, word in enumerate(self.words, 1):
            match = _NEXT_WORD.match(folded, position)
            if not _WORD.match(word):
                position = match.start(1) if match and number > 1 else position
                if not folded.startswith(word, position):
                    return None
                position += len(word)
                continue
            if not match:
                return None
            found, position = match[1], match.end()
            unfinished = self.prefix and number == len(self.words) and found.startswith(word)
            if found != word and not unfinished and (exact or len(found) > 40 or stem(found) != stem(word)):
                return None
        return position


@lru_cache(maxsize=1024)
def _root(word: str) -> str:
    """What every form of a word starts with."""
    root = stem(word) if len(word) <= 40 else word
    while not word.startswith(root):
        root = root[:-1]
    return root[:-1] if len(root) > 2 and root[-1] in "eiy" else root or word


class Match(NamedTuple):
    """One place where a text has a term."""

    start: int
    end: int
    term: Term


@dataclass(frozen=True, slots=True)
class Query:
    """What the user typed. Only "quoted words" are syntax.

    Attributes:
        text: What the model reads: the user's words, then any that `with_words` added.
        words: All its words, folded.
        whole: Those as one term, less a leading article.
        terms: Its phrases, and the words that are not too common to count.
    """

    text: str
    words: tuple[str, ...]
    whole: Term | None
    terms: tuple[Term, ...]
    is_question: bool

    @classmethod
    def parse(cls, text: str, *, prefix: bool = False) -> Self:
        """Reads a query. With `prefix`, its last word is unfinished."""
        text = " ".join(SURROGATE.sub(" ", text[:_LONGEST]).split())
        words = _words(text)
        if not words:
            symbols = tuple(Term((symbol,)) for symbol in fold(text).text.replace('"', " ").split())
            return cls(text, (), None, symbols[:_MOST_TERMS], is_question=False)
        terms: list[Term] = []
        for phrase in filter(None, map(_words, _PHRASE.findall(text))):
            terms += [
                Term(phrase),
                *(Term((word,), spare=True) for word in phrase if len(phrase) > 1 and _counts(word)),
            ]
        for chunk in _PHRASE.sub(" ", text).split():
            terms += _chunk_terms(chunk, shouted=text.isupper() and " " in text)
        if prefix:
            terms = [term for term in terms if term.words != words[-1:]] + [Term(words[-1:], prefix=True)]
        article = bool(terms) and words[0] in ("a", "an", "the") and len(words) > 1 and not _PHRASE.match(text)
        terms = terms or [Term((word,)) for word in words]
        question = text.endswith("?") or _ASKING.match(text) is not None
        return cls(text, words, Term(words[article:], prefix), tuple(dict.fromkeys(terms))[:_MOST_TERMS], question)

    def with_words(self, matched: Iterable[str]) -> Self:
        """This query, with the words that an engine matched for it: synonyms, other forms and near spellings."""
        matched = list(dict.fromkeys(text[:100] for text in matched))
        if not matched:
            return self
        known = {stem(word) for term in self.terms for word in term.words}
        added = [
            Term(words)
            for words in map(_words, matched)
            if any(_counts(word) and stem(word) not in known for word in words)
        ]
        terms = tuple(dict.fromkeys([*self.terms, *added]))[: 2 * _MOST_TERMS]
        text = " ".join([self.text, *(word for term in terms[len(self.terms) :] for word in term.words)])
        return replace(self, text=text, terms=terms)

    def find(self, folded: Traced) -> list[Match]:
        """Each term's matches, in order, as ranges of the text that was folded."""
        return sorted(Match(*folded.origins(*at)[0], term) for term in self.terms for at in term.find(folded.text))


def _words(text: str) -> tuple[str, ...]:
    return tuple(_QUERY_WORD.findall(fold(text).text))


def _counts(word: str) -> bool:
    return word not in COMMON and not _PARTICLE.fullmatch(word)


def _chunk_terms(chunk: str, *, shouted: bool) -> list[Term]:
    """The terms of what stands between two spaces: `ferry`, `WHO`, `HTTP/2`, or a clause of an unspaced script."""
    words = _words(chunk.removesuffix("'s").removesuffix("’s"))
    acronym = len(chunk) > 1 and chunk.isupper() and chunk not in _OPERATORS and not shouted
    # These patterns take milliseconds to compile, which most searches can save.
    if not chunk.isascii() and re.search(f"[{_RUNS}]", chunk):
        runs = [word for word in words if re.fullmatch("[\u3400-\u9fff]{3,}", word)]
        pairs = [Term((run[at : at + 2],), spare=True) for run in runs for at in range(len(run) - 1)]
        return [Term((word,)) for word in words if _counts(word)] + pairs
    if (len(words) > 1 and words[-1] not in ("t", "s", "re", "ve", "ll", "d", "m")) or (
        len(words) > 1 and "." in chunk
    ):
        return [Term(words), *(Term((word,), spare=True) for word in words if _counts(word) and len(word) > 1)]
    return [Term((word,)) for word in words if (_counts(word) or acronym) and words[-1] != "t"]
