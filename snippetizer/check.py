"""The firm rules that a draft must pass, whatever the model's trust in it."""

import re
from collections.abc import Callable, Sequence

from .language import COMMON, fold
from .meaning import guards
from .query import Query
from .traced import Range

_WORD = re.compile(r"[^\W_]+(?:['’][a-z]+)?")
_DANGLING = re.compile(
    r"(?:\b(?:an|the|and|or|but|its|their|than|because|although|if|whose|which)|\ba|[,;:(\-–—]) ?[.!?]$"
)
_ENDING = re.compile(r"[.!?…][\"”’')\]]*$")
_QUOTED = re.compile(r"\"([^\"]*+)(?:\"|$)|“([^“”]*+)(?:”|$)")
_AMOUNT = re.compile(
    r"(?:[$£€¥] ?|(?<![\w.])[-−])?\d(?:[\d,.:/]*\d)?(?:(?:[-–]| to )[$£€]?\d(?:[\d,.]*\d)?)?"
    r"(?: ?%| (?:hundred|thousand|[mb]illion|trillion|percent|per cent)\b)*"
    r"(?:[ -]?(?:[kmcn]?[mgl]|[KMGT]i?B|mph|°[CF]?|(?:second|minute|hour|day|week|month|year|mile|(?:kilo)?met(?:er|re)|pound"
    r"|dollar|euro|cent|ton|tonne|degree|byte|point)s?|feet|inches)\b)?(?: (?:per|an?) (?:second|hour|day|week|month|year)\b)?"
)
_CODE = re.compile(
    r"(?<!\S)(?:--?[a-z][\w-]*+(?:=\S++)?|[^\s_=]*+[_=]\S*+|v?\d++(?:\.\w++){2,}|\w++(?:\.\w++)*+\([^()\s]*+\))"
)


class _Shortening:
    """A sentence, a draft of it, and the ranges of the sentence that the draft copied."""

    def __init__(self, query: Query, sentence: str, code: Sequence[Range], text: str, sources: Sequence[Range]) -> None:
        self.query, self.sentence, self.code, self.text, self.sources = query, sentence, code, text, sources
        self._kept = bytearray(len(sentence))
        for start, end in sources:
            self._kept[start:end] = b"\1" * (end - start)
        self.guards = guards(sentence)

    def words(self, where: Range) -> list[tuple[str, bool]]:
        """The words of a range of the sentence, each with whether the draft has it."""
        found = _WORD.finditer(self.sentence, *where)
        return [(word[0].lower(), bool(self._kept[word.start()])) for word in found]

    def has_any(self, where: Range) -> bool:
        return any(kept and word not in COMMON for word, kept in self.words(where))

    def has_all(self, where: Range) -> bool:
        return all(kept for _, kept in self.words(where))

    def has_part(self, where: Range) -> bool:
        return self.has_any(where) and not self.has_all(where)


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
        if draft.has_any(guard.governs) and not draft.has_all(guard.word) and not _restated(draft, guard.word):
            return guard.rule
    return next((name for name, breaks in _RULES.items() if breaks(draft)), None)


def _restated(draft: _Shortening, where: Range) -> bool:
    """Whether the model wrote a guard's word itself, where it could have copied it."""
    word = draft.sentence[slice(*where)].lower()
    copied = sum(found == word and kept for found, kept in draft.words((0, len(draft.sentence))))
    return _WORD.findall(draft.text.lower()).count(word) > copied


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


def _is_unbalanced(draft: _Shortening) -> bool:
    def open_marks(text: str) -> list[int]:
        return [text.count('"') % 2, *(text.count(left) - text.count(right) for left, right in ("()", "[]", "“”"))]

    return any(open_marks(draft.text))


def _adds_negation(draft: _Shortening) -> bool:
    def negations(text: str) -> int:
        return sum(guard.rule == "negation" for guard in {each.word: each for each in guards(text)}.values())

    return negations(draft.text) > negations(draft.sentence)


def _splits_amount(draft: _Shortening) -> bool:
    for amount in _AMOUNT.finditer(draft.sentence):
        digits = next(at for at in range(*amount.span()) if draft.sentence[at].isdigit())
        if draft.has_any((digits, digits + 1)) and amount[0] not in draft.text:
            return True
    return False


def _splits_code(draft: _Shortening) -> bool:
    found = [(match.start(), match.start() + len(match[0].rstrip(".,;:"))) for match in _CODE.finditer(draft.sentence)]
    return any(draft.has_any(code) and draft.sentence[slice(*code)] not in draft.text for code in (*draft.code, *found))


def _misquotes(draft: _Shortening) -> bool:
    def spoken(text: str) -> str:
        return " ".join(_WORD.findall(text.lower()))

    source = spoken(draft.sentence)
    return any(spoken(quote[1] or quote[2] or "") not in source for quote in _QUOTED.finditer(draft.text))


_RULES: dict[str, Callable[[_Shortening], bool]] = {
    "query": _loses_query,
    "ending": _ends_badly,
    "balance": _is_unbalanced,
    "added-negation": _adds_negation,
    "number": _splits_amount,
    "code": _splits_code,
    "quotation": _misquotes,
}
