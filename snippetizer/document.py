"""What goes into the flow."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

Format = Literal["auto", "text", "html"]


@dataclass(frozen=True, slots=True)
class Span:
    """`[start, end)` in code points, within one of a document's values as it is stored."""

    value: int
    start: int
    end: int


@dataclass(frozen=True)
class Document:
    """One field of one hit.

    Attributes:
        values: The field's text, or its several texts. Each is read by itself.
        title: Shown beside the snippet, so the snippet avoids repeating it.
        format: How to read the values. `auto` tells HTML from text that only looks like it.
        matches: Where the engine matched the query, which may be a synonym or a misspelling of it.
    """

    values: str | Sequence[str]
    _: KW_ONLY
    title: str | None = None
    format: Format = "auto"
    matches: Sequence[Span] = ()

    @property
    def texts(self) -> Sequence[str]:
        """The values, as a sequence even when there is one."""
        return (self.values,) if isinstance(self.values, str) else self.values
