"""A hit as the page shows it.

Marked text goes to the browser as a list of strings that are plain and marked by turns. So the page parses no HTML,
and never counts characters, which JavaScript would do in UTF-16.
"""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from ..cluster import fragment_of, title_of
from ..hits import values_of
from ..settings import Options
from ..wire import Json

CONTEXT_CHARS = 600


def show_hit(hit: Json, field: str, options: Options) -> Json:
    """`source` has a passage for each of the field's values that holds evidence."""
    snippet, values = hit.get("snippet"), values_of(hit, field)
    fragment = [html.unescape(part) for part in re.split("</?em>", fragment_of(hit, field))]
    evidence = snippet["evidence"] if snippet else _place_of("".join(fragment).strip("…"), values)
    return {
        "id": hit["_id"],
        "title": title_of(hit, options),
        "fragment": fragment,
        "snippet": snippet and snippet | {"parts": _parts(snippet["text"], snippet["highlights"])},
        "source": list(_passages(values, evidence)),
    }


def _place_of(text: str, values: list[str]) -> list[Json]:
    """Evidence for the engine's fragment, so that its arm of an experiment opens to as much as the others."""
    starts = ((place, value.find(text)) for place, value in enumerate(values) if text and text in value)
    return [{"value": place, "start": start, "end": start + len(text)} for place, start in starts][:1]


def _passages(values: list[str], evidence: list[Json]) -> Iterator[list[str]]:
    for place in sorted({span["value"] for span in evidence}) or range(len(values))[:1]:
        spans = [(span["start"], span["end"]) for span in evidence if span["value"] == place]
        parts = _parts(values[place], spans)
        for at in range(0, len(parts), 2):
            parts[at] = _shortened(parts[at], start=at > 0 or not spans, end=at < len(parts) - 1)
        yield parts


def _parts(text: str, spans: Iterable[tuple[int, int]]) -> list[str]:
    cuts = [0]
    for start, end in sorted(spans):
        if len(cuts) > 1 and not text[cuts[-1] : start].strip():  # it touches or overlaps the one before
            cuts[-1] = max(cuts[-1], end)
        else:
            cuts += [start, end]
    return [text[start:end] for start, end in pairwise([*cuts, len(text)])]


def _shortened(text: str, *, start: bool, end: bool) -> str:
    """Plain text, of which only the `start`, the `end` or both lie beside evidence."""
    if len(text) <= 2 * CONTEXT_CHARS:
        return text
    head = text[:CONTEXT_CHARS].rsplit(" ", 1)[0] + " " if start else ""
    tail = " " + text[-CONTEXT_CHARS:].split(" ", 1)[-1] if end else ""
    return f"{head}…{tail}"
