"""Snippets written earlier, by `snippet` or by another system."""

from collections.abc import Iterator
from dataclasses import replace

from snippetizer.corpus import Reading, Record, read_records
from snippetizer.errors import SnippetizerError

from .cases import Case, Output


class OutputFile:
    """Rows of `id` and `text` (or `snippet`). Where ids repeat, as the hits of several queries do, also `query`."""

    def __init__(self, path: str, reading: Reading) -> None:
        self._path = path
        self._outputs: dict[tuple[str, str], Output] = {}
        self._matched: dict[tuple[str, str], Case] = {}
        for record in read_records([path], reading, columns=("id", "text", "snippet")):
            with reading.rejecting():
                for row in _rows(record):
                    key = row.require("id").strip(), record.text("query").strip()
                    if key in self._outputs:
                        raise row.error(f"a second output for the id '{key[0]}'")
                    self._outputs[key] = _output(row)

    def find(self, case: Case) -> Output:
        key = (case.id, case.query) if (case.id, case.query) in self._outputs else (case.id, "")
        if key not in self._outputs:
            raise SnippetizerError(f"{self._path} has no output for the id '{case.id}' and the query '{case.query}'.")
        if self._matched.setdefault(key, case) != case:
            raise SnippetizerError(f"Two pairs have the id '{case.id}', and {self._path} does not tell them apart.")
        return self._outputs[key]


def _rows(record: Record) -> Iterator[Record]:
    """The record itself, or each hit of a line that `snippet --queries` wrote."""
    hits = record.fields.get("hits")
    if not isinstance(hits, list):
        yield record
        return
    for hit in hits:
        if not isinstance(hit, dict):
            raise record.error("a hit is not an object")
        yield replace(record, fields=hit)


def _output(row: Record) -> Output:
    if isinstance(nested := row.get("snippet"), dict):
        row = replace(row, fields=nested)
    text = row.require("snippet" if row.find(["snippet"]) else "text")
    return Output(text, row.text("method") or None, row.text("model") or None, row.text("fallback_reason") or None)
