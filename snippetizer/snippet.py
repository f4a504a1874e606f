"""What comes out of the flow."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

from .document import Span

Method = Literal["auto", "abstractive", "extractive", "first-query-sentence"]
METHODS: tuple[Method, ...] = get_args(Method)

FallbackReason = Literal["fits", "check", "deadline", "overload", "language", "prefix", "unsuitable", "empty", "error"]


@dataclass(frozen=True, slots=True)
class Snippet:
    """One hit's snippet.

    Attributes:
        text: Plain text, in the source's own spelling. Empty only when the source has no text.
        method: What wrote it.
        model: The id of the model that wrote it, if one did.
        highlights: `[start, end)` spans of `text` that match the query, in code points.
        evidence: Where in the document its words came from.
        truncated: Whether a sentence was cut. Each cut shows as `…`.
        fallback_reason: Why `auto` did not use the model.
    """

    text: str
    method: Literal["abstractive", "extractive", "first-query-sentence"]
    model: str | None = None
    highlights: tuple[tuple[int, int], ...] = ()
    evidence: tuple[Span, ...] = ()
    truncated: bool = False
    fallback_reason: FallbackReason | None = None

    def to_dict(self) -> dict[str, Any]:
        """The snippet as it appears in JSON."""
        return {
            "text": self.text,
            "method": self.method,
            "model": self.model,
            "highlights": [list(span) for span in self.highlights],
            "evidence": [{"value": span.value, "start": span.start, "end": span.end} for span in self.evidence],
            "truncated": self.truncated,
            "fallback_reason": self.fallback_reason,
        }
