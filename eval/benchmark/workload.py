"""The pages to time: real hits, for the user's queries in the user's corpus."""

import random
from collections.abc import Iterable
from dataclasses import dataclass

from snippetizer.document import Document
from snippetizer.errors import SnippetizerError
from snippetizer.index import SearchIndex

HITS = 10


@dataclass(frozen=True)
class Page:
    query: str
    documents: list[Document]


def find_pages(store: SearchIndex, index: str, queries: Iterable[str], count: int) -> list[Page]:
    """Up to `count` full pages, for queries drawn at random. If no query fills a page, those that have a hit."""
    shuffled = list(dict.fromkeys(queries))
    random.Random(0).shuffle(shuffled)
    full: list[Page] = []
    short: list[Page] = []
    for query in shuffled:
        documents = [hit.document for hit in store.search(index, query, size=HITS)]
        if len(documents) == HITS:
            full.append(Page(query, documents))
        elif documents and len(short) < count:
            short.append(Page(query, documents))
        if len(full) == count:
            break
    if not full and not short:
        raise SnippetizerError("None of the queries has a hit in the corpus.")
    return full or short
