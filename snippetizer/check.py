"""The firm rules that a draft must pass, whatever the model's trust in it."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from .language import COMMON, fold
from .meaning import AMOUNT, WORD, Guard, guards
from .query import Query
from .traced import Range

_DANGLING = re.compile(
    r"(?:\b(?:an|the|and|or|but|its|their|than|because|although|if|whose|which|of|as)|\ba|[,;:(\-–—]) ?[.!?]$"
)
_ENDING = re.compile(r"[.!?…][\"”’')\]]*$")
_QUOTED = re.compile(r"\"([^\"]*+)(?:\"|$)|“([^“”]*+)(?:”|$)")
_CODE = re.compile(r"(?<!\S)(?:--?[a-z][\w-]*+(?:=\S++)?|[^\s_=]*+[_=]\S*+|v?\d++(?:\.\w++){2,}|\w++(?:\.\w++)*+\(\))")
_RELATIVE = re.compile(r"\w\w,? (?:who|which|that) $")
_NEW_CLAUSE = re.compile(r"\w.*(?:;|, (?:but|although|so|while|whereas) )")
_ALTERNATIVE = re.compile(r",? or (?!else |both\b|so\b|about |roughly |nearly |[A-Z]{2,}\b|[$\d])")
_SUBJECT = re.compile(r"[A-Z\"“\d]|(?:an?|the|he|she|it|they|we|you|there|his|her|its|their|this|these)\b")


class _Shortening:
    """A sentence, a draft of it, and the ranges of the sentence that the draft copied."""

    def __init__(self, query: Query, sentence: str, code: Sequence[Range], text: str, sources: Sequence[Range]) -> None:
        self.query, self.sentence, self.code, self.text, self.sources = query, sentence, code, text, sources
        self._kept = bytearray(len(sentence))
        for start, end in sources:
            self._kept[start:end] = b"\1" * (end - start)
        self.guards = guards(sentence)
        self.runs = [source for source in sources if WORD.search(sentence, *source)]
        self.jumps = [(end, start) for (_, end), (start, _) in pairwise(self.runs)]

    def words(self, where: Range) -> list[tuple[str, bool]]:
        """The words of a range of the sentence, each with whether the draft has it."""
        found = WORD.finditer(self.sentence, *where)
        return [(word[0].lower(), bool(self._kept[word.start()])) for word in found]

    def has_any(self, where: Range) -> bool:
        return any(kept and word not in COMMON for word, kept in self.words(where))

    def has_all(self, where: Range) -> bool:
        return all(kept for _, kept in self.words(where))


def broken_rule(
    query: Query, sentence: str, text: str, sources: Sequence[Range], *, limit: int, code: Sequence[Range] = ()
) -> str | None:
    """The name of the first rule that a draft breaks, if any.

    Args:
        text: The draft.
        sources: The ranges of `sentence` that it copied, in its own order.
        code: The ranges of `sentence` that are known to be code.
    """
    if len(text) > limit:
        return "limit"
    draft = _Shortening(query, sentence, code, text, sources)
    for guard in draft.guards:
        if _loses(draft, guard):
            return guard.rule
    return next((name for name, breaks in _RULES.items() if breaks(draft)), None)


def _loses(draft: _Shortening, guard: Guard) -> bool:
    """Whether a draft has what a guard governs, and has neither copied the guard's word nor written it."""
    if draft.has_all(guard.word) or not draft.has_any(guard.governs):
        return False
    word = draft.sentence[slice(*guard.word)].lower()
    copied = sum(found == word and kept for found, kept in draft.words((0, len(draft.sentence))))
    return WORD.findall(draft.text.lower()).count(word) <= copied


def _loses_query(draft: _Shortening) -> bool:
    query, source, text = draft.query, fold(draft.sentence), fold(draft.text)
    if query.whole and not query.is_question and any(query.whole.find(source.text)):
        return not any(query.whole.find(text.text))
    return bool(query.find(source)) and not query.find(text)


def _ends_badly(draft: _Shortening) -> bool:
    ending = draft.text[-12:]
    if draft.sentence.endswith(ending):
        return False
    return not _ENDING.search(ending) or _DANGLING.search(ending) is not None


def _has_open_marks(text: str) -> bool:
    return text.count('"') % 2 == 1 or any(text.count(left) != text.count(right) for left, right in ("()", "[]", "“”"))


def _adds_negation(draft: _Shortening) -> bool:
    def negations(text: str) -> int:
        return sum(guard.rule == "negation" for guard in {each.word: each for each in guards(text)}.values())

    return negations(draft.text) > negations(draft.sentence)


def _splits_amount(draft: _Shortening) -> bool:
    return any(
        amount[0] not in draft.text and any(kept and word[0].isdigit() for word, kept in draft.words(amount.span()))
        for amount in AMOUNT.finditer(draft.sentence)
    )


def _splits_code(draft: _Shortening) -> bool:
    found = [(match.start(), match.start() + len(match[0].rstrip(".,;:"))) for match in _CODE.finditer(draft.sentence)]
    return any(draft.has_any(code) and draft.sentence[slice(*code)] not in draft.text for code in (*draft.code, *found))


def _misquotes(draft: _Shortening) -> bool:
    def spoken(text: str) -> str:
        return " ".join(WORD.findall(text.lower()))

    source = spoken(draft.sentence)
    return any(spoken(quote[1] or quote[2] or "") not in source for quote in _QUOTED.finditer(draft.text))


def _invents_quotation(draft: _Shortening) -> bool:
    """Whether the draft is a quotation from its first word, which the sentence has outside its quotation marks."""
    if not draft.runs or not draft.text.startswith(('"', "“")) or _has_open_marks(draft.sentence):
        return False
    return not any(quote.start() <= draft.runs[0][0] < quote.end() for quote in _QUOTED.finditer(draft.sentence))


def _unquotes(draft: _Shortening) -> bool:
    """Whether someone's quoted words lose both their quotation marks and their speaker."""
    said = [guard.word for guard in draft.guards if guard.rule == "attribution"]
    if not said or any(map(draft.has_all, said)) or _QUOTED.search(draft.text):
        return False
    return any(draft.has_any(quote.span()) and quote[0].count(" ") > 1 for quote in _QUOTED.finditer(draft.sentence))


def _answers_question(draft: _Shortening) -> bool:
    return "?" in draft.sentence[-3:] and "?" not in draft.text


def _changes_subject(draft: _Shortening) -> bool:
    """Whether the draft jumps into a relative clause and so gives a verb to another subject."""
    return any(
        _RELATIVE.search(draft.sentence, end, start) and not _SUBJECT.match(draft.sentence, start)
        for end, start in draft.jumps
    )


def _splices(draft: _Shortening) -> bool:
    """Whether the draft leaves one statement unfinished, and goes on in the next."""
    return any(_NEW_CLAUSE.search(draft.sentence, end, start) for end, start in draft.jumps)


def _loses_alternative(draft: _Shortening) -> bool:
    return any(_ALTERNATIVE.match(draft.sentence, end) for _, end in draft.runs[-1:])


_RULES: dict[str, Callable[[_Shortening], bool]] = {
    "query": _loses_query,
    "ending": _ends_badly,
    "balance": lambda draft: _has_open_marks(draft.text),
    "added-negation": _adds_negation,
    "number": _splits_amount,
    "code": _splits_code,
    "quotation": lambda draft: _misquotes(draft) or _invents_quotation(draft),
    "speaker": _unquotes,
    "question": _answers_question,
    "subject": _changes_subject,
    "splice": _splices,
    "alternative": _loses_alternative,
}
