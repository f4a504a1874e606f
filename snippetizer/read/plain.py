"""Plain text, Markdown and reStructuredText: finds the blocks, joins wrapped lines, and drops inline markup."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ..traced import Edit, Traced
from .blocks import MARKERS, Kind
from .html import ELEMENTS, ENTITY, INLINE, decode

_SIGN = re.compile(r"^(?:```|~~~|#{1,6} \S|(?<=\w\n)[-=]{4,}+$)", re.M)
_LINE = re.compile(
    r"(?P<indent>[ \t]*+)(?:>[ ](?!>))*+(?:"
    r"(?P<fence>```++(?!.*`)|~~~++).*"
    r"|(?P<heading>#{1,6}[ \t]+)"
    r"|(?P<rule>[-=*_|:+^][-=*_|:+^ \t]{2,}+$)"
    r"|(?P<item>(?:[-*+•▪◦‣–·]|\d{1,2}[.)]|\(?[a-z]\))[ \t]+(?:\[[ xX]\] )?)"
    r"|(?P<row>\|[ ]*)"
    r"|(?P<prompt>(?=\$ [a-z./]|>>> ))"
    r"|(?P<unseen>(?:!!!|\?\?\?|:::) ?\w.*|\[[^\]]{1,200}\]: \S+.*|>$"
    r"|(?:\.\. (?:[_|]|[\w-]++::$|(?:image|figure|code|code-block)::)|:(?:target|alt|align|width|height):).*)"
    r")?"
)
_FRONT_MATTER = re.compile(r"---\n(?:[\w-]++:.*+\n(?:[ -] .*+\n)*+){1,50}---\n")
_TARGET = r"(?:\((?:[^()\n]|\([^()\n]{0,100}+\)){0,500}+\)|\[[^\[\]\n]{0,100}+\])"
_MENU = re.compile(rf"(?:\[[^\[\]]{{1,40}}+\]{_TARGET}[-–|·•/ ]*+)++")
_SPANS = (
    r"`(?P<doubled>`[^`\n]{1,300}+`)`|`(?P<reference>\w[^`<\n]{0,300}?)(?: <[^`\n]{1,500}+)?`__?(?!\w)"
    r"|:(?<!\w:)[a-z:]{3,20}+(?<=:)(?=`)|:(?<=\w:)(?=:\n)"
    rf"|(?P<kept>{Kind.CODE}.*|`[^`\n]{{1,300}}+`)"
    rf"|!\[[^\[\]\n]{{0,300}}+\]{_TARGET}"
    rf"|(?<![\w\]])\[(?!\d+\]\[|(?<=[.,]\[)[a-z]\]\[)"
    rf"(?P<link>(?:[^\[\]\n]|\[[^\[\]\n]{{0,300}}+\]){{1,900}}+)\]{_TARGET}"
    r"|(?<![\w*])(?P<stars>\*{1,3}+|_(?!_))(?P<stressed>[^\s*_][^*\n]{0,300}?)(?<![\s_])(?P=stars)(?![\w*])"
    r"|\\(?P<escaped>[*_\[\]#|])|<(?P<address>https?://[^\s<>]{1,500}+)>"
)
_TAGS = rf"|</?(?:{ELEMENTS})(?:\s[^<>]{{0,1000}}+)?/?>|<!--[^<>]{{0,2000}}+>|(?P<entity>{ENTITY})"
_MARKUP, _MARKUP_AND_TAGS = re.compile(_SPANS), re.compile(_SPANS + _TAGS)
_MARKUP_SIGNS = ("](", "][", "*", "_", "\\", "<http", "``", ":`", "::")
_CLOSING_TAG = re.compile(rf"</(?:{INLINE}|p|div|h\d)>")
_ENDED = re.compile(r"[.!?:…。！？][\"'”’)\]*_]{0,3}$")
_UNFINISHED = re.compile(r"(?:[,;(&]|\b(?:a|an|and|as|at|by|for|from|in|is|not|of|on|or|that|the|to|was|with))$")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef]{2}")
_COMPOUND = re.compile(r"(?:\d|\b(?:all|anti|cross|ex|half|high|long|low|non|self|short|well|year)|-\w+)-$", re.I)
_NARROWEST_PAGE, _WIDEST_PAGE = 55, 135
_LONGEST_HEADING = 8  # words


def is_markdown(text: str) -> bool:
    """Whether the text has Markdown's headings or fences, and so any HTML in it is incidental."""
    return "<pre" not in text and "<script" not in text and "<style" not in text and _SIGN.search(text) is not None


def read_plain(source: Traced, *, tags: bool) -> Traced:
    """The text, one block a line. With `tags`, HTML elements among the words are dropped too."""
    page = source.edit(_blocks(source.text))
    page = page.edit(_wraps(page.text))
    markup = _MARKUP_AND_TAGS if tags and _CLOSING_TAG.search(page.text) else _MARKUP
    if markup is _MARKUP_AND_TAGS or any(map(page.text.__contains__, _MARKUP_SIGNS)):
        page = page.edit(_inline(markup, page.text, 0, len(page.text)))
    return page


def _blocks(text: str) -> Iterator[Edit]:
    """Puts each block's marker in the place of its Markdown."""
    front = _FRONT_MATTER.match(text)
    following = front.end() if front else 0
    if front:
        yield 0, following, ""
    fence = ""
    indents: list[int] = []
    lines = text[following:].split("\n")
    for number, line in enumerate(lines):
        start, following = following, following + len(line) + 1
        if not line:
            continue
        end = following - 1
        if fence:
            closes = line.lstrip().startswith(fence)
            yield (start, end, "") if closes else (start, start, Kind.CODE)
            fence = "" if closes else fence
            continue
        if line[-1] in '."' and line[:2].isalpha():
            continue
        match = _LINE.match(line)
        assert match
        kind, content = match.lastgroup, start + match.end()
        if kind == "item":
            indent = len(match["indent"])
            indents = [*(outer for outer in indents[:7] if outer < indent), indent]
            yield start, content, Kind.ITEM * len(indents)
        elif kind == "heading":
            yield start, content, Kind.HEADING
        elif kind == "row":
            yield start, content, Kind.ROW
            yield max(start + len(line.rstrip("| ")), content), end, ""
        elif kind == "prompt":
            yield start, content, Kind.CODE
        elif kind != "indent":
            fence = match["fence"] or ""
            yield start, end, ""
        elif line[0] == "[" and _MENU.fullmatch(line) and not "".join(lines[number - 1 : number + 2 : 2]).strip():
            yield start, content, Kind.ASIDE
        elif line[-1] not in '."' and _is_heading(lines, number):
            yield start, content, Kind.HEADING
        elif content > start:
            yield start, content, ""


def _is_heading(lines: list[str], number: int) -> bool:
    """Whether a bare line is underlined, or is a few words that stand above a sentence or a list."""
    line = lines[number].strip()
    below = [other.strip() for other in lines[number + 1 : number + 4]]
    if not line or not any(below):
        return False
    if below[0].startswith(("===", "---")) and not below[0].strip("=-"):
        return True
    above = lines[number - 1].rstrip() if number else ""
    if line.count(" ") >= _LONGEST_HEADING or _ends(line) or _UNFINISHED.search(line[-8:]) or line[0].islower():
        return False
    if (above and not _ends(above)) or line[-1] == "-" or not line[0].isupper():
        return False
    following = next(filter(None, below))
    if below[0] and (following[0].islower() or _is_full(line, following, max(map(len, below)))):
        return False
    return _ends(following) or len(following) > _NARROWEST_PAGE or following[0] in "-*•"


def _ends(line: str) -> bool:
    return _ENDED.search(line[-4:]) is not None


def _is_full(line: str, following: str, width: int) -> bool:
    """Whether the next line's first word would not have fitted on this one."""
    return len(line) + 1 + len(following.partition(" ")[0]) >= width * 0.9


def _wraps(text: str) -> Iterator[Edit]:
    """Removes the line breaks that are only layout."""
    following = 0
    for paragraph in text.split("\n\n"):
        position, following = following, following + len(paragraph) + 2
        if "\n" not in paragraph:
            continue
        lines = paragraph.split("\n")
        width = max(map(len, lines))
        wrapped = width <= _WIDEST_PAGE and any(
            after[:1].islower() and " " in line and not _ends(line.rstrip()) for line, after in pairwise(lines)
        )
        for line, after in pairwise(lines):
            position += len(line) + 1
            line_end = line.rstrip()
            if not line_end or not after or after[0] in MARKERS or line[0] in MARKERS.replace(Kind.ITEM, ""):
                continue
            end = position - 1 - (len(line) - len(line_end))
            if line_end[-1] in "-\xad‐" and line_end[-2:-1].isalnum():
                broken = after[0].islower() and not _COMPOUND.search(line_end[-20:])
                yield end - broken, position, ""
            elif _UNSPACED.match(line_end[-1] + after[0]):
                if not _ends(line_end) and len(line) >= width * 0.9:
                    yield end, position, ""
            elif _runs_on(line_end, after, width, wrapped=wrapped):
                yield end, position, " "


def _runs_on(line: str, after: str, width: int, *, wrapped: bool) -> bool:
    if _ends(line):
        return wrapped and line[-1] != ":" and line[0] != Kind.ITEM and _is_full(line, after, width)
    if after[0].islower() or _UNFINISHED.search(line[-8:]):
        return " " in line or wrapped
    return (wrapped or _NARROWEST_PAGE <= width <= _WIDEST_PAGE) and _is_full(line, after, width)


def _inline(markup: re.Pattern[str], text: str, start: int, end: int) -> Iterator[Edit]:
    """Drops the marks of links and emphasis. Code keeps its backticks, so that later steps leave it whole."""
    for match in markup.finditer(text, start, end):
        kind = match.lastgroup
        if kind == "entity":
            yield *match.span(), decode(match[0])
        elif kind is None:
            yield *match.span(), ""
        elif kind != "kept":
            yield match.start(), match.start(kind), ""
            yield from _inline(markup, text, *match.span(kind))
            yield match.end(kind), match.end(), ""
