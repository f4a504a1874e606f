"""One short, whole, true sentence for each search hit, written for the query."""

from .document import Document, Span
from .errors import SnippetizerError
from .flow import Snippetizer
from .headline import Headliner
from .snippet import Snippet

__all__ = ["Document", "Headliner", "Snippet", "Snippetizer", "SnippetizerError", "Span"]
