"""The readers that every command shares: paths become files, files records, and records documents or pairs."""

from .files import read_files
from .formats import TEXT_FIELDS, read_records
from .record import BadInputError, Reading, Record
from .rows import Entry, Pair, document_text, query_fault, read_documents, read_pairs
from .source import Source

__all__ = [
    "TEXT_FIELDS",
    "BadInputError",
    "Entry",
    "Pair",
    "Reading",
    "Record",
    "Source",
    "document_text",
    "query_fault",
    "read_documents",
    "read_files",
    "read_pairs",
    "read_records",
]
