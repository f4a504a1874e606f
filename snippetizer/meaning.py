"""The words of a sentence that other words cannot be shown without. Both the check and the fallback's cut obey them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from .traced import Range

NOWHERE = (0, 0)
WORD = re.compile(r"[^\W_]+(?:['’][a-z]+)?")
AMOUNT = re.compile(
    r"(?:[$£€¥] ?|(?<![\w.])[-−])?\d(?:[\d,.:/]{0,30}\d)?(?:(?:[-–]| to )[$£€]?\d(?:[\d,.]{0,30}\d)?)?"
    r"(?: ?%| (?:hundred|thousand|[mb]illion|trillion|percent|per cent)\b)*"
    r"(?:[ -]?(?:[kmcn]?[mgl]|[KMGT]i?B|mph|°[CF]?|feet|inches|(?:second|minute|hour|day|week|month|year|mile"
    r"|(?:kilo)?met(?:er|re)|pound|dollar|euro|cent|ton|tonne|degree|byte|point)s?)\b)?"
    r"(?: (?:per|an?) (?:second|hour|day|week|month|year)\b)?(?: or (?:more|less|later|earlier|newer|older|above)\b)?"
)
"""A number with its sign, range, unit and rate, which are kept or dropped together."""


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


_WORDS_BY_KIND = {
    "negation": """not no never none nor neither nobody nothing cannot without hardly scarcely barely rarely seldom
        unable nicht kein keine keinen nie ne pas jamais non nunca não niet geen inte ikke не нет""",
    "refusal": """deny denies denied denying refuse refuses refused refusing fail fails failed failing declined unlikely
        reject rejects rejected doubt doubts doubted disputed avoid prevent prevents prevented forbids forbidden
        prohibits prohibited banned falsely wrongly wrongfully mistakenly instead acquitted cleared""",
    "verdict": "false untrue myth hoax unfounded baseless debunked disproved disproven retracted overturned wrong",
    "condition": """if unless provided providing assuming except excluding barring permitting long subject depending
        wenn falls si если""",
    "circumstance": "when whenever until",
    "doubt": "whether",
    "record": "since",
    "only": "only solely",
    "hedge": """may might could would should possibly probably perhaps maybe likely allegedly reportedly apparently
        supposedly purportedly potentially seems seem seemed sometimes almost nearly temporarily partly partially
        mostly usually mainly largely primarily generally typically normally often occasionally virtually presumably
        arguably theoretically initially originally previously""",
    "intent": """appears appear appeared expected expects plans planned planning hopes hoped hoping wants wanted tried
        trying attempting threatened threatening intends intended aims proposes supposed promised scheduled""",
    "qualifier": "former formerly ex alleged suspected possible potential proposed purported fake attempted",
    "bound": "about around approximately roughly estimated over under up least most than within much many",
    "claim": """claim claims claimed claiming allege alleges alleging accuse accuses accused accusing believe believes
        believed think thinks thought argue argues argued insist insists insisted predict predicts predicted fear fears
        feared suspect suspects contend contends contended suggest suggests suggested speculated speculation rumor
        rumors rumour rumours rumored rumoured allegation allegations maintains asserts asserted warned warns
        belief hope idea notion theory possibility chance risk concern concerns suspicion suggestion assume assumes
        assumed suppose imagine pretend pretended estimates forecast forecasts""",
    "speech": """said says say saying told tells according reported reports wrote writes added stated testified
        announced""",
}
_KINDS = {word: kind for kind, words in _WORDS_BY_KIND.items() for word in words.split()} | {
    f"{verb}n{apostrophe}t": "negation"
    for verb in ("", "ai", "are", "ca", "could", "did", "do", "does", "had", "has", "have", "is", "must", "need",
                 "sha", "should", "was", "were", "wo", "would")
    for apostrophe in "'’"
}  # fmt: skip

_BREAK = re.compile(
    r"[,;:](?=[ \"'”’])|[.!?](?<=[a-z]{3}.)(?= [A-Z])|[，、；：—]|\)(?= )| (?=--|[-–] |\("
    r"|(?:but|although|though|because|while|whereas|which|who|if|unless|after|when|where|until|so that) )"
)
_STRONG_BREAK = re.compile(r";|, (?:but|although|though|whereas|yet) |[.!?](?<=[a-z].)[\"”]? (?=[A-Z\"“])")
_RELATIVE_CLAUSE = re.compile(r", (?:who|which|whose) [^,]++,(?! (?:if|unless|only|except))")
_CONTRAST = re.compile(r", while (?![a-z]+ing\b)[^,]++$")
_CARRIES_ON = re.compile(r", (?:and|or|that) | n?or |, (?:who|which|an?|the|as|even|however|to) ")
_NEW_STATEMENT = re.compile(r" (?:and|as|so|since|before) ")
_NEXT_WORDS = re.compile(r"(?:[\W_]++(?:an?|the|be|been|have|to|of|also|yet|even|\w+ly)\b)*+[\W_]*+\w*+")
_NUMBER = re.compile(
    r" (?:[$£€¥] ?)?(?:\d|(?:an? )?(?:half|third|quarter|dozen|hundred|thousand|million|billion)"
    r"|(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|thirty|forty|fifty)\b)"
)
_BOUND_OPENING = re.compile(r"\b(?:(?:no |not )?(?:more|less|fewer|greater) than|at (?:least|most))$", re.I)
_AGE_GROUP = re.compile(r"\b(children|adults|people|those|anyone|men|women|patients) (?:under|over)$", re.I)
_RESTRICTS = re.compile(r" (?:if|when|after|on|in|for|to|with|at|during|by|from|under|while|where|once)\b| ?[.,;]|$")
_SUPERLATIVE = re.compile(
    r"\b(?:first|most|best|worst|fewest|(?:big|larg|high|low|small|strong|weak|fast|slow|long"
    r"|great|hot|cold|dead|heav|steep|sharp|deep)\w{0,3}est)\b(?! of\b)"
)
_ASKING_IF = re.compile(r"\b(?:ask|check|determin|examin|know|see|unclear|wonder|investigat)\w* if$")
_IDIOMS = {
    "long": re.compile(r"\b(?:as|so) long as\b", re.I),
    "subject": re.compile(r"(?:^|, )subject to\b", re.I),
    "provided": re.compile(r"(?:^|, )provided (?!by|for|to|with)|provided that\b", re.I),
    "providing": re.compile(r"providing that\b", re.I),
    "falls": re.compile(r", falls (?:d|Sie|es)"),
}
_PARTY = re.compile(
    r"\b(?:critics?|opponents?|rivals?|activists?|campaigners|supporters|prosecutors?|lawyers?|attorneys?|lawsuit|suit"
    r"|complaint|indictment|accusers?|plaintiffs?|rebels|skeptics|sceptics|protesters|union|ex-\w+|some"
    r"|affidavit|court (?:documents|papers|filings?))\b",
    re.I,
)
_PAST = re.compile(r"\b(?:was|were|had|did|(?:he|she|they) \w+ed)\b")
_NARRATIVE = re.compile(r"\b(?:\w+ed|said|told|came|took|went|when \w+ing)\b|, when|[\"“]", re.I)
_SPEAKER_AFTER = re.compile(r"(?:[,!?.] ?[\"”’']|,| --| [-–—]) ")
_COMPLEMENT = re.compile(r"(?: [\w'’]+){0,4}? that\b| to\b| [\"“]| (?:he|she|it|they|there)\b")
_CLAIM_NOUN = re.compile(
    r"\b(?:claims?|reports?|rumou?rs?|idea|belief|notion|suggestions?|allegations?|story|theory) that\b|^That ", re.I
)
_UNPROVEN = re.compile(
    r"(?:(?: \w+){0,2}? (?:evidence|proof|signs?|indications?|reason)"
    r"|(?: that| to)? (?:prove|show|suggest|indicate|confirm|mean)s?)\b.{0,200}? that "
)
_LABEL = re.compile(
    r"\W{0,3}(?:(?:an? |the )?(?:common )?(?:myths?|misconceptions?|false|wrong|incorrect|fiction|rumou?rs?|claims?"
    r"|allegations?|hoax|bad|don['’]?ts?|do not|never|avoid|deprecated|not \w+|prohibited|forbidden))"
    r"(?: (?:no\. ?|#)?\d+)? ?(?::|[-–—]+ )",
    re.I,
)
_NEGATIVE_SUBJECTS = ("neither", "no", "nobody", "none", "nothing")
_MODALS = ("may", "might", "could")
_NEEDS_THAT = ("belief", "hope", "idea", "notion", "theory", "possibility", "chance", "risk", "concern", "concerns")
_JAPANESE_NEGATIONS = ("ません", "ない", "なかった", "ませんでした")
_CHINESE_NEGATION = re.compile("[不没沒未无無非勿禁]|如果|否认")


def guards(sentence: str) -> list[Guard]:
    """The guards of a sentence."""
    return list(_Clauses(sentence).guards())


def breaks(sentence: str) -> list[int]:
    """Where the clauses of a sentence end."""
    return [match.start() + (match[0] in ").!?") for match in _BREAK.finditer(sentence)]


def label_length(sentence: str) -> int:
    """How many characters at the start of a sentence are a label, such as `Myth:`, that disowns the rest."""
    match = _LABEL.match(sentence)
    return match.end() if match else 0


def is_label(heading: str) -> bool:
    """Whether a heading is nothing but such a label."""
    return _LABEL.fullmatch(heading.rstrip(":.! ") + ":") is not None


def governs(lead_in: str) -> bool:
    """Whether a lead-in may change the meaning of what follows it."""
    kinds = {_KINDS.get(word) or _KINDS.get(word.removesuffix("s")) for word in WORD.findall(lead_in.lower())}
    return bool(kinds - {None, "bound", "record"}) or is_label(lead_in) or _CHINESE_NEGATION.search(lead_in) is not None


class _Clauses:
    def __init__(self, text: str) -> None:
        self.text = text
        self._breaks: list[int] = []
        self._strong: list[int] = []

    def guards(self) -> Iterator[Guard]:
        text, everything = self.text, (0, len(self.text))
        if label := label_length(text):
            yield Guard("lead-in", (0, label), (0, label), everything, everything)
        found = [match for match in WORD.finditer(text) if match[0].lower() in _KINDS]
        if found:
            self._breaks = [0, *breaks(text), len(text)]
            self._strong = [0, *(match.start() + 1 for match in _STRONG_BREAK.finditer(text)), len(text)]
        for match in found:
            word, (start, end) = match[0].lower(), match.span()
            if (match[0] in ("May", "No") and start > 1) or (word in ("non", "no") and text[end : end + 1] == "-"):
                continue
            if word == "instead" and text.startswith(",", end):
                continue
            opened = text.rfind("(", max(start - 200, 0), start)
            closed = text.find(")", opened) if opened > 0 else -1
            for guard in self._guards(_KINDS[word], word, start, end):
                aside = closed > start and guard.rule in ("hedge", "attribution", "negation") and start > opened + 1
                yield guard._replace(reaches=(opened, closed)) if aside and _KINDS[word] != "verdict" else guard
        if not text.isascii():
            yield from self._unspaced_negations()

    def _unspaced_negations(self) -> Iterator[Guard]:
        text = self.text
        if text.rstrip("。！").endswith(_JAPANESE_NEGATIONS):
            tail = (max(len(text) - 10, 0), len(text))
            yield Guard("negation", tail, tail, NOWHERE, (0, len(text)))
        for match in _CHINESE_NEGATION.finditer(text):
            phrase = (max(match.start() - 2, 0), min(match.end() + 1, len(text)))
            yield Guard("negation", match.span(), phrase, NOWHERE, (match.end(), len(text)))

    def _guards(self, kind: str, word: str, start: int, end: int) -> Iterator[Guard]:
        text, here = self.text, (start, end)
        opening, close = clause = _around(self._breaks, start, end)
        wide = _around(self._strong, start, end)
        comma = text.rfind(",", wide[0], start)
        if kind in ("condition", "circumstance", "only"):
            # A condition in a relative clause, or in the second of two contrasted statements, stays there.
            if aside := _RELATIVE_CLAUSE.match(text, max(comma, 0)):
                wide = aside.span()
            elif contrast := _CONTRAST.search(text, wide[0], start):
                wide = (contrast.start(), wide[1])
        following = _NEXT_WORDS.match(text, end)
        near = (end, min(following.end() if following else end, close))
        before, after = text[max(start - 12, 0) : start].lower(), text[end : end + 12].lower()
        ahead, rest = (opening, near[1]), (start, close)
        joined = _NEW_STATEMENT.search(text, end, close)
        statement = (end, joined.start() if joined else close)
        if kind in ("negation", "refusal"):
            idiom = after.startswith((" only", " just")) or before.endswith(" or ")
            surely = NOWHERE if idiom or (word == "instead" and not after.startswith(" of")) else statement
            reaches = self._onward(end, wide[1])
            if (start == 0 and word in _NEGATIVE_SUBJECTS) or after.startswith((" true", " the case")):
                surely = reaches = (end, wide[1])
            yield Guard("negation", here, ahead, surely, reaches)
            if (unproven := _UNPROVEN.match(text, end, wide[1])) and unproven.end() > close:
                claim = (unproven.end(), wide[1])
                yield Guard("negation", here, clause, claim, claim)
            excepts = word in ("not", "never") and before.endswith(("but ", ", ", ", and ", "though "))
            if excepts or word.startswith(("den", "disput")) or _CLAIM_NOUN.search(text, 0, min(start, 40)):
                yield Guard("negation", here, clause, NOWHERE, (0, start))
        elif kind == "verdict":
            claimed = _CLAIM_NOUN.search(text, 0, start)
            surely = (claimed.end(), start) if claimed else NOWHERE
            yield Guard("negation", here, (opening, end), surely, (0, len(text)))
        elif kind == "condition":
            if _ASKING_IF.search(text, max(start - 20, 0), end):
                yield Guard("hedge", here, ahead, statement, rest)
            elif word not in _IDIOMS or _IDIOMS[word].search(text, max(start - 3, 0), end + 6):
                firm = not before.endswith(("even ", "as ")) or word == "long"
                phrase = clause if word in ("long", "permitting") else rest
                yield Guard(
                    "condition", here, phrase, wide if firm and not after.startswith(" any,") else NOWHERE, wide
                )
        elif kind == "doubt":
            yield Guard("hedge", here, ahead, statement, self._onward(end, wide[1]))
        elif kind == "record":
            if superlative := _SUPERLATIVE.search(text, opening, start):
                yield Guard("bound", here, rest, (superlative.start(), start), superlative.span())
        elif kind == "circumstance":
            habitual = not _PAST.search(text, *wide)
            firm = habitual and word != "until" and not _NARRATIVE.search(text, *wide)
            yield Guard("condition", here, rest, wide if firm else NOWHERE, wide if habitual else rest)
        elif kind == "only":
            restricts = _RESTRICTS.match(text, end) and not before.endswith("not ")
            yield Guard("condition", here, rest, wide if restricts else NOWHERE, wide if restricts else rest)
        elif word in ("almost", "nearly") and (amount := _NUMBER.match(text, end)):
            yield Guard("bound", here, here, amount.span(), amount.span())
        elif kind in ("hedge", "intent"):
            surely = statement if word in _MODALS else near if kind == "hedge" or after.startswith(" to ") else NOWHERE
            yield Guard("hedge", here, ahead, surely, self._onward(end, wide[1]))
        elif kind == "qualifier":
            yield Guard("hedge", here, (start, near[1]), statement if after[:5] == " that" else near, (end, close))
        elif kind == "bound":
            yield from self._bound(word, start, end)
        else:
            yield self._attribution(kind, word, here, clause)

    def _onward(self, start: int, furthest: int) -> Range:
        """What a verb's modifier may reach: up to a comma, or past it if a list or a that-clause goes on."""
        comma = self.text.find(",", start, furthest)
        goes_on = (
            comma <= start + 1 or " that " in self.text[start:comma] or _CARRIES_ON.search(self.text, comma, furthest)
        )
        return start, furthest if goes_on else comma

    def _bound(self, word: str, start: int, end: int) -> Iterator[Guard]:
        if word in ("much", "many"):
            if start < 3 or self.text[start - 3 : end + 3].lower() != f"as {word} as":
                return
            start, end = start - 3, end + 3
        elif word == "up":
            if not self.text.startswith(" to", end):
                return
            end += 3
        elif word in ("than", "least", "most"):
            if not (opening := _BOUND_OPENING.search(self.text, max(start - 12, 0), end)):
                return
            start = opening.start()
        if amount := _NUMBER.match(self.text, end):
            yield Guard("bound", (start, end), (start, end), amount.span(), amount.span())
            if group := _AGE_GROUP.search(self.text, max(start - 12, 0), end):
                yield Guard("bound", (start, end), (start, amount.end()), group.span(1), group.span(1))

    def _attribution(self, kind: str, word: str, here: Range, clause: Range) -> Guard:
        text, (start, end) = self.text, here
        if word in _NEEDS_THAT and not text.startswith(" that ", end):
            return Guard("attribution", here, here, NOWHERE, (end, clause[1]))
        speaker = _SPEAKER_AFTER.search(text, max(clause[0] - 1, 0), start)
        last = min(clause[1], end + 30) if speaker or word == "according" else end
        party = _PARTY.search(text, max(clause[0], start - 40), last)
        if party and party.start() > start - 12:
            here = (min(party.start(), start), max(party.end(), end))
        complement = _COMPLEMENT.match(text, end, clause[1])
        if (speaker and not complement) or (word == "according" and start > 2):
            inverted = not speaker or speaker.end() == start or word in ("told", "tells")
            phrase = (clause[0] if speaker else start, clause[1] if inverted or clause[1] - end < 3 else end)
            return Guard(
                "attribution", here, phrase, (0, phrase[0]) if kind == "claim" or party else NOWHERE, (0, len(text))
            )
        firm = party or (kind == "claim" and (complement or word.endswith(("ed", "es")) or word.startswith("accus")))
        phrase = clause if word == "according" else (clause[0], end)
        return Guard(
            "attribution",
            here,
            phrase,
            (end, len(text) if word == "according" else clause[1]) if firm else NOWHERE,
            (end, len(text)),
        )


def _around(positions: list[int], start: int, end: int) -> Range:
    return positions[bisect_right(positions, start) - 1], positions[bisect_left(positions, end)]
