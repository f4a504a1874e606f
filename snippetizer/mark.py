"""Finds the query's matches in a snippet, and puts tags round them."""

import html
import re
import unicodedata

from .language import fold
from .query import Query
from .snippet import Snippet
from .traced import Range, merged

_UNBROKEN = re.compile(r"\S+")


def highlights(query: Query, text: str) -> tuple[Range, ...]:
    """The ranges of a text that match the query, a word at a time."""
    matches = query.find(fold(text))
    whole = "\n".join(" ".join(match.term.words) for match in matches if not match.term.spare)
    ranges = []
    for start, end, term in matches:
        if term.spare and term.words[0] in whole:
            continue
        while end < len(text) and unicodedata.category(text[end]).startswith("M"):
            end += 1
        ranges += [word.span() for word in _UNBROKEN.finditer(text, start, end)]
    return tuple(merged(ranges))


def tagged(snippet: Snippet, pre: str, post: str, *, escape: bool) -> str:
    """A snippet's text with tags round its highlights. With `escape`, the text's `&`, `<` and `>` become entities."""

    def shown(text: str) -> str:
        return html.escape(text, quote=False) if escape else text

    parts: list[str] = []
    done = 0
    for start, end in snippet.highlights:
        parts += (shown(snippet.text[done:start]), pre, shown(snippet.text[start:end]), post)
        done = end
    return "".join(parts) + shown(snippet.text[done:])
