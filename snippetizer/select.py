"""Ranks a document's sentences for a query, by their words."""

import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from operator import attrgetter, itemgetter

from .language import fold, word_set
from .near import near_forms
from .passage import is_unfinished
from .query import Match, Query, Term
from .read import Kind, Page, Sentence
from .standalone import is_fragment, leans

_MOST_SCORED, _MOST_PASSED_OVER = 10, 40  # sentences
_LEAST_PROMISE = 0.55  # of the best sentence's
_SENTENCE_CHARS = 130
_FURTHEST_GUESS = 20_000  # characters
_KIND_WEIGHTS = {Kind.PROSE: 1.0, Kind.ITEM: 1.0, Kind.ROW: 0.8, Kind.CODE: 0.3, Kind.ASIDE: 0.3, Kind.HEADING: 0.1}
# What a term is worth, against its worth in the sentence itself, when it is only in the heading or the sentence before.
_IN_HEADING, _IN_PREVIOUS = 0.6, 0.35
_SPARE = 0.6
_SIDE_BY_SIDE = 0.1
_LEANING = 0.9
_UNFINISHED = 0.8
_NO_ANSWER = 0.7
_FRAGMENT = 0.45
_TOO_LONG, _LENGTH_POWER = 0.9, 0.2  # The power is of the share of the sentence that fits.
LONGEST_NAME = 2  # terms. Of a name's mentions the first says most, however long it is.
_VAGUE = 0.4
# Words that frame a question. They are often rare in a document, and yet say little about what is wanted.
_VAGUE_WORDS = word_set(
    """anyone anything available called exist exists get happen happens just kind known make name need one own papers
    possible sort still term type use used using want way"""
)
_NO_SUBJECT = re.compile(r"(?:It|This|These|They) |[A-Z][a-z]+s (?:an?|the|you|\w+ing) ")
_REFERS_ELSEWHERE = re.compile(
    r"For (?:more|further|full|details|a \w+ guide)\b.{0,80}? (?:see|check out|refer to) "
    r"|(?:Please s|S)ee (?:also|.{0,80}\b(?:docs|documentation|section|for (?:more|further|details)))\b"
)
_PERSONAL = ("He ", "He'", "She ", "She'", "His ", "Her ")
_VERB = re.compile(r"['’]s | (?:are|can|do|have|may|must|should|were|will|you|[a-z]+(?:s|ed))\b")
# What the answer to a kind of question must have.
_ANSWERS = (
    (re.compile(r"^when\b|\b(?:what|which) (?:year|date|decade)\b", re.I), re.compile(r"\d|centur")),
    (
        re.compile(r"\bhow (?:many|much|long|old|far)\b|\bpercent|\b(?:price|cost)\b", re.I),
        re.compile(
            r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twe|thir|fif|hundred|thousand|half|free)", re.I
        ),
    ),
)


@dataclass(frozen=True, slots=True)
class Choice:
    """A sentence that could be the snippet.

    Attributes:
        heading: The heading or question above it, when that has query words which the sentence lacks.
        score: Its share of the best sentence's score.
    """

    value: int
    sentence: Sentence
    heading: Sentence | None = None
    score: float = 1.0


def first_query_sentence(query: Query, pages: Sequence[Page]) -> Choice | None:
    """The paper's baseline: the first sentence that contains the query, else the first sentence."""
    for value, page in enumerate(pages):
        for sentence, _ in _containing(Term(query.words) if query.words else None, page):
            return Choice(value, sentence)
    return next((Choice(value, sentence) for value, page in enumerate(pages) for sentence in page.after()), None)


def select(query: Query, pages: Sequence[Page], title: str | None, limit: int) -> list[Choice]:
    """The best sentences, best first: just one if it contains the whole query, and none if no word matches."""
    title = _bare(title or "")
    if not query.is_question:
        for value, page in enumerate(pages):
            if sentence := _first_alone(query, page, title, limit):
                return [Choice(value, sentence, _subject(page, sentence, title))]
    found = [query.find(page.folded) for page in pages]
    counts = Counter(match.term for matches in found for match in matches)
    sentences = sum(len(page.text) for page in pages) / _SENTENCE_CHARS + 1
    weights = {term: math.log(1 + sentences / n) * _worth(term) for term, n in counts.items()}
    answer = next((answer for question, answer in _ANSWERS if question.search(query.text)), None)
    scored = [
        choice
        for value, (page, matches) in enumerate(zip(pages, found, strict=True))
        for choice in _Scorer(page, value, matches, weights, title, answer, limit).choices()
    ]
    scored.sort(key=lambda choice: (-choice.score, choice.value, choice.sentence.start))
    return [Choice(each.value, each.sentence, each.heading, each.score / scored[0].score) for each in scored]


def select_unmatched(query: Query, pages: Sequence[Page], title: str | None) -> tuple[list[Choice], str]:
    """Where no word matches: the first sentence with a near form of one, and that form. Else the opening, if any."""
    title, near = _bare(title or ""), near_forms(query)
    for value, page in enumerate(pages):
        for match in islice(near.finditer(page.text, 0, _FURTHEST_GUESS), _MOST_PASSED_OVER) if near else ():
            sentence = page.at(match.start())
            if sentence and sentence.content <= match.start() and _informs(page, sentence, title):
                return [Choice(value, sentence)], match[0]
    return _opening(pages, title), ""


def _worth(term: Term) -> float:
    return _SPARE if term.spare else _VAGUE if _VAGUE_WORDS.issuperset(term.words) else 1


def _containing(term: Term | None, page: Page) -> Iterator[tuple[Sentence, int]]:
    for where in term.find(page.folded.text, exact=True) if term else ():
        start, end = page.folded.origins(*where)[0]
        sentence = page.at(start)
        if sentence and end <= sentence.end:
            yield sentence, start


def _first_alone(query: Query, page: Page, title: str, limit: int) -> Sentence | None:
    """The first sentence that informs and has the whole query. If it leans, the next one that fits and does not."""
    first = None
    for sentence, start in islice(_containing(query.whole, page), _MOST_PASSED_OVER):
        if sentence == first or start < sentence.content or not _informs(page, sentence, title):
            continue
        words = page.words(sentence)
        alone = not leans(words) or _subject(page, sentence, title)
        if first:
            return sentence if alone and len(words) <= limit and words[0].isalpha() and words[-1] == "." else first
        if alone or words.startswith(_PERSONAL):  # Most often the person whom the page is about.
            return sentence
        first = sentence
    return first


def _opening(pages: Sequence[Page], title: str) -> list[Choice]:
    """The first sentence that informs, else the best of what there is."""
    first = (
        Choice(value, sentence, score=_weight(page, sentence, title))
        for value, page in enumerate(pages)
        for sentence in page.after()
    )
    best = None
    for choice in islice(first, _MOST_PASSED_OVER):
        best = choice if not best or choice.score > best.score else best
        if best.score == 1:
            break
    return [Choice(best.value, best.sentence)] if best else []


def _subject(page: Page, sentence: Sentence, title: str) -> Sentence | None:
    """The heading just above a sentence that names no subject of its own, and so is likely to be about it."""
    words = page.words(sentence)
    verbless = len(words) < 80 and words.isascii() and not _VERB.search(words)
    if sentence.start != sentence.block or not (verbless or _NO_SUBJECT.match(words)):
        return None
    above = next((line for line in islice(page.before(sentence.block), 3) if line.kind is not Kind.ASIDE), None)
    return above if above and above.kind is Kind.HEADING and not _is_title(page.words(above), title) else None


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text).text))


def _is_title(words: str, title: str) -> bool:
    """Whether a sentence is the title, or a long part of it."""
    if not title or len(words) > 2 * len(title) + 10:
        return False
    bare = _bare(words)
    return bare == title or (len(bare) > 20 and bare in title)


def _is_heading(page: Page, sentence: Sentence) -> bool:
    """Whether a sentence only announces what follows it: a heading, a question, or a word or two."""
    words = page.words(sentence)
    if sentence.kind is not Kind.PROSE:
        return sentence.kind is Kind.HEADING
    return words.endswith(("?", "？")) or (len(words) < 30 and words.rstrip(" .").count(" ") < 2 and words.isascii())


def _weight(page: Page, sentence: Sentence, title: str) -> float:
    words = page.words(sentence)
    if _is_title(words, title):
        return 0.01
    weight = _KIND_WEIGHTS[Kind.HEADING if _is_heading(page, sentence) else sentence.kind]
    return _FRAGMENT if weight == 1 and (is_fragment(words) or _REFERS_ELSEWHERE.match(words)) else weight


def _informs(page: Page, sentence: Sentence, title: str) -> bool:
    return _weight(page, sentence, title) == 1


@dataclass(frozen=True)
class _Scorer:
    """Scores the sentences of one value that have a match, or that stand under a heading with one.

    Its sums are exact. A set's order differs between processes, and rounding must not let that break a tie.
    """

    page: Page
    value: int
    matches: list[Match]
    weights: dict[Term, float]
    title: str
    answer: re.Pattern[str] | None
    limit: int

    def choices(self) -> Iterator[Choice]:
        sentences: dict[Sentence, Sentence | None] = {}
        floor, informing = 0.0, 0
        for promise, match in self._promises():
            if promise < floor or informing >= _MOST_SCORED or len(sentences) >= _MOST_PASSED_OVER:
                break
            sentence = self.page.at(match.start)
            if not sentence or sentence in sentences or match.start < sentence.content:
                continue
            titled = _is_title(self.page.words(sentence), self.title)
            below = self._below(sentence) if titled or _is_heading(self.page, sentence) else None
            if below and not titled:
                sentences[below] = sentence
            elif below:
                sentences.setdefault(below)
            else:
                sentences[sentence] = None
                if _informs(self.page, sentence, self.title):
                    terms = {each.term for each in self._within(sentence.content, sentence.end)}
                    floor = max(floor, math.fsum(map(self.weights.__getitem__, terms)) * _LEAST_PROMISE)
                    informing += 1
        for sentence, heading in sentences.items():
            yield self._score(sentence, heading)

    def _promises(self) -> list[tuple[float, Match]]:
        """The matches by the weight of the terms near them, highest first. Only the best have their text split."""
        near: defaultdict[int, set[Term]] = defaultdict(set)
        for match in self.matches:
            near[match.start // _SENTENCE_CHARS].add(match.term)
        worth = {
            at: math.fsum(map(self.weights.__getitem__, terms.union(near.get(at - 1, ()), near.get(at + 1, ()))))
            for at, terms in near.items()
        }
        promises = [(worth[match.start // _SENTENCE_CHARS], match) for match in self.matches]
        return sorted(promises, key=itemgetter(0), reverse=True)

    def _below(self, heading: Sentence) -> Sentence | None:
        """The first sentence under a heading that is not itself a heading or code."""
        for sentence in islice(self.page.after(heading.end), 30):
            if _informs(self.page, sentence, self.title):
                return sentence
            if sentence.kind is Kind.HEADING and heading.kind is not Kind.HEADING:
                break
        return None

    def _within(self, start: int, end: int) -> list[Match]:
        low, high = (bisect_left(self.matches, at, key=attrgetter("start")) for at in (start, end))
        return self.matches[low:high]

    def _score(self, sentence: Sentence, heading: Sentence | None) -> Choice:
        page, weights, words = self.page, self.weights, self.page.words(sentence)
        own = self._within(sentence.content, sentence.end)
        section = heading or page.heading(sentence)
        above = self._within(section.start, section.end) if section else []
        earlier = next(page.before(sentence.start), None) if sentence.start > sentence.block + sentence.depth else None
        previous = self._within(earlier.start, earlier.end) if earlier else []
        shares = {match.term: _IN_PREVIOUS for match in previous}
        shares |= {match.term: _IN_HEADING if heading else _IN_HEADING / 2 for match in above}
        shares |= {match.term: 1.0 for match in own}
        score = math.fsum(weights[term] * share for term, share in shares.items()) + 0.001
        pairs = {(one.term, two.term) for one, two in pairwise(own) if 0 < two.start - one.end <= 4}
        score += _SIDE_BY_SIDE * math.fsum(weights[one] + weights[two] for one, two in pairs if one != two)
        score *= _weight(page, sentence, self.title) * (_LEANING if leans(words) else 1)
        score *= _UNFINISHED if is_unfinished(words) else 1
        score *= _NO_ANSWER if self.answer and not self.answer.search(words) else 1
        if len(weights) > LONGEST_NAME and len(words) > self.limit:
            score *= _TOO_LONG * (self.limit / len(words)) ** _LENGTH_POWER
        adds = heading and any(shares[match.term] < 1 for match in above)
        return Choice(self.value, sentence, heading if adds else _subject(page, sentence, self.title), score)
