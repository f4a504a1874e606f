"""CSV, TSV and Parquet."""

import csv
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice

from .. import limits
from ..errors import MissingExtraError
from .record import Record, field_key
from .source import Source

_SEPARATORS = ",\t;|"
_LINES_ABOVE_HEADER = 30


def find_header(lines: Sequence[str], columns: Collection[str]) -> tuple[int, str, list[str]]:
    """The header's place among a table's first lines, its separator and its names.

    It is the first line that names the most of `columns`. Failing that, it is the first line with several cells.
    """
    candidates = [
        (at, separator, [cell.strip() for cell in next(csv.reader([line[:10_000]], delimiter=separator), [])])
        for at, line in enumerate(lines[:_LINES_ABOVE_HEADER])
        for separator in _SEPARATORS
    ]

    def rank(candidate: tuple[int, str, list[str]]) -> tuple[int, int, int, int]:
        at, _, names = candidate
        width = sum(map(bool, names))
        return len({field_key(name.strip('"')) for name in names} & set(columns)), min(width, 2), -at, width

    at, separator, _ = max(candidates, key=rank, default=(0, ",", []))
    header = csv.reader([line[:10_000] for line in lines[at : at + 1]], delimiter=separator, skipinitialspace=True)
    return at, separator, [name.strip() for name in next(header, [])]


def read_table(source: Source, columns: Collection[str]) -> Iterator[Record]:
    """The rows of a delimited file, whatever its separator, and whatever is written above its header."""
    lines = source.lines()
    top = list(islice(lines, _LINES_ABOVE_HEADER))
    at, separator, header = find_header([line for _, line in top], columns)
    if not header:
        return
    source.check(top[at][1], at + 1)
    keys = [field_key(name) for name in header]
    if repeated := next((key for key in columns if keys.count(key) > 1), None):
        raise source.error(at + 1, f"two columns are called '{repeated}'. Rename one.")
    for number, cells in _rows(source, chain(top[at + 1 :], lines), separator, len(header)):
        cells = [cell.strip() for cell in cells]
        # Files joined with `cat` repeat their header.
        if not any(cells) or [cells[0].lstrip("\ufeff"), *cells[1:]] == header:
            continue
        with source.reading.rejecting():
            source.check("".join(cells), number)
            if any(cells[len(header) :]):
                counts = f"{len(cells)} cells under {len(header)} column names"
                raise source.error(number, f"{counts}. Put a cell that contains {separator!r} in double quotes.")
            if any(key in columns for key in keys[len(cells) :]):
                raise source.error(number, f"the row ends after {len(cells)} of {len(header)} columns")
            yield source.record({name: cell for name, cell in zip(header, cells, strict=False) if name}, number)


def _rows(
    source: Source, lines: Iterable[tuple[int, str]], separator: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        for numbered in lines:
            taken.append(numbered)
            yield numbered[1]

    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_RECORD_CHARS))
    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            # Many programs write TSV with no quoting at all, so a text may open with a quotation mark of its own.
            number, line = taken[0]
            cells = line.split(separator)
            if len(taken) > 1 or len(cells) != width or separator != "\t":
                cause = f"a quotation mark is not closed, or not doubled, between here and line {taken[-1][0]}"
                source.reading.reject(source.error(number, cause))
                continue
        yield taken[0][0], cells


def read_parquet(source: Source, columns: Collection[str]) -> Iterator[Record]:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise MissingExtraError(f"Reading {source.name}", "parquet") from None

    with source.seekable() as stream:
        try:
            # Without a buffer size, a whole row group is read at once, and that may be the whole file.
            table = parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            rows = chain.from_iterable(batch.to_pylist() for batch in table.iter_batches(256, use_threads=False))
            for number, row in enumerate(rows, 1):
                yield source.record(row, number)
        except (pyarrow.ArrowException, ValueError, OverflowError) as error:
            raise source.error(None, f"not readable as Parquet: {error}") from None
