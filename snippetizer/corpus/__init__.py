"""The readers that every command shares: paths become files, files records, and records documents or pairs."""

from ..limits import query_fault
from .files import read_files
from .formats import TEXT_FIELDS, parse_source, read_records
from .record import BadInputError, Reading, Record
from .rows import Entry, Pair, Query, document_text, read_documents, read_pairs, read_queries
from .source import Source

__all__ = [
    "TEXT_FIELDS",
    "BadInputError",
    "Entry",
    "Pair",
    "Query",
    "Reading",
    "Record",
    "Source",
    "document_text",
    "parse_source",
    "query_fault",
    "read_documents",
    "read_files",
    "read_pairs",
    "read_queries",
    "read_records",
]
