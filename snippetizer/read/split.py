"""Where the sentences of one block end."""

import re
from collections.abc import Iterator

from sentencex import get_sentence_boundaries

from ..language import ends_in_quotation
from ..traced import Range
from .blocks import FOOTNOTE, INLINE_CODE

_TOKENISED_END = re.compile(
    r" [.!?](?:\)| [.!?’”)]| ['\"](?= ['\"]|$))*+(?= |$)|\.(?:(?<=\d\.)|(?<=[a-z]{7}\.))(?= [a-z])"
)
_PLAIN_END = re.compile(
    r"\.(?:(?<= [a-z]{3}\.) (?=[A-Z][a-z])"
    r"|(?:\"|(?<= [A-Za-uw-z]\.)) (?=(?:He|She|It|The|They|This|In|No|Because|If|When) ))"
)
_STOPS = str.maketrans(".!?\"'()[]", "_________")
_NAME_WITH_MARK = re.compile(r"[^\s.!?:\"“] (?:[A-Z]\w*)[!?]$|^(?:Yahoo|Jeopardy|Wham|Yum)!$")
_ABBREVIATION = re.compile(
    r"\b(?:approx|Capt|Col|Cpl|Det|Dr|[Ee]qs?|[Ff]igs?|Ft|Gen|Gov|Lt|Maj|Mr|Mrs|Ms|Mt|Pfc|Prof|[Rr]efs?|Reps?|Rev|Sens?|"
    r"viz|Sgt|Spc|Supt|e\.g|i\.e|vs?)\.$"
)
_INITIALS = re.compile(r"(?:\b[A-Z]|\b[ap]\.m|\b(?:Co|Corp|Inc|Jr|Ltd|No|Sr|St|etc))\.$")
_OPENER = re.compile(
    r"[\"“‘(]|(?:A|After|All|An|And|As|At|But|Do|For|He|Her|His|How|However|I|If|In|It|Its|No|On|Our|She|So|Some|That|"
    r"The|Their|Then|There|These|They|This|Those|To|We|What|When|While|You)\b"
)
_LOWER_START = re.compile(r"[a-z]+\b(?![.(_])|[,;)]")


def split(text: str) -> list[Range]:
    """The sentences of a text with no line breaks, without the space round them."""
    if "`" in text:
        text = INLINE_CODE.sub(lambda code: code[0].translate(_STOPS), text)
    if " . " in text.replace(". . .", "") + " " or text.endswith(" ."):
        ends = [match.end() for match in _TOKENISED_END.finditer(text)]
    else:
        ends = [boundary["end_index"] for boundary in get_sentence_boundaries("en", text)]
        cased = not text.islower()
        if text.count(". ") + text.count('." ') >= len(ends):
            ends = sorted({*ends, *_missed_ends(text)})
        ends = [end for end in ends if not _is_false_end(text[max(end - 40, 0) : end], text[end : end + 20], cased)]
        if ".[" in text:
            ends = sorted({*ends, *_footnoted_ends(text)})
    sentences, start = [], 0
    for end in (*ends, len(text)):
        piece = text[start:end]
        if stripped := piece.strip():
            first = end - len(piece.lstrip())
            sentences.append((first, first + len(stripped)))
        start = end
    return sentences


def _missed_ends(text: str) -> Iterator[int]:
    """Ends that the library passes over, because the last word, such as `art`, can also be an abbreviation."""
    for match in _PLAIN_END.finditer(text):
        before = text[: match.end()]
        if not ends_in_quotation(before) and before.count("(") <= before.count(")"):
            yield match.end()


def _footnoted_ends(text: str) -> Iterator[int]:
    """Ends where a footnote follows the stop. The library knows only numbered ones."""
    for note in FOOTNOTE.finditer(text):
        before, after = text[max(note.start() - 40, 0) : note.start()], text[note.end() : note.end() + 20]
        if (
            before.endswith(".")
            and after[:1] == " "
            and after[1:2].isupper()
            and not _is_false_end(before, after, True)
        ):
            yield note.end()


def _is_false_end(before: str, after: str, cased: bool) -> bool:
    if before[-1:] in tuple(".!?") and after[:1].isascii() and after[:1].strip():
        # With no space, it is a name such as `subprocess.Popen`, unless a word follows that often opens a sentence.
        return not (after[0].isupper() and _OPENER.match(after))
    before, after = before.rstrip(), after.lstrip()
    if not after or _OPENER.match(after):
        return bool(after) and before.endswith(("e.g.", "i.e."))
    if before.endswith("."):
        if _ABBREVIATION.search(before[-8:]) or _INITIALS.search(before[-6:]):
            return True
        if before[-2:-1].isalnum():
            return False
    return bool(_NAME_WITH_MARK.search(before) or (cased and _LOWER_START.match(after)))
