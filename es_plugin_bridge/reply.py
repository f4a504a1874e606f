"""Puts snippets into a search's reply, and takes out what our edit of the request added."""

from collections.abc import Callable
from itertools import accumulate, islice

from snippetizer import Document, Snippet
from snippetizer.mark import tagged

from .hits import document_of, hits_in_scope, hits_of
from .request import Search, Target
from .settings import Options
from .wire import Json, as_object

Write = Callable[[Target, list[Document]], list[Snippet]]


def enrich(reply: Json, search: Search, write: Write) -> list[Snippet | None]:
    """Changes `reply` in place, but not at all if `write` raises. At most `search.size` hits get snippets.

    Returns:
        The first field's snippet for each of the search's own hits, in order.
    """
    written = []
    for target in search.targets:
        hits = list(hits_in_scope(hits_of(reply), target.scope))
        documents = {
            place: document
            for place, hit in enumerate(islice(hits, search.size))
            if _wants(hit, target, search) and (document := document_of(hit, target, search.options))
        }
        snippets = dict(zip(documents, write(target, list(documents.values())), strict=True)) if documents else {}
        written.append((target, hits, [snippets.get(place) for place in range(len(hits))]))
    for target, hits, page in written:
        for hit, snippet in zip(hits, page, strict=True):
            _put(hit, target, snippet if snippet and snippet.text else None, search.options)
    return next((page for target, _, page in written if target.scope is None), [])


def _wants(hit: Json, target: Target, search: Search) -> bool:
    """A highlight that the caller's `filter_path` removed must not come back."""
    return target.explicit or not search.filtered or target.field in as_object(hit.get("highlight"))


def _put(hit: Json, target: Target, snippet: Snippet | None, options: Options) -> None:
    added = set(target.probes)
    if snippet and target.explicit:
        hit["snippet"] = snippet.to_dict()
    elif snippet:
        hit.setdefault("highlight", {})[target.field] = [_fragment(snippet, target, options)]
        added.discard(target.field)
    _remove(hit, "highlight", added)
    if target.fetched:  # under its name, or under the path of the nested object that holds it
        _remove(hit, "fields", set(accumulate(target.field.split("."), "{}.{}".format)))


def _fragment(snippet: Snippet, target: Target, options: Options) -> str:
    text = tagged(snippet, *target.tags, escape=options.escape or target.encoded)
    opening, closing = options.rewrite_tags if snippet.method == "abstractive" else ("", "")
    return opening + text + closing


def _remove(hit: Json, section: str, keys: set[str]) -> None:
    if found := keys & as_object(hit.get(section)).keys():
        for key in found:
            del hit[section][key]
        if not hit[section]:
            del hit[section]
