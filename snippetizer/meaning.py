"""The words of a sentence that other words cannot be shown without. Both the check and the fallback's cut obey them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from .traced import Range

NOWHERE = (0, 0)


class Guard(NamedTuple):
    """A word that governs others.

    Attributes:
        rule: What kind of word it is.
        word: The word.
        phrase: The word with what a reader needs to make sense of it.
        governs: What it surely governs. A draft with any of this must have the word.
        reaches: What it may govern. A cut has no model to judge it, so with any of this it must have the phrase.
    """

    rule: str
    word: Range
    phrase: Range
    governs: Range
    reaches: Range


_BREAK = re.compile(
    r"[,;:](?=[ \"'”’])|[，、；：]| (?=--|[-–—] |\()|(?<=\w)—|(?<=\))(?= )"
    r"| (?=(?:but|although|though|because|while|whereas|which|who|if|unless|after|when|where|until|so that) )"
)
_STRONG_BREAK = re.compile(r";|, (?:but|although|though|whereas|yet) |[a-z][.!?][\"”]? (?=[A-Z\"“])")
_WORD = re.compile(r"[^\W_]+(?:['’][a-z]+)?")
_NEXT_WORDS = re.compile(r"(?:[\W_]++(?:an?|the|be|been|have|to|of|also|yet|even|\w+ly)\b)*+[\W_]*+\w*+")
_NUMBER = r"(?:[$£€¥] ?)?(?:\d|(?:a |an )?(?:half|third|quarter|dozen|hundred|thousand|million|billion)|(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|thirty|forty|fifty)\b)"  # noqa: E501
_AMOUNT = re.compile(" " + _NUMBER, re.I)
_RESTRICTS = re.compile(r" (?:if|when|after|on|in|for|to|with|at|during|by|from|under|while|where|once)\b| ?[.,;]|$")
_SPEAKER_AFTER = re.compile(r"(?:[,!?.] ?[\"”’']|,| --| [-–—]) ")
_COMPLEMENT = re.compile(r"(?: [\w'’]+){0,4}? that\b| to\b| [\"“]| (?:he|she|it|they|there|the|an?)\b")
_CLAIM_NOUN = re.compile(
    r"\b(?:claims?|reports?|rumou?rs?|idea|belief|notion|suggestions?|allegations?) that\b|^That ", re.I
)
_LABEL = re.compile(
    r"\W{0,3}(?:(?:an? |the )?(?:common )?(?:myth|misconception|false|wrong|incorrect|fiction|rumou?r|claim|allegation|hoax"
    r"|bad|don['’]?ts?|do not|never|avoid|deprecated|not \w+|prohibited|forbidden))(?: (?:no\. ?|#)?\d+)? ?(?::|[-–—]+ )",
    re.I,
)


def _kinds(**words: str) -> dict[str, str]:
    return {word: kind for kind, text in words.items() for word in text.split()}


_KINDS = _kinds(
    negation="""not no never none nor neither nobody nothing cannot without hardly scarcely barely rarely seldom unable
        nicht kein keine keinen nie ne pas jamais non nunca não niet geen inte ikke не нет""",
    refusal="""deny denies denied denying refuse refuses refused refusing fail fails failed failing declined unlikely
        reject rejects rejected doubt doubts doubted disputed avoid prevent prevents prevented forbids forbidden
        prohibits prohibited banned falsely wrongly wrongfully mistakenly instead""",
    verdict="false untrue myth hoax unfounded baseless debunked disproved disproven retracted withdrawn overturned wrong",
    condition="if unless provided providing assuming except excluding until whether wenn falls si если",
    circumstance="when whenever once",
    only="only solely",
    hedge="""may might could would should possibly probably perhaps maybe likely allegedly reportedly apparently
        supposedly purportedly potentially seems seem seemed appears appear appeared sometimes almost nearly""",
    intent="""expected plans planned planning hopes hoped hoping wants wanted tried trying attempted attempting
        threatened threatening intends intended aims proposed proposes supposed promised scheduled""",
    qualifier="former formerly ex alleged suspected possible potential purported fake attempted",
    bound="about around approximately roughly estimated over under up least most than within some many",
    claim="""claim claims claimed claiming allege alleges alleging accuse accuses accused accusing believe believes
        believed think thinks thought argue argues argued insist insists insisted predict predicts predicted fear fears
        feared suspect suspects contend contends contended suggest suggests suggested speculated speculation rumor
        rumors rumour rumours rumored rumoured allegation allegations maintains asserts asserted warned warns""",
    speech="said says say saying told tells according reported reports wrote writes added stated testified",
)
_BOUND_OPENING = re.compile(r"\b(?:(?:no |not )?(?:more|less|fewer|greater) than|at (?:least|most))$", re.I)


def guards(sentence: str) -> list[Guard]:
    """The guards of a sentence."""
    return list(_Clauses(sentence).guards())


def breaks(sentence: str) -> list[int]:
    """Where the clauses of a sentence end."""
    return [match.start() for match in _BREAK.finditer(sentence)]


def label_length(sentence: str) -> int:
    """How many characters at the start of a sentence are a label, such as `Myth:`, that disowns the rest."""
    match = _LABEL.match(sentence)
    return match.end() if match else 0


def governs(lead_in: str) -> bool:
    """Whether a heading or lead-in may change the meaning of what follows it."""
    kinds = {_kind(word.lower()) or _kind(word.lower().removesuffix("s")) for word in _WORD.findall(lead_in)}
    return bool(kinds - {None, "bound"}) or bool(label_length(lead_in.rstrip(":.") + ":"))


def _kind(word: str) -> str | None:
    return "negation" if word.endswith(("n't", "n’t")) else _KINDS.get(word)


class _Clauses:
    def __init__(self, text: str) -> None:
        self.text = text
        self._breaks = [0, *breaks(text), len(text)]
        self._strong = [0, *(match.start() + 1 for match in _STRONG_BREAK.finditer(text)), len(text)]

    def guards(self) -> Iterator[Guard]:
        text = self.text
        if label := label_length(text):
            yield Guard("lead-in", (0, label), (0, label), (label, len(text)), (label, len(text)))
        for match in _WORD.finditer(text):
            word = match[0].lower()
            named = match[0] != word and word in ("may", "no") and match.start() > 1 and not match[0].isupper()
            if (kind := _kind(word)) and not named:
                yield from self._guards(kind, word, *match.span())
        if ending := re.search("(?:ません|ない|なかった|ませんでした)[。！]?$", text[-8:]):
            tail = (max(len(text) - len(ending[0]) - 4, 0), len(text))
            yield Guard("negation", tail, tail, NOWHERE, (0, len(text)))

    def _guards(self, kind: str, word: str, start: int, end: int) -> Iterator[Guard]:
        text, here = self.text, (start, end)
        opening, close = _around(self._breaks, start, end)
        far_opening, far_close = _around(self._strong, start, end)
        following = _NEXT_WORDS.match(text, end)
        near = (end, min(following.end() if following else end, close))
        before, after = text[max(start - 12, 0) : start].lower(), text[end : end + 12].lower()
        ahead, rest = (opening, near[1]), (start, close)
        if kind in ("negation", "refusal"):
            if word == "not" and after.startswith((" only", " just")):
                yield Guard("negation", here, ahead, NOWHERE, (end, close))
                return
            yield Guard("negation", here, ahead, near if kind == "negation" else (end, close), (end, far_close))
            if before.endswith(("but ", ", ")) or _CLAIM_NOUN.search(text, 0, start) or word.startswith("den"):
                yield Guard("negation", here, (opening, close), NOWHERE, (0, start))
        elif kind == "verdict":
            claimed = _CLAIM_NOUN.search(text, 0, start)
            yield Guard(
                "negation", here, (opening, end), (claimed.end(), start) if claimed else NOWHERE, (0, len(text))
            )
        elif kind in ("condition", "circumstance"):
            if word in ("provided", "providing") and not (after.startswith(" that") or before.endswith(", ")):
                return
            firm = word in ("if", "unless", "provided", "assuming", "except") and not before.endswith(("even ", "as "))
            whole = (far_opening, far_close)
            yield Guard("condition", here, rest, whole if firm else NOWHERE, whole)
        elif kind == "only":
            restricts = _RESTRICTS.match(text, end) and not before.endswith("not ")
            scope = (opening if restricts else end, close)
            yield Guard("condition", here, rest, scope if restricts else NOWHERE, scope)
        elif kind in ("hedge", "intent"):
            yield Guard(
                "hedge", here, ahead, near if kind == "hedge" or after[:4] == " to " else NOWHERE, (end, far_close)
            )
        elif kind == "qualifier":
            yield Guard("hedge", here, here, near, (end, close))
        elif kind == "bound":
            yield from self._bound(word, start, end)
        else:
            yield self._attribution(kind, word, here, (opening, close))

    def _bound(self, word: str, start: int, end: int) -> Iterator[Guard]:
        if word == "up" and self.text.startswith(" to", end):
            end += 3
        elif word in ("than", "least", "most"):
            opening = _BOUND_OPENING.search(self.text, max(start - 12, 0), end)
            if not opening:
                return
            start = opening.start()
        elif word in ("up", "many"):
            return
        if amount := _AMOUNT.match(self.text, end):
            yield Guard("bound", (start, end), (start, end), amount.span(), amount.span())

    def _attribution(self, kind: str, word: str, here: Range, clause: Range) -> Guard:
        text, (start, end) = self.text, here
        speaker = _SPEAKER_AFTER.search(text, max(clause[0] - 1, 0), start)
        if (speaker and not _COMPLEMENT.match(text, end, clause[1])) or (word == "according" and start > 2):
            phrase = (clause[0] if speaker else start, clause[1])
            return Guard("attribution", here, phrase, (0, phrase[0]) if kind == "claim" else NOWHERE, (0, len(text)))
        firm = kind == "claim" and (_COMPLEMENT.match(text, end, clause[1]) or word.startswith("accus"))
        phrase = clause if word == "according" else (clause[0], end)
        return Guard("attribution", here, phrase, (end, clause[1]) if firm else NOWHERE, (end, len(text)))


def _around(positions: list[int], start: int, end: int) -> Range:
    return positions[bisect_right(positions, start) - 1], positions[bisect_left(positions, end)]
