"""The visible text of HTML. Fast parsers do not report offsets, so this reads the tags itself."""

import re
from collections.abc import Iterator
from html import unescape

from ..traced import Edit, Traced
from .blocks import CELL_BREAK, Kind

_BLOCKS = (
    "address|article|aside|blockquote|body|button|caption|center|dd|details|div|dl|dt|fieldset|figcaption|figure|"
    "footer|form|h[1-6]|head|header|hr|html|legend|li|main|menu|nav|ol|option|p|pre|section|summary|table|tbody|"
    "tfoot|thead|title|tr|ul"
)
INLINE = "a|abbr|b|cite|code|del|em|font|i|ins|kbd|mark|s|script|small|span|strong|style|sub|sup|td|th|tt|u"
ELEMENTS = f"{_BLOCKS}|{INLINE}|br|img"
ENTITY = r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,31});"

_BLOCK = re.compile(_BLOCKS)
_SIGN = re.compile(rf"</(?:{_BLOCKS}|script|style)\s*>|<br\s*/?>|\A\s*+<(?:!doctype html|(?:{_BLOCKS})[\s>])", re.I)
# As in a browser, a tag or comment that is never closed runs to the end. No match can fail late, so time is linear.
_TOKEN = re.compile(
    rf"""<(?P<close>/?)(?P<name>[a-zA-Z][^\s/>]*+)(?P<attributes>(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^>])*+)>?"""
    rf"|<!--.*?(?:-->|\Z)|<[!?][^>]*+>?|(?P<entity>{ENTITY})|(?P<newline>\n)",
    re.S,
)
_RAW_END = {name: re.compile(rf"</{name}[^>]*+>?|\Z", re.I) for name in ("script", "style", "textarea")}
_UNSEEN = {"del", "iframe", "noscript", "rp", "rt", "s", "select", "strike", "svg", "template"}
_HIDING = re.compile(r"""(?:^|\s)hidden(?:=|\s*$|\s+[\w-]+=)|display\s*:\s*none""", re.I)
_UNPAIRED = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_ASIDES = {"aside", "button", "figcaption", "footer", "menu", "nav"}
_KINDS = {
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6", "caption", "dt", "legend", "summary", "title"), Kind.HEADING),
    "li": Kind.ITEM,
    "tr": Kind.ROW,
    "pre": Kind.CODE,
}
_DEEPEST = 8


def is_html(text: str) -> bool:
    """Whether the text is laid out by tags, and does not merely mention one."""
    return "<" in text and _SIGN.search(text) is not None


def read_html(source: Traced) -> Traced:
    """The visible text, one block a line."""
    return source.edit(_edits(source.text))


def _edits(text: str) -> Iterator[Edit]:
    layout = _Layout()
    position = 0
    while token := _TOKEN.search(text, position):
        start, position = token.span()
        name = (token["name"] or "").lower()
        if token["entity"]:
            yield start, position, decode(token[0])
        elif token["newline"]:
            yield start, position, layout.line() if layout.kind is Kind.CODE else " "
        elif name and not token["close"] and _is_unseen(name, token["attributes"]):
            position = _element_end(text, name, position)
            yield start, position, layout.line() if _BLOCK.fullmatch(name) else ""
        elif name == "br" and text[position : position + 40].lstrip()[:1].islower():
            yield start, position, " "
        else:
            yield start, position, layout.tag(name, closing=bool(token["close"]))


def decode(entity: str) -> str:
    """The character that an entity stands for. It never starts a line or a block."""
    character = unescape(entity)
    return character if character >= " " else " "


def _is_unseen(name: str, attributes: str) -> bool:
    if name in _UNPAIRED or attributes.endswith("/"):
        return False
    return name in _RAW_END or name in _UNSEEN or _HIDING.search(attributes) is not None


def _element_end(text: str, name: str, position: int) -> int:
    if name in _RAW_END:
        return next(_RAW_END[name].finditer(text, position)).end()
    depth = 1
    for token in _TOKEN.finditer(text, position):
        if (token["name"] or "").lower() == name:
            depth += -1 if token["close"] else 1
            if not depth:
                return token.end()
    return len(text)


class _Layout:
    """Which kind of block the reader is in."""

    def __init__(self) -> None:
        self.kind = Kind.PROSE
        self._lists = self._asides = self._cells = 0

    def line(self) -> str:
        if self._asides:
            return "\n" + Kind.ASIDE
        return "\n" + self.kind * (min(max(self._lists, 1), _DEEPEST) if self.kind is Kind.ITEM else 1)

    def tag(self, name: str, *, closing: bool) -> str:
        """The text that stands for a tag."""
        step = -1 if closing else 1
        if name in ("td", "th") and not closing:
            self._cells += 1
            return CELL_BREAK if self._cells > 1 else ""
        if name in ("code", "kbd"):
            return "" if self.kind is Kind.CODE else "`"
        if name == "sup" and not closing:
            return "^"
        if name != "br" and not _BLOCK.fullmatch(name):
            return ""
        if name in _ASIDES:
            self._asides = max(self._asides + step, 0)
        elif name in ("ul", "ol"):
            self._lists = max(self._lists + step, 0)
            self.kind = Kind.PROSE
        elif name in _KINDS:
            self.kind, self._cells = Kind.PROSE if closing else _KINDS[name], 0
        return self.line()
