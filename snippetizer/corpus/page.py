"""A web page's own text, without the site's menus round it.

The text is paragraphs with blank lines between them. Headings, list items and code keep Markdown's signs, from which
the flow knows that they are not sentences.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from .. import limits

_TAG = re.compile(r"<(/?)([a-zA-Z][\w:-]*+)[^<>]*+(?<!/)>")
_SELF_ENDING = {
    *("a", "area", "br", "col", "dd", "dt", "hr", "img", "input", "li", "link", "meta", "option", "p", "source"),
    *("td", "th", "tr", "wbr"),
}
_UNSEEN = "script, style, noscript, template, svg, iframe, select, button, rt, [hidden], a.headerlink"
_FURNITURE = (
    "nav, aside, footer, dialog, menu, [role=navigation], [role=banner], [role=contentinfo], [role=complementary], "
    "[role=search], [role=dialog]"
)
_FURNITURE_NAME = re.compile(
    r"(?:^|[\s_-])(?:nav|navbar|navigation|menu|sidebar|footer|masthead|breadcrumbs?|cookies?|consent|banner|share|"
    r"related|comments|newsletter|ads?|advert|skip)(?:$|[\s_-])",
    re.IGNORECASE,
)
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_BLOCKS = {
    *_HEADINGS,
    *("address", "article", "blockquote", "caption", "center", "dd", "details", "div", "dl", "dt", "figcaption"),
    *("figure", "form", "header", "hr", "li", "main", "ol", "p", "pre", "section", "summary", "table", "tr", "ul"),
    *("aside", "footer", "nav"),
}


@dataclass
class _Block:
    sign: str = ""
    pieces: list[str] = field(default_factory=list)
    linked: int = 0

    @property
    def text(self) -> str:
        lines = (" ".join(line.split()).strip("| ") for line in "".join(self.pieces).split("\0"))
        return "\n".join(lines).strip()

    @property
    def is_links(self) -> bool:
        """Whether this is a line of a menu: little but links, and no sentence."""
        text = self.text
        letters = sum(map(str.isalnum, text)) if self.linked else 0
        return self.linked > 0.8 * letters and not self.sign.startswith("#") and not text.endswith((".", "?", "!"))


def nests_too_deep(html: str) -> bool:
    """Whether the page is past the limit on nesting. An HTML parser takes time in the square of the depth."""
    opened, depth = Counter[str](), 0
    for tag in _TAG.finditer(html):
        name, step = tag[2].lower(), -1 if tag[1] else 1
        if name not in _SELF_ENDING and opened[name] + step >= 0:
            opened[name] += step
            depth += step
            if depth > limits.MAX_HTML_DEPTH:
                return True
    return False


def page_text(html: str) -> tuple[str | None, str]:
    """The title and the text of a whole page."""
    page = LexborHTMLParser(html)
    _remove(page.css(_UNSEEN))
    if page.body is None:
        return None, ""
    root = _content(page.body)
    # A wrapper may be called `has-sidebar`, so what holds most of the prose stays, whatever its name.
    prose = _prose(root)
    named = [
        node for node in root.css("div:not(.section), ul, ol, table, td, form") if _FURNITURE_NAME.search(_names(node))
    ]
    headers = root.css("header") if root.tag == "body" else []
    _remove([node for node in root.css(_FURNITURE) + named + headers if not _holds_content(node, prose)])
    blocks = [block for block in _blocks(root) if not block.is_links]
    title = page.css_first("title")
    return (title and title.text().strip()) or _first_heading(blocks), _join(blocks)


def _content(body: LexborNode) -> LexborNode:
    """The one element that the page says is its content, else the body."""
    for selector in ("main, [role=main]", "article"):
        found = _distinct(body.css(selector))
        if len(found) == 1 and _prose(found[0]) * 4 > _prose(body):
            return found[0]
    return body


def _names(node: LexborNode) -> str:
    return f"{node.attributes.get('id') or ''} {node.attributes.get('class') or ''}"


def _prose(node: LexborNode) -> int:
    """How much of the text under a node is not in links."""
    return len(node.text(strip=True)) - sum(len(link.text(strip=True)) for link in node.css("a"))


def _holds_content(node: LexborNode, prose: int) -> bool:
    if node.tag == "header":
        return node.css_first("h1") is not None and node.css_first("nav, a") is None
    return node.tag not in ("nav", "footer", "aside") and _prose(node) * 2 > prose


def _remove(nodes: list[LexborNode]) -> None:
    for node in _distinct(nodes):
        node.decompose(recursive=False)


def _distinct(nodes: list[LexborNode]) -> list[LexborNode]:
    """A node comes once for each selector that it matches. Nodes compare by their markup, so a set will not do."""
    return list({node.mem_id: node for node in nodes}.values())


def _blocks(root: LexborNode) -> Iterator[_Block]:
    block = _Block()
    # An explicit stack, since a page may nest deeper than Python recurses. None stands for the end of a block.
    pending: list[tuple[LexborNode | None, bool]] = [(None, False), (root, False)]
    while pending:
        node, in_link = pending.pop()
        tag = node.tag if node else None
        if node is None or tag in _BLOCKS:
            if block.text:
                yield block
            # `<li><p>` is still a list item.
            kept = block.sign if node and not block.text else ""
            block = _Block("- " if tag == "li" else _HEADINGS.get(tag or "", kept))
            if node is None:
                continue
            pending.append((None, False))
        if tag == "-text":
            text = node.text_content or ""
            block.pieces.append(text)
            block.linked += sum(map(str.isalnum, text)) if in_link else 0
        elif tag == "code" and not in_link:
            block.pieces.append(f"`{node.text()}`")
        elif tag == "pre":
            yield _Block("```", [node.text()])
        else:
            block.pieces.append({"br": "\0", "td": " | ", "th": " | "}.get(tag or "", ""))
            children = list(node.iter(include_text=True))
            pending.extend((child, in_link or (tag == "a" and "href" in node.attrs)) for child in reversed(children))


def _first_heading(blocks: list[_Block]) -> str | None:
    """The first top-level heading, or any heading that the text opens with."""
    opening = [block for block in blocks[:1] if block.sign.startswith("#")]
    return next((block.text for block in opening + [block for block in blocks if block.sign == "# "]), None)


def _join(blocks: list[_Block]) -> str:
    return "\n\n".join(
        f"```\n{block.pieces[0].strip(chr(10))}\n```" if block.sign == "```" else block.sign + block.text
        for block in blocks
    )
