"""One short, whole, true sentence for each search hit, written for the query."""

from .document import Document, Span
from .errors import SnippetizerError
from .snippet import Snippet

__all__ = ["Document", "Snippet", "SnippetizerError", "Span"]
