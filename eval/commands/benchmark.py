"""`benchmark`."""

from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

import click

from snippetizer.cli import options as shared
from snippetizer.cli.output import print_json
from snippetizer.index import Connection

from . import options

if TYPE_CHECKING:
    from snippetizer.corpus import Reading


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(), metavar="PATH...")
@click.option("--queries", type=options.INPUT_FILE, required=True, metavar="FILE", help="Queries, one a line.")
@click.option("--pages", type=click.IntRange(min=1), default=200, show_default=True, help="How many to time.")
@click.option(
    "--seconds", type=click.FloatRange(0, 3600), default=4, show_default=True, help="How long each load lasts."
)
@click.option("--no-references", is_flag=True, help="Leave out BERT-base and flan-t5-small, which need torch.")
@options.json_option
@shared.text_field_option
@shared.connection_options
@shared.snippet_options
@shared.reader_options
def benchmark(
    paths: tuple[str, ...],
    queries: str,
    pages: int,
    seconds: float,
    no_references: bool,
    as_json: bool,
    text_field: str | None,
    connection: Connection | None,
    settings: shared.SnippetSettings,
    reading: "Reading",
) -> None:
    """Time pages of ten real hits from the corpus under PATH, uncached.

    With --url, also time them through the engine, the proxy and two larger models, and check the project's targets.
    That loads the corpus into a scratch index and works the engine hard, so do not point it at production.
    """
    from snippetizer.corpus import read_documents, read_queries

    from ..benchmark import run, tables

    corpus = partial(read_documents, paths, reading, text_field=text_field)
    plan = run.Plan(corpus, [query.text for query in read_queries(queries, reading)], pages, seconds, not no_references)
    figures = run.benchmark(plan, settings, connection)
    if as_json:
        print_json(asdict(figures))
    else:
        click.echo(tables.as_text(figures))
