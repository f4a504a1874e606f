"""Lets a sentence stand alone: drops a leading connective, and names the person that it opens with.

A wrong name is the worst fault that a snippet can have, so any doubt leaves the sentence as it is.
"""

import re

from .language import COMMON, word_set
from .read import INLINE_CODE, Kind, Page, Sentence
from .traced import Edit, Range

_CONNECTIVE = re.compile(
    r"(?:(?:But|And|Or|Yet)(?! (?:else|for|another|again|not|also|so|then|yet)\b),?"
    r"|(?:Accordingly|Additionally|Also|Alternatively|And yet|As a result|Besides|By contrast|Consequently|Conversely"
    r"|Finally|For example|For instance|Further|Furthermore|Hence|However|In addition|In contrast|In other words"
    r"|In particular|Indeed|Lastly|Likewise|Meanwhile|(?:More )?specifically|Moreover|Nevertheless|Nonetheless"
    r"|On the other hand|Plus|Similarly|So|Still|That is|Therefore|Thus) ?,) (?=\S+ \S+ \S)",
    re.I,
)
_PRONOUN = re.compile(r"(He|She|His|Her) (?=[a-z])")
_SURNAME = re.compile(r"[A-Z][a-z]+(?:[A-Z][a-z]+)?(?=(?:['’]s|,)? [a-z])")
_NAME = re.compile(r"[A-Z][\w'’.-]*+(?: [A-Z][\w'’.-]*+)*+")
_GIVEN_NAME = re.compile(r"[A-Z][a-z]{2,}")
_MALE, _FEMALE = word_set("Mr Sir Lord King Prince Father"), word_set("Mrs Ms Miss Dame Lady Queen Princess Sister")
_TITLES = (
    _MALE
    | _FEMALE
    | word_set(
        """Ambassador Attorney CEO Capt Captain Chairman Chancellor Chief Coach Col Commissioner Detective Director Dr
        Gen Gov Governor Judge Lt Mayor Minister Officer President Prof Professor Rep Rev Secretary Sen Senator Sgt
        Sheriff Spokesman Spokeswoman"""
    )
)
_NOT_GIVEN = _TITLES | word_set(
    """Air Cape Central East Eastern Fort General Great Hurricane Lake Los Mount National New North Northern Old Port
    Real Royal Saint San Santa South Southern Storm Team United West Western"""
)
# Surnames that, standing alone, more often mean a place or a firm.
_NOT_PEOPLE = word_set(
    """Austin Charlotte City Cleveland Columbus Dallas Dell Denver Disney Ferguson Ford Georgia Houston Israel Jordan
    Lincoln London Madison Orlando Paris Sydney United Victoria Virginia Washington"""
)
# Any noun or name may be a person, unless it says where, when, or what the subject is.
_NOT_SOMEONE_ELSE = re.compile(
    r"\b(?:in|into|on|during|since|is|was|became|as) (?:an?|the|his|her|this)\b"
    r"|\b(?:in|at|from) (?:the )?[A-Z]\w+(?:,? [A-Z]\w+)*|\b[A-Z][a-z]+day\b"
)
_SOMEONE_ELSE = re.compile(
    r"\b(?:an?|the|his|her|their|its|this|that|one|another|him|who|whom|whose|I|you|we|someone|somebody|[A-Z]\w*)\b"
    r"|[\"“”]|\w['’]s\b"
)
_SPEECH = r"(?:said|says|told|wrote|added|noted|explained)\b"
_SPEECH_VERB = re.compile(rf"\b{_SPEECH}|\baccording to\b")
_QUOTATION = re.compile(r'["“][^"“”]*+["”]')
_SPEAKS_AGAIN = re.compile(rf"(?:He|She) (?:also )?{_SPEECH}")
_SPEAKER = re.compile(rf"(?:^|[,\"”] )({_NAME.pattern}) {_SPEECH}")
_RELATIVE = re.compile(r"\b(?:wife|husband|widow|brother|sister|father|mother|son|daughter|cousin|family|twin)s?\b")
_PART_OF_MORE = re.compile(r"\w|-|,? (?:[A-Z]|&)")
_AGE = re.compile(r", \d\d,")
_SPEAKS = re.compile(f" {_SPEECH}")
_VERB_FOLLOWS = re.compile(r"(?:, \d\d,)? (?!and |of |or )[a-z]")
_AS_A_THING = re.compile(r"\b(?:it|its|they|their)\b")
_LEANING = re.compile(
    r"\([^()]*+\)$"
    r"|(?:[\w']++,? ){0,3}(?:it(?! (?:is|was|has been|can be|may be) (?:\w+ ){1,3}(?:that|to)\b| appears| seems)"
    r"|th(?:is|ese)(?! (?:paper|report|note|study|article|guide|page|document|policy|week|month|year)\b)) "
    r"|(?:(?:[\w']++ ){0,2}[\w']++, |but |and )?"
    r"(?:(?:he|she|they|that|here)(?:['’]\w+)?|such|its|his|her|their|another|one example"
    r"|the (?:latter|former|above|same|other|(?:firm|company|group|club|man|woman|pair)(?! who| that)"
    r"|(?:method|theory|problem|approach|technique|analysis|result)s?(?! of| for))) ",
    re.I,
)
# A purpose or a means with no main clause: `To book a cabin:`.
_CAPTION = re.compile(r"(?:to \w+|using|as well as) (?:(?!\b(?:is|are|can|will|you|use|run)\b)[^,])*+$", re.I)
# The halves of a sentence that an example interrupts: `The following code...`, `Will print the fare.`
_CONTINUATION = re.compile(
    r"(?:Will|Which) (?:now |then )?(?:print|send|give|produce|output|allow|return|show|result)"
    r"|(?:For example, t|T)he following \w+(?:\.\.\.|…|:)$"
)
_FURTHEST = 20_000  # characters


def leans(sentence: str) -> bool:
    """Whether a sentence opens with something that only an earlier one explains."""
    return _LEANING.match(sentence) is not None


def is_fragment(sentence: str) -> bool:
    """Whether it is plainly no statement: a few words with no stop, or the words round an example."""
    if sentence[-1] not in '.!:"”' and sentence.isascii() and INLINE_CODE.sub("", sentence).count(" ") < 4:
        return True
    if _CONTINUATION.match(sentence) and not sentence.endswith("?"):
        return True
    connective = _CONNECTIVE.match(sentence)
    start = connective.end() if connective else 0
    return (sentence.endswith((":", "...", "…")) or start > 0) and _CAPTION.match(sentence, start) is not None


def openings(page: Page, sentence: Sentence) -> list[list[Edit]]:
    """The ways to show a sentence, as parts of its page, best first."""
    text, end = page.text, sentence.end
    connective = _CONNECTIVE.match(text, sentence.content, end)
    start = connective.end() if connective else sentence.content
    shown = text[start:end]
    word = shown.partition(" ")[0].rstrip(",").replace("-", "").replace("'", "")
    if text[sentence.content].isupper() and word.islower() and word.isalpha() and word.isascii():
        shown = shown[0].upper() + shown[1:]
    plain = [(start, end, shown)]
    if (pronoun := _PRONOUN.match(shown)) and (name := _antecedent(page, sentence, shown)):
        rest = start + pronoun.end()
        joint = "'s " if pronoun[1] in ("His", "Her") else " "
        return [[page.visible.part(*name), (start, rest, joint), page.visible.part(rest, end)], plain]
    surname = _SURNAME.match(text, start, end)
    if surname and not _AS_A_THING.search(shown) and (name := _full_name(page, surname[0], start)):
        return [[page.visible.part(name[0], name[1] - len(surname[0])), *plain], plain]
    return [plain]


def _antecedent(page: Page, sentence: Sentence, shown: str) -> Range | None:
    """The name behind a leading pronoun, from the sentence before."""
    previous = next(page.before(sentence.start), None)
    if not previous or previous.kind is not Kind.PROSE:
        return None
    earlier = page.words(previous)
    quoted = _only_speaker(earlier) if _SPEAKS_AGAIN.match(shown) else None
    name = quoted or _only_person(earlier)
    words = name.replace(".", "").split() if name else [""]
    if (_FEMALE if shown.startswith(("He ", "His ")) else _MALE).intersection(words) or words[-1] in shown:
        return None
    if not name or name not in earlier or not words[-1].isalpha():
        return None
    end = previous.content + earlier.rfind(name) + len(name)
    is_quoted = quoted and _QUOTATION.search(earlier) and words[-1] not in _NOT_PEOPLE and not name.isupper()
    return _full_name(page, words[-1], end) or ((end - len(name), end) if is_quoted and name[-1] != "s" else None)


def _only_person(sentence: str) -> str | None:
    """The name that is a sentence's subject, if nothing else in it could be a person."""
    subject = _NAME.match(sentence)
    if not subject or not _VERB_FOLLOWS.match(sentence, subject.end()):
        return None
    return None if _SOMEONE_ELSE.search(_NOT_SOMEONE_ELSE.sub("", sentence[subject.end() :])) else subject[0]


def _only_speaker(sentence: str) -> str | None:
    """The name of who speaks a sentence, if nothing else outside its quotation marks could be a person."""
    outside = _QUOTATION.sub('" ', sentence).replace("  ", " ")
    speaker = _SPEAKER.search(outside)
    if not speaker or len(_SPEECH_VERB.findall(outside)) > 1:
        return None
    rest = _NOT_SOMEONE_ELSE.sub("", outside[: speaker.start(1)] + outside[speaker.end() :]).replace('"', "")
    return None if _SOMEONE_ELSE.search(rest) else speaker[1]


def _full_name(page: Page, surname: str, before: int) -> Range | None:
    """The one person whom a surname can mean: named in full where it first appears, and in no other way."""
    text = page.text[:_FURTHEST]
    first = text.find(surname)
    if not 0 < first < before <= _FURTHEST or surname in _NOT_PEOPLE or surname.lower() in COMMON:
        return None
    given = _word_before(text, first)
    if not _GIVEN_NAME.fullmatch(given) or given in _NOT_GIVEN or given.lower() in COMMON:
        return None
    start, end = first - len(given) - 1, first + len(surname)
    title = _word_before(text, start)
    titled = title.rstrip(".") in _TITLES
    if (_is_name_part(title) and not titled) or _RELATIVE.search(text, max(start - 60, 0), before):
        return None
    is_person = titled or _AGE.match(text, end) is not None
    position = first
    while position >= 0:
        previous, following = _word_before(text, position), position + len(surname)
        if _PART_OF_MORE.match(text, following) or previous.lower() in ("the", "in", "mr.", "mrs.", "ms."):
            return None
        if _is_name_part(previous) and previous != given and previous.lower() not in COMMON:
            return None
        is_person = is_person or (previous != given and _SPEAKS.match(text, following) is not None)
        position = text.find(surname, following)
    return (start, end) if is_person else None


def _word_before(text: str, position: int) -> str:
    """The word that a single space parts from a position."""
    before = text[max(position - 30, 0) : position]
    return before[:-1].rpartition("\n")[2].rpartition(" ")[2] if before.endswith(" ") else ""


def _is_name_part(word: str) -> bool:
    return word[:1].isupper() and (word[-1].isalpha() or len(word) == 2)
