"""`snippet`: for one query over a corpus, for pairs, or for a file of queries against an index."""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, TypeVar

import click

from ..corpus import Entry, Pair, Query, Reading, read_documents, read_pairs, read_queries
from ..document import Document
from ..index import Hit, SearchIndex
from ..snippet import Snippet
from . import options
from .hits import SNIPPET_COLUMNS, hit_json, print_hit, snippet_cells
from .output import print_json, progress, spreadsheet_safe, terminal_safe
from .workers import Job, run_jobs

T = TypeVar("T")
_FILE = click.Path(allow_dash=True)


@click.command()
@click.argument("paths", nargs=-1, type=_FILE, metavar="[PATH...]")
@click.option("--query", metavar="Q", help="One query, for each document under PATH.")
@click.option("--pairs", type=_FILE, metavar="FILE", help="Rows of id, query and text.")
@click.option("--queries", type=_FILE, metavar="FILE", help="Queries to search the index for.")
@options.json_option
@click.option("--csv", "as_csv", is_flag=True, help="Write CSV.")
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", help="Processes. [default: one for each core]")
@options.text_field_option
@options.id_field_option
@options.index_option
@options.field_option
@options.size_option
@options.snippet_options
@options.reader_options
@options.store_options
def snippet(
    paths: tuple[str, ...],
    query: str | None,
    pairs: str | None,
    queries: str | None,
    as_json: bool,
    as_csv: bool,
    workers: int | None,
    text_field: str | None,
    id_field: str | None,
    index_name: str,
    field: str,
    size: int,
    settings: options.SnippetSettings,
    reading: Reading,
    store: SearchIndex,
) -> None:
    """Write snippets for a corpus, for pairs, or for many searches.

    The output is JSON Lines, in the order of the input. In a terminal, --query shows its snippets as `search` does.
    """
    if [query, pairs, queries].count(None) != 2 or bool(paths) != (query is not None):
        raise click.UsageError("Give one of: --query Q PATH..., --pairs FILE, --queries FILE.")
    if as_json and as_csv:
        raise click.UsageError("Give --json or --csv, not both.")

    def run(jobs: Iterable[Job[T]]) -> Iterator[tuple[T, list[Snippet]]]:
        results = run_jobs(jobs, settings, workers)
        return results if sys.stdout.isatty() else progress(results, "Writing snippets")

    if query is not None:
        query = options.checked_query(query)
        entries = read_documents(paths, reading, text_field=text_field, id_field=id_field)
        results = run(Job(entry, query, [Document(entry.text, title=entry.title)]) for entry in entries)
        _write_documents(results, "csv" if as_csv else "json" if as_json or not sys.stdout.isatty() else "text")
    elif pairs is not None:
        rows = read_pairs(pairs, reading, text_field=text_field, id_field=id_field)
        _write_pairs(run(Job(pair, pair.query, [Document(pair.text, title=pair.title)]) for pair in rows), as_csv)
    elif queries is not None:
        searches = (
            (row, store.search(index_name, row.text, field=field, size=size)) for row in read_queries(queries, reading)
        )
        jobs = (Job((row, hits), row.text, [hit.document for hit in hits]) for row, hits in searches)
        _write_searches(run(jobs), as_csv)


def _write_documents(results: Iterable[tuple[Entry, list[Snippet]]], form: Literal["text", "json", "csv"]) -> None:
    write_row = _table("id", "title", *SNIPPET_COLUMNS)
    for entry, [written] in results:
        if form == "text":
            print_hit(entry.id, entry.title, written)
        elif form == "json":
            print_json({"id": entry.id, "title": entry.title, **written.to_dict()})
        else:
            write_row([entry.id, entry.title, *snippet_cells(written)])


def _write_pairs(results: Iterable[tuple[Pair, list[Snippet]]], as_csv: bool) -> None:
    write_row = _table("id", "query", *SNIPPET_COLUMNS)
    for pair, [written] in results:
        if as_csv:
            write_row([pair.id, pair.query, *snippet_cells(written)])
        else:
            print_json({"id": pair.id, **written.to_dict()})


def _write_searches(results: Iterable[tuple[tuple[Query, list[Hit]], list[Snippet]]], as_csv: bool) -> None:
    write_row = _table("query_id", "query", "rank", "id", "score", "title", *SNIPPET_COLUMNS)
    for (query, hits), snippets in results:
        enriched = list(zip(hits, snippets, strict=True))
        if not as_csv:
            print_json({"id": query.id, "query": query.text, "hits": [hit_json(*hit) for hit in enriched]})
            continue
        for rank, (hit, written) in enumerate(enriched, 1):
            write_row([query.id, query.text, rank, hit.id, hit.score, hit.document.title, *snippet_cells(written)])
        if not hits:
            write_row([query.id, query.text])


def _table(*header: str) -> Callable[[Sequence[object]], None]:
    """A function that writes a row of CSV, after the header if it is the first. A short row ends in empty cells."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    waiting = [header]

    def write_row(cells: Sequence[object]) -> None:
        safe = [spreadsheet_safe(terminal_safe(cell)) if isinstance(cell, str) else cell for cell in cells]
        writer.writerows([*waiting, safe + [None] * (len(header) - len(safe))])
        waiting.clear()

    return write_row
