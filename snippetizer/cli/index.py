"""`index`, `indexes` and `drop`."""

import os
from pathlib import Path

import click

from ..corpus import Reading, read_documents
from ..index import SearchIndex
from . import options
from .output import note, print_json, progress, terminal_safe


@click.command()
@options.paths_argument
@options.index_option
@options.text_field_option
@options.id_field_option
@click.option("--prune", is_flag=True, help="Also remove the documents that these paths no longer hold.")
@options.reader_options
@options.store_options
def index(
    paths: tuple[str, ...],
    index_name: str,
    text_field: str | None,
    id_field: str | None,
    prune: bool,
    reading: Reading,
    store: SearchIndex,
) -> None:
    """Load files, folders or archives into an index.

    A document replaces any with the same id. The path - is standard input.
    """
    documents = read_documents(paths, reading, text_field=text_field, id_field=id_field)
    roots = [Path(os.path.abspath(path)) for path in paths if prune and path != "-"]  # noqa: PTH100 - as origins are
    changes = store.add(index_name, progress(documents, "Indexing"), prune=roots)
    total = changes.added + changes.replaced
    removed = f", {changes.removed:,} removed" if prune else ""
    note(
        f"Indexed {total:,} document{'s' * (total != 1)} in '{index_name}': "
        f"{changes.added:,} new, {changes.replaced:,} replaced{removed}."
    )


@click.command()
@options.json_option
@options.store_options
def indexes(as_json: bool, store: SearchIndex) -> None:
    """List the indexes, with their numbers of documents."""
    counts = store.counts()
    width = max(map(len, counts), default=0)
    for name, count in counts.items():
        if as_json:
            print_json({"name": name, "documents": count})
        else:
            click.echo(f"{terminal_safe(name):{width}}  {count:>11,}")


@click.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@options.store_options
def drop(name: str, yes: bool, store: SearchIndex) -> None:
    """Delete an index."""
    if not yes and not click.confirm(f"Delete the index '{terminal_safe(name)}'?", err=True):
        raise click.ClickException("Nothing was deleted.")
    store.drop(name)
    note(f"Deleted '{name}'.")
