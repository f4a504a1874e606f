"""`search`."""

import gc
import os

import click

from ..index import Hit, SearchIndex
from . import options
from .hits import hit_json, print_hit
from .output import note, print_json

# One page is too small a batch to gain from more.
_MOST_THREADS = 4


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="QUERY")
@options.index_option
@options.field_option
@options.size_option
@options.json_option
@click.option("--headlines", is_flag=True, help="Write a headline for each hit that has no title.")
@options.snippet_options
@options.store_options
def search(
    words: tuple[str, ...],
    index_name: str,
    field: str,
    size: int,
    as_json: bool,
    headlines: bool,
    settings: options.SnippetSettings,
    store: SearchIndex,
) -> None:
    """Search an index, and show a snippet for each hit.

    Any word of the query may match, and words in double quotes are a phrase. Put -- before a query that starts with -.
    """
    # Nearly all that one search allocates is the imports, which are no garbage.
    gc.set_threshold(100_000)
    query = options.checked_query(" ".join(words))
    hits = store.search(index_name, query, field=field, size=size)
    # NumPy would start a thread for each core, to spin beside the model's own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    snippets = settings.build(threads=min(options.usable_cores(), _MOST_THREADS)).snippets(
        query, [hit.document for hit in hits]
    )
    written = _headlines(hits) if headlines else {}
    for rank, (hit, snippet) in enumerate(zip(hits, snippets, strict=True)):
        if as_json:
            print_json(hit_json(hit, snippet) | ({"headline": written.get(rank)} if headlines else {}))
        else:
            print_hit(hit.id, hit.document.title, snippet, written.get(rank))
    if not hits:
        note("No hits.")


def _headlines(hits: list[Hit]) -> dict[int, str]:
    """A headline for each hit without a title, by its rank."""
    texts = {rank: "\n\n".join(hit.document.texts) for rank, hit in enumerate(hits) if not hit.document.title}
    if not texts:
        return {}
    from ..headline import Headliner

    return dict(zip(texts, Headliner().headlines(list(texts.values())), strict=True))
