"""A selected sentence made fit to show: cleaned, standing alone, and with whatever governs it."""

import re
from dataclasses import dataclass
from itertools import islice

from .document import Span
from .meaning import governs, label_length
from .read import Kind, Page, Sentence
from .standalone import opening
from .traced import Edit, Range, Traced, merged

_UNTIDY = re.compile(r"(?P<unseen>[\xad\u200b\u2060]+)|[\s\x00-\x1f\x7f-\x9f]{2,}|[^\S ]|[\x00-\x1f\x7f-\x9f]")
_CODE = re.compile(r"`([^`]{1,300}+)`")
_FOOTNOTE = re.compile(r"(?<=[.,;\"”)])(?:\^?\[(?:\d{1,3}|citation needed|note \d+)\])+")
_OTHER_LABEL = re.compile(r"\W{0,3}(?:\w+ ){0,2}\w+ ?:|(?:In (?:fact|reality|truth)|Actually|But|However)\b")
_REFUTATION = re.compile(
    r"(?:(?:But|However,|Sadly,|Unfortunately,) )?(?:(?:[Tt]h(?:at|is|ese|ose)|[Ii]t)(?: \w+)?(?:['’]s| is| was| are| were"
    r"| turned out to be)(?: \w+ly)? (?:not (?:true|so|the case|correct)|false|untrue|wrong|a (?:myth|lie|hoax))"
    r"|(?:Wrong|False|Not true|Not so)[.!])"
)
_FURTHEST_LEAD_IN = 200  # sentences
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
    needed, helpful = _lead_ins(page, sentence)
    refutation = _refutation(page, sentence)
    plain = [page.visible.part(sentence.content, sentence.end)]
    lead = [part for line in needed for part in _leading(page, line)]
    bodies = [plain] if lead or sentence.kind is not Kind.PROSE else opening(page, sentence)

    def passage(before: list[Edit], body: list[Edit], after: list[Edit]) -> Passage:
        traced, code = _tidy(page.visible.join([*before, *lead, *body, *after, *refutation]))
        ends = [len(_tidy(page.visible.join(parts))[0].text) if parts else 0 for parts in (before + lead, refutation)]
        governing = ((0, ends[0]),) * bool(lead) + ((len(traced.text) - ends[1], len(traced.text)),) * bool(refutation)
        prose = sentence.kind not in (Kind.CODE, Kind.ROW) and not (governing or any(sentence.clipped))
        return Passage(traced, value, governing, code, sentence.clipped, prose and len(traced.text) <= _LONGEST_REWRITE)

    extra = helpful or (heading and heading not in needed and _leading(page, heading)) or []
    example = _example(page, sentence)
    options = [(extra, bodies[0], example)] * bool(extra and example)
    options += [(extra, bodies[0], [])] * bool(extra) + [([], bodies[0], example)] * bool(example)
    first = None
    for before, body, after in options + [([], body, []) for body in bodies]:
        made = passage(before, body, after)
        if made.fits(limit):
            return made
        first = first or (None if before or after else made)
    assert first
    return first


def _tidy(text: Traced) -> tuple[Traced, tuple[Range, ...]]:
    """The text with single spaces and no invisible characters or backticks, and the ranges of its code."""
    if not text.text.isprintable() or "  " in text.text:
        text = text.edit((*match.span(), "" if match["unseen"] else " ") for match in _UNTIDY.finditer(text.text))
    if "[" in text.text:
        text = text.sub(_FOOTNOTE, "")
    spans = [match.span() for match in _CODE.finditer(text.text)]
    code = tuple((start - 2 * number, end - 2 * number - 2) for number, (start, end) in enumerate(spans))
    return text.edit((at, at + 1, "") for start, end in spans for at in (start, end - 1)), code


def _leading(page: Page, line: Sentence) -> list[Edit]:
    """A heading or lead-in, ready to stand before a sentence."""
    joint = " " if page.text[line.end - 1] in ".:?!…。：" else ": "
    return [page.visible.part(line.content, line.end), (line.end, line.end, joint)]


def _lead_ins(page: Page, sentence: Sentence) -> tuple[list[Sentence], list[Edit]]:
    """The lead-ins that govern a sentence, outermost first, and the nearest one if it merely introduces it."""
    found = _introductions(page, sentence)
    heading = page.heading(sentence)
    listed = sentence.kind in (Kind.ITEM, Kind.ROW)
    needed = [line for line in found if governs(page.words(line))]
    if label := _label(page, sentence):
        needed.append(label)
    elif heading and heading not in found and sentence.kind is not Kind.HEADING:
        words = page.words(heading)
        disowns = label_length(words.rstrip(":.") + ":") == len(words.rstrip(":.")) + 1
        if (disowns and not _OTHER_LABEL.match(page.words(sentence))) or (listed and _forbids(words)):
            needed.insert(0, heading)
    introduces = found and not needed and listed and page.words(found[-1]).endswith(":")
    return needed, _leading(page, found[-1]) if introduces else []


def _forbids(heading: str) -> bool:
    return (
        re.search(r"(?i)\b(?:not|never|avoid|prohibited|forbidden|banned|myths?|exclu\w+)\b|n['’]t", heading)
        is not None
    )


def _introductions(page: Page, sentence: Sentence) -> list[Sentence]:
    """The lines that introduce a sentence's list, table or block, outermost first."""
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
        elif words.endswith((":", "：", "...")) or (depth and (words[-1].isalpha() or "following" in words)):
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
    """The label, such as `Myth:`, of an earlier sentence of the block, if it still holds."""
    if _OTHER_LABEL.match(page.words(sentence)) or sentence.start - sentence.block < 5:
        return None
    for earlier in islice(page.before(sentence.start), 3):
        words = page.words(earlier)
        if earlier.block != sentence.block:
            break
        if length := min(label_length(words) or label_length(words.rstrip(".!") + ":"), len(words)):
            end = earlier.content + len(words[:length].rstrip(" -–—"))
            return Sentence(earlier.start, earlier.content, end, Kind.HEADING, earlier.block, 0, (False, False))
        if _OTHER_LABEL.match(words):
            break
    return None


def _refutation(page: Page, sentence: Sentence) -> list[Edit]:
    """The next sentence, if it says that this one is not true."""
    start = sentence.end + len(gap := page.text[sentence.end : sentence.end + 4]) - len(gap.lstrip())
    following = page.at(start) if _REFUTATION.match(page.text, start) else None
    return [(sentence.end, sentence.end, " "), page.visible.part(following.start, following.end)] if following else []


def _example(page: Page, sentence: Sentence) -> list[Edit]:
    """The whole of the short list, or the one line of code, that a sentence announces."""
    if not page.words(sentence).endswith((":", "...")):
        return []
    lines: list[Sentence] = []
    for line in islice(page.after(sentence.end), 9):
        if line.kind not in (Kind.ITEM, Kind.CODE) or (
            lines and (line.kind, line.depth) != (lines[0].kind, lines[0].depth)
        ):
            break
        lines.append(line)
    if len(lines) > (1 if lines and lines[0].kind is Kind.CODE else 8) or (
        lines and 0 < lines[0].depth <= sentence.depth
    ):
        return []
    parts: list[Edit] = []
    for line in lines:
        joint = "; " if parts and parts[-1][2][-1] not in ".,;!?" else " "
        parts += [(line.start, line.start, joint), page.visible.part(line.start, line.end)]
    return parts
