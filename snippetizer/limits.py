"""Sizes past which input is refused. Each is far above real use, and docs/corpora.md states them."""

MAX_DOCUMENT_CHARS = 10_000_000
MAX_QUERY_CHARS = 10_000

# A line, a JSON value or a file of prose, with its markup and its other fields.
MAX_RECORD_CHARS = 64_000_000
MAX_HTML_DEPTH = 2_000

# Text packs to about a quarter. A file may unpack to the allowance, plus this many times its own size.
MAX_UNPACK_RATIO = 200
UNPACK_ALLOWANCE_BYTES = 256_000_000
MAX_ARCHIVE_DEPTH = 4


def query_fault(query: str) -> str | None:
    """Why a query cannot be used, if it cannot."""
    if not query.strip():
        return "the query is empty"
    if len(query) > MAX_QUERY_CHARS:
        return f"the query is over the limit of {MAX_QUERY_CHARS:,} characters"
    if any("\ud800" <= character <= "\udfff" for character in query):
        return "the query is not valid in the terminal's encoding"
    return None
