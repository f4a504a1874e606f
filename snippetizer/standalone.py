"""Lets a sentence stand alone: drops a leading connective, and names the person that it opens with.

A wrong name is the worst fault that a snippet can have, so any doubt leaves the sentence as it is.
"""

import re

from .language import COMMON, word_set
from .read import Kind, Page, Sentence
from .traced import Edit, Range

_CONNECTIVE = re.compile(
    r"(?:(?:But|And|Yet)(?! (?:for|another|again|not|also|so|then|yet)\b),?"
    r"|(?:Additionally|Also|And yet|Besides|Furthermore|However|In addition|Indeed|Likewise|Meanwhile|Moreover"
    r"|Nevertheless|Nonetheless|Plus|Similarly|So|Still) ?,) (?=\S+ \S+ \S)",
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
        """Ambassador Attorney CEO Capt Captain Chairman Chancellor Chief Coach Col Commissioner Detective Director Dr Gen
    Gov Governor Judge Lt Mayor Minister Officer President Prof Professor Rep Rev Secretary Sen Senator Sgt Sheriff
    Spokesman Spokeswoman"""
    )
)
_NOT_GIVEN = _TITLES | word_set(
    """Air Cape Central East Eastern Fort General Great Hurricane Lake Los Mount National New North Northern Old Port
    Real Royal Saint San Santa South Southern Storm Team United West Western"""
)
_DATES = word_set(
    """Monday Tuesday Wednesday Thursday Friday Saturday Sunday January February March July September October November
    December"""
)
_SOMEONE_ELSE = re.compile(
    r"\b(?:him|her|who|whom|whose|I|you|we|someone|another|child|boy|girl|baby|son|wife|husband|aunt|uncle|cousin|niece"
    r"|nephew|friend|colleague|captain|chief|judge|coach|boss|king|queen|prince|pope|nurse|guard|pilot|suspect|victim"
    r"|witness|person|official|rival|teen|star|host|chef|aide|head|\w*(?:man|mate)|(?:an?|the|his|their) (?:[\w-]+ )?\w+(?:er|or|ist|ian|ant|ent|ee|ess|ive))\b"  # noqa: E501
)
_SPEAKS = r"(?:said|says|told|wrote|added)\b"
_AS_A_THING = re.compile(r"\b(?:it|its|they|their)\b")
_FURTHEST = 20_000  # characters


def opening(page: Page, sentence: Sentence) -> list[list[Edit]]:
    """The ways to show a sentence, as parts of its page, best first."""
    start, end, text = sentence.content, sentence.end, page.text
    if connective := _CONNECTIVE.match(text, start, end):
        capitalised, start = text[start].isupper(), connective.end()
        word = text[start:end].partition(" ")[0].rstrip(",")
        if capitalised and word.islower() and word.replace("-", "").replace("'", "").isalpha():
            first = (start, start + 1, text[start].upper())
            plain = [first, page.visible.part(start + 1, end)]
        else:
            plain = [page.visible.part(start, end)]
    else:
        plain = [page.visible.part(start, end)]
    shown = "".join(part[2] for part in plain)
    if (pronoun := _PRONOUN.match(shown)) and (name := _antecedent(page, sentence, pronoun[1])):
        joint = (start, start + pronoun.end(), "'s " if pronoun[1] in ("His", "Her") else " ")
        return [[page.visible.part(*name), joint, page.visible.part(joint[1], end)], plain]
    surname = _SURNAME.match(text, start, end)
    if surname and not _AS_A_THING.search(shown) and (name := _full_name(page, surname[0], start)):
        return [[page.visible.part(name[0], name[1] - len(surname[0])), *plain], plain]
    return [plain]


def _antecedent(page: Page, sentence: Sentence, pronoun: str) -> Range | None:
    """The name behind a pronoun: the subject of the sentence before, when that mentions no one else."""
    previous = next(page.before(sentence.start), None)
    if not previous or previous.kind is not Kind.PROSE:
        return None
    subject = _NAME.match(page.text, previous.content, previous.end)
    if not subject or not re.match(
        r"(?:, \d\d,)? (?!and |of |or )[a-z]", page.text[subject.end() : subject.end() + 12]
    ):
        return None
    rest = page.text[subject.end() : previous.end]
    others = [name for name in _NAME.finditer(rest) if name[0].rstrip(".") not in _DATES]
    places = all(rest.endswith((" in ", " at "), 0, name.start()) and "'" not in name[0] for name in others)
    if not places or _SOMEONE_ELSE.search(rest) or (re.search(r"[\"“”]|\b(?:he|she)\b", rest) and '"' in rest):
        return None
    words = [word.rstrip(".") for word in subject[0].split()]
    if (_FEMALE if pronoun in ("He", "His") else _MALE).intersection(words) or subject[0].endswith(("'s", "’s")):
        return None
    if subject[0].split()[-1] in page.words(sentence):
        return None
    return _full_name(page, words[-1], subject.end())


def _full_name(page: Page, surname: str, before: int) -> Range | None:
    """The one person whom a surname can mean: named in full where it first appears, and in no other way."""
    text = page.text[:_FURTHEST]
    first = text.find(surname)
    if surname.lower() in COMMON or not 0 < first < before <= _FURTHEST or f"{surname}s" in text:
        return None
    given = text[max(first - 30, 0) : first].rsplit(None, 1)[-1:] or [""]
    if not _GIVEN_NAME.fullmatch(given[0]) or given[0] in _NOT_GIVEN or given[0].lower() in COMMON:
        return None
    start, end = first - len(given[0]) - 1, first + len(surname)
    title = (text[max(start - 30, 0) : start].rpartition("\n")[2].split() or [""])[-1]
    titled = title.rstrip(".") in _TITLES
    if text[first - 1] != " " or (title[:1].isupper() and title[-1] not in ",." and not titled):
        return None
    is_person = titled or re.match(r", \d\d,", text[end : end + 5]) is not None
    position = first
    while position >= 0:
        previous = (text[max(position - 30, 0) : position].rpartition("\n")[2].split() or [""])[-1]
        following = text[position + len(surname) : position + len(surname) + 12]
        if re.match(r"\w|-|,? (?:[A-Z]|&|famil|brothers|sisters)", following) or previous.lower() == "the":
            return None
        if previous[:1].isupper() and previous[-1].isalpha() and previous not in (given[0], "But", "And"):
            return None
        if previous.rstrip(".") in _MALE | _FEMALE:
            return None
        is_person = is_person or re.match(f" {_SPEAKS}", following) is not None
        position = text.find(surname, position + 1)
    return (start, end) if is_person else None
