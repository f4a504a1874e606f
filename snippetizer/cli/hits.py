"""How a hit and its snippet are shown: to a person, as JSON, and as a row of a table."""

import os
import sys
from typing import Any

import click

from ..index import Hit
from ..snippet import Snippet
from .output import terminal_safe

SNIPPET_COLUMNS = ("snippet", "method", "model", "truncated", "fallback_reason")


def print_hit(key: str, title: str | None, snippet: Snippet, headline: str | None = None) -> None:
    """A heading, the snippet with its matches in bold, and what wrote it."""
    text, pieces, position = terminal_safe(snippet.text), [], 0
    for start, end in snippet.highlights:
        pieces += [text[position:start], _styled(text[start:end], bold=True)]
        position = end
    heading = _styled(terminal_safe(title or headline or key), fg="cyan")
    if headline and not title:
        heading += _styled(" (generated headline)", dim=True)
    writer = snippet.method + (f" ({why})" if (why := snippet.model or snippet.fallback_reason) else "")
    footer = _styled(terminal_safe(f"{writer} · {key}" if title or headline else writer), dim=True)
    sys.stdout.write(f"{heading}\n  {''.join(pieces)}{text[position:]}\n  {footer}\n\n")


def hit_json(hit: Hit, snippet: Snippet) -> dict[str, Any]:
    return {"id": hit.id, "score": hit.score, "title": hit.document.title, "snippet": snippet.to_dict()}


def snippet_cells(snippet: Snippet) -> list[object]:
    """The values of `SNIPPET_COLUMNS`."""
    return [snippet.text, snippet.method, snippet.model, snippet.truncated, snippet.fallback_reason]


def _styled(text: str, **style: Any) -> str:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not sys.stdout.isatty()
    return text if plain else click.style(text, **style)
