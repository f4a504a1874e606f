"""Turns a hit into a document: its text, its title and the engine's matches."""

import html
import re
from collections.abc import Iterator
from itertools import chain, starmap
from typing import Any

from snippetizer import Document, Span

from .edit import SENTINELS
from .request import Target
from .settings import Options
from .wire import Json, as_list, as_object, as_text

_Marked = tuple[str, list[tuple[int, int]]]


def hits_of(reply: Json) -> list[Json]:
    """The hits of a reply or of an entry in `inner_hits`. `filter_path` may have removed any level."""
    return as_list(as_object(reply.get("hits")).get("hits"))


def hits_in_scope(hits: list[Json], scope: str | None) -> Iterator[Json]:
    """`hits` themselves, or their inner hits of that name, at any depth."""
    if scope is None:
        yield from hits
        return
    for hit in hits:
        for name, inner in as_object(hit.get("inner_hits")).items():
            yield from hits_in_scope(hits_of(inner), None if name == scope else scope)


def document_of(hit: Json, target: Target, options: Options) -> Document | None:
    """The hit's field, or None if the reply has no text for it."""
    highlight = as_object(hit.get("highlight"))
    tags = SENTINELS if target.probes else target.tags
    marked = [
        [piece for fragment in as_list(highlight.get(name)) for piece in _unmark(fragment, tags, target.encoded)]
        for name in target.probes or [target.field]
    ]
    values = values_of(hit, target.field)
    if not any(values) and target.probes:  # the caller's own fragments would not do: they are cut
        values = [text for text, _ in marked[0]]
    if not any(value and not value.isspace() for value in values):
        return None
    title = None if target.field == options.title_field else next(iter(values_of(hit, options.title_field)), None)
    matches = sorted({place for pieces in marked for place in _locate(pieces, values)})
    return Document(values, title=title, format=options.format, matches=list(starmap(Span, matches)))


def values_of(hit: Json, field: str) -> list[str]:
    """The field's values in order. One that is not text keeps its place, as an empty string."""
    path, nested = field, hit.get("_nested")
    while nested:  # a nested hit's source starts at its own object
        path, nested = path.removeprefix(f"{nested.get('field')}."), nested.get("_nested")
    values = list(_leaves(as_object(hit.get("_source")), path))
    return values if any(values) else list(_leaves(as_object(hit.get("fields")), field))


def _leaves(node: Any, path: str) -> Iterator[str]:
    if isinstance(node, list):
        for each in node:
            yield from _leaves(each, path)
    elif not isinstance(node, dict):
        yield as_text(node)  # with some of the path left, that names a subfield, which has this same text
    else:
        for key, value in node.items():  # a key may itself hold dots
            if path == key or path.startswith(f"{key}."):
                yield from _leaves(value, path[len(key) + 1 :])


def _unmark(fragment: str, tags: tuple[str, str], encoded: bool) -> Iterator[_Marked]:
    """The text without its tags, and where they were. Elasticsearch joins values that one phrase spans with NUL."""
    pre, post = tags
    if not pre or not post:
        return
    inside, split = False, re.compile(f"({re.escape(pre)}|{re.escape(post)})").split
    for value in fragment.split("\0"):
        parts, spans, length = [], [], 0
        for place, part in enumerate(split(value)):
            if place % 2:
                inside = part == pre and not (inside and part == post)
                continue
            text = html.unescape(part) if encoded else part
            if inside and text:
                spans.append((length, length + len(text)))
            parts.append(text)
            length += len(text)
        yield "".join(parts), spans


def _locate(pieces: list[_Marked], values: list[str]) -> Iterator[tuple[int, int, int]]:
    """The marks, as places in the stored values. The engine trims its pieces, and does not say which value each is."""
    following = 0
    for text, spans in pieces:
        for place in chain(range(following, len(values)), range(following)) if spans else ():
            if (offset := values[place].find(text)) >= 0:
                yield from ((place, offset + start, offset + end) for start, end in spans)
                following = place + 1
                break
