"""A selected sentence made fit to show: cleaned, standing alone, and with whatever governs it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from .document import Span
from .meaning import governs, is_label, label_length
from .read import FOOTNOTE, INLINE_CODE, Kind, Page, Sentence
from .standalone import openings
from .traced import Edit, Range, Traced, merged

_UNTIDY = re.compile(r"[\s\x00-\x1f\x7f-\x9f\xad\u200b\u2060]+")
_CORRECTION = re.compile(
    r"(?i:\W{0,3}(?:the )?(?:facts?|truth|true|reality|right|correct|good|do|instead|verdict|answer) ?(?:[-:.–—]|$))"
    r"|(?:In (?:fact|reality|truth)|Actually|But|However)\b"
)
_FORBIDDING = re.compile(r"\b(?:not|never|avoid|prohibited|forbidden|banned|myths?|exclu\w+)\b|n['’]t", re.I)
_REFUTATION = re.compile(
    r"(?:(?:But|However,|Sadly,|Unfortunately,) )?(?:(?:[Tt]h(?:at|is|ese|ose)|[Ii]t)(?: \w+)?"
    r"(?:['’]s| is| was| are| were| turned out to be)(?: \w+ly)? "
    r"(?:not (?:true|so|the case|correct)|false|untrue|wrong|a (?:myth|lie|hoax))"
    r"|(?:Wrong|False|Not true|Not so)[.!])"
)
_ANNOUNCES = r"(?::|\.\.\.|…)"
_COLONS = (":", "：", "...", "…")
_UNFINISHED = re.compile(
    r"\b(?:following\b.*|follows|below|this|these|so|are|is|be|includes?|including|with|of|to|as|by|not|use|run|do|can"
    rf"|must|should|example|define|either|if|when|that|said|says|wrote){_ANNOUNCES}$"
)
# The end of a sentence that is whole without the example that it points to.
_POINTER = re.compile(
    rf"(?:, (?:like (?:so|this)|as follows|as (?:shown )?below|for (?:example|instance)|e\.g\.))?{_ANNOUNCES}$"
)
_FURTHEST_LEAD_IN = 200  # sentences
_LONGEST_LIST = 20  # sentences
_LONGEST_REWRITE = 700  # characters


@dataclass(frozen=True, slots=True)
class Passage:
    """What a snippet is made from.

    Attributes:
        value: Which of the document's values it is from.
        governing: The ranges, before or after the sentence, that no part of it may be shown without.
        code: The ranges that were marked as code.
        clipped: Whether its sentence goes on before it, and after it.
        is_prose: Whether it is one ordinary sentence, which is all that the model can rewrite.
    """

    traced: Traced
    value: int
    governing: tuple[Range, ...]
    code: tuple[Range, ...]
    clipped: tuple[bool, bool]
    is_prose: bool

    @property
    def text(self) -> str:
        return self.traced.text

    def fits(self, limit: int) -> bool:
        """Whether it can be shown whole."""
        return len(self.text) <= limit and not any(self.clipped)

    def evidence(self, ranges: list[Range]) -> tuple[Span, ...]:
        """Where some of its ranges lie in the stored value."""
        origins = [origin for kept in ranges for origin in self.traced.origins(*kept)]
        return tuple(Span(self.value, *origin) for origin in merged(origins, gap=1))


def make_passage(page: Page, value: int, sentence: Sentence, heading: Sentence | None, limit: int) -> Passage:
    """The passage for a sentence. Its `heading`, and other things that only help, are added if they fit."""
    needed, introduction = _lead_ins(page, sentence)
    lead = [part for line in needed for part in _leading(page, line)]
    refutation = _refutation(page, sentence)
    as_stored = [[page.visible.part(sentence.content, sentence.end)]]
    bodies = as_stored if lead or sentence.kind is not Kind.PROSE else openings(page, sentence)

    def length(parts: list[Edit]) -> int:
        return len(_tidy(page.visible.join(parts))[0].text)

    def passage(before: list[Edit], body: list[Edit], after: list[Edit]) -> Passage:
        traced, code = _tidy(page.visible.join([*before, *lead, *body, *after, *refutation]))
        end = len(traced.text)
        governing = [(0, length(before + lead) - 1)] if lead else []
        governing += [(end - length(refutation) + 1, end)] if refutation else []
        prose = sentence.kind not in (Kind.CODE, Kind.ROW) and not (governing or any(sentence.clipped))
        return Passage(traced, value, tuple(governing), code, sentence.clipped, prose and end <= _LONGEST_REWRITE)

    above = introduction or heading
    before = _leading(page, above) if above and above not in needed else []
    if after := _example(page, sentence):
        for made in (passage(before, bodies[0], after), passage([], bodies[0], after)):
            if made.fits(limit):
                return made
        if is_unfinished(page.words(sentence)):
            return replace(made, is_prose=False)
    if _announces(page, sentence):
        bodies = [_ended(body) for body in bodies]
    if before and (made := passage(before, bodies[0], [])).fits(limit):
        return made
    alone = [passage([], body, []) for body in bodies]
    return next((made for made in alone if made.fits(limit)), alone[0])


def is_unfinished(sentence: str) -> bool:
    """Whether a sentence says nothing without the list or example that it announces."""
    pointer = _POINTER.search(sentence[-40:]) if sentence.endswith(_COLONS) else None
    return pointer is not None and pointer[0][0] != "," and _UNFINISHED.search(sentence[-40:]) is not None


def _announces(page: Page, sentence: Sentence) -> bool:
    """Whether a sentence ends with a colon, or with dots that lead to a list or code and so do not trail off."""
    words = page.words(sentence)
    if sentence.kind in (Kind.CODE, Kind.ASIDE) or not words.endswith(_COLONS):
        return False
    following = page.at(sentence.end)
    return words.endswith(":") or (following is not None and following.kind in (Kind.ITEM, Kind.CODE))


def _ended(parts: list[Edit]) -> list[Edit]:
    """A sentence with a full stop in the place of a colon that now announces nothing."""
    start, end, text = parts[-1]
    pointer = _POINTER.search(text, max(len(text) - 40, 0))
    if not pointer or text.count(" ", 0, pointer.start()) < 3 or is_unfinished(text):
        return parts
    stop = end - len(pointer[0])
    return [*parts[:-1], (start, stop, text[: pointer.start()]), (stop, end, ".")]


def _tidy(text: Traced) -> tuple[Traced, tuple[Range, ...]]:
    """The text with single spaces and no invisible characters or backticks, and the ranges of its code."""
    if not text.text.isprintable() or "  " in text.text:
        text = text.edit(_spaces(text.text))
    if "[" in text.text:
        text = text.sub(FOOTNOTE, "")
    if "`" not in text.text:
        return text, ()
    spans = [match.span() for match in INLINE_CODE.finditer(text.text)]
    code = tuple((start - 2 * number, end - 2 * number - 2) for number, (start, end) in enumerate(spans))
    return text.edit((at, at + 1, "") for start, end in spans for at in (start, end - 1)), code


def _spaces(text: str) -> Iterator[Edit]:
    for match in _UNTIDY.finditer(text):
        between_words = match.start() > 0 and match.end() < len(text) and match[0].strip("\xad\u200b\u2060")
        if match[0] != " ":
            yield *match.span(), " " if between_words else ""


def _leading(page: Page, line: Sentence) -> list[Edit]:
    """A heading or lead-in, ready to stand before a sentence."""
    end = line.content + len(page.words(line).removesuffix("...").removesuffix("…"))
    joint = " " if page.text[end - 1] in ".:?!。：" else ": "
    return [page.visible.part(line.content, end), (end, end, joint)]


def _lead_ins(page: Page, sentence: Sentence) -> tuple[list[Sentence], Sentence | None]:
    """The lead-ins that govern a sentence, outermost first, or else the one that merely introduces it."""
    found = _introductions(page, sentence)
    heading = page.heading(sentence)
    listed = sentence.kind in (Kind.ITEM, Kind.ROW)
    needed = [line for line in found if governs(page.words(line))]
    if label := _label(page, sentence):
        needed.append(label)
    elif heading and heading not in found and sentence.kind is not Kind.HEADING:
        disowned = is_label(page.words(heading)) and not _is_corrected(page, heading, sentence)
        if disowned or (listed and _FORBIDDING.search(page.words(heading))):
            needed.insert(0, heading)
    announced = found and not needed and _announces(page, found[-1])
    # An item's later sentence, or one line of a longer example, is not what the introduction describes.
    opens_item = listed and sentence.start <= sentence.block + sentence.depth
    introduces = announced and (opens_item or (sentence.kind is Kind.CODE and _example(page, found[-1])))
    return needed, found[-1] if introduces else None


def _is_corrected(page: Page, label: Sentence, sentence: Sentence) -> bool:
    """Whether something like `Fact:` comes between a label and a sentence, or opens the sentence."""
    between = takewhile(lambda line: line.start <= sentence.start, islice(page.after(label.end), _FURTHEST_LEAD_IN))
    return any(_CORRECTION.match(page.words(line)) or label_length(page.words(line)) for line in between)


def _introductions(page: Page, sentence: Sentence) -> list[Sentence]:
    """The lines that introduce a sentence's list, table or block, outermost first."""
    above = page.text[max(sentence.block - 3, 0) : sentence.block]
    if (
        sentence.kind is Kind.PROSE
        and above in (".\n\n", '"\n\n')
        and not page.text.endswith("..", 0, sentence.block - 2)
    ):
        return []
    found: list[Sentence] = []
    depth, block, header = sentence.depth, sentence.block, None
    for line in islice(page.before(sentence.block), _FURTHEST_LEAD_IN):
        if line.block == block:
            continue
        block, words = line.block, page.words(line)
        if line.kind is Kind.ITEM and sentence.kind is Kind.ITEM:
            if line.depth < depth:
                depth = line.depth
                found.append(line)
        elif line.kind is sentence.kind and line.kind in (Kind.ROW, Kind.CODE):
            header = line if line.kind is Kind.ROW else None
        elif words.endswith(_COLONS) or (depth and (words[-1].isalpha() or "following" in words)):
            found.append(line)
            break
        elif sentence.kind is not Kind.PROSE or not _is_unmarked_item(page, line):
            break
    return [*reversed(found), *([header] if header else [])]


def _is_unmarked_item(page: Page, line: Sentence) -> bool:
    """Whether a line may be one of a list without bullets: it is short, alone, and right above the next."""
    alone = line.start == line.block and page.text[line.end : line.end + 2] != "\n\n"
    return line.kind is Kind.PROSE and alone and line.end - line.start < 100


def _label(page: Page, sentence: Sentence) -> Sentence | None:
    """The label, such as `Myth:`, that opens an earlier sentence of the block, if it still holds."""
    if sentence.start - sentence.block < 5:
        return None
    for earlier in takewhile(lambda line: line.block == sentence.block, islice(page.before(sentence.start), 4)):
        words = page.words(earlier)
        if length := len(words) if is_label(words) and "myth" in words.lower() else label_length(words):
            label = earlier._replace(end=earlier.content + len(words[:length].rstrip(" -–—")))
            return None if _is_corrected(page, earlier, sentence) else label
    return None


def _refutation(page: Page, sentence: Sentence) -> list[Edit]:
    """The next sentence, if it says that this one is not true."""
    start = sentence.end + len(gap := page.text[sentence.end : sentence.end + 4]) - len(gap.lstrip())
    following = page.at(start) if _REFUTATION.match(page.text, start) else None
    return [(sentence.end, sentence.end, " "), page.visible.part(following.start, following.end)] if following else []


def _example(page: Page, sentence: Sentence) -> list[Edit]:
    """The whole of the short list, or the one line of code, that a sentence announces."""
    names_a_list = sentence.kind is Kind.ITEM and page.text[sentence.end - 1].isalnum()
    if not names_a_list and not _announces(page, sentence):
        return []
    lines: list[Sentence] = []
    for line in islice(page.after(sentence.end), _LONGEST_LIST + 1):
        if line.kind not in (Kind.ITEM, Kind.CODE) or (
            lines and (line.kind, line.depth) != (lines[0].kind, lines[0].depth)
        ):
            break
        lines.append(line)
    if not lines or len(lines) > (1 if lines[0].kind is Kind.CODE else _LONGEST_LIST):
        return []
    if 0 < lines[0].depth <= sentence.depth or _announces(page, lines[-1]):
        return []
    parts: list[Edit] = []
    for line in lines:
        joint = "; " if parts and parts[-1][2][-1] not in ".,;!?" else ": " if names_a_list and not parts else " "
        parts += [(line.start, line.start, joint), page.visible.part(line.start, line.end)]
    return parts
