"""Elasticsearch or OpenSearch as a `SearchIndex`, which is what `--url` gives the commands."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from snippetizer import Document, SnippetizerError
from snippetizer.corpus import Entry
from snippetizer.index import Changes, Connection, Hit

from .connection import Engine, path_of
from .hits import document_of, hits_of, values_of
from .loading import load
from .request import Target
from .settings import Options
from .wire import Json, as_list, as_object, encode, parse_reply

_QUOTED = re.compile('["“„]([^"“”„]*)["”“]')


def search_body(query: str, field: str, title_field: str, size: int, fragment_chars: int) -> Json:
    """A search for any of the words and quoted phrases of `query`, in which nothing else is syntax.

    The hits have the engine's fragments, the best first, as escaped HTML.
    """
    fields = list(dict.fromkeys([field, title_field]))
    wanted = [(phrase, "phrase") for phrase in _QUOTED.findall(query)] + [(_QUOTED.sub(" ", query), "most_fields")]
    clauses = [
        {"multi_match": {"query": text, "type": kind, "fields": fields, "lenient": True}}
        for text, kind in wanted
        if text.strip()
    ]
    fragments = {"fragment_size": fragment_chars, "no_match_size": fragment_chars, "order": "score"}
    return {
        "query": {"bool": {"should": clauses, "minimum_should_match": 1}} if clauses else {"match_none": {}},
        "size": size,
        "_source": fields,
        "highlight": {"encoder": "html", "fields": {field: fragments}},
    }


def highlighter_failed(data: bytes) -> bool:
    """Whether a hit was too long for the engine's highlighter, which fails its shard or the whole search."""
    reply = as_object(parse_reply(data)) if b"max_analyzed_offset" in data else {}
    return "error" in reply or bool(as_object(reply.get("_shards")).get("failed"))


def fragment_of(hit: Json, field: str) -> str:
    return str(next(iter(as_list(as_object(hit.get("highlight")).get(field))), ""))


def title_of(hit: Json, options: Options) -> str | None:
    return next(filter(None, values_of(hit, options.title_field)), None)


class ClusterIndex:
    """A `SearchIndex` in an engine."""

    def __init__(self, connection: Connection) -> None:
        self._engine = Engine(connection)

    def add(self, name: str, entries: Iterable[Entry], *, prune: Sequence[Path] = ()) -> Changes:
        return load(self._engine, _one_index(name), entries, prune)

    def search(
        self, name: str, query: str, *, field: str = "text", size: int = 10, fragment_chars: int | None = None
    ) -> list[Hit]:
        options = Options()
        body = search_body(query, field, options.title_field, size, fragment_chars or options.max_chars)
        status, data = self._engine.send("POST", f"{path_of(name)}/_search", encode(body))
        if highlighter_failed(data):
            del body["highlight"]
            status, data = self._engine.send("POST", f"{path_of(name)}/_search", encode(body))
        hits = hits_of(self._engine.parse(status, data))
        if not any(any(values_of(hit, field)) for hit in hits):
            self._require_field(name, field)
        target = Target(field, query, encoded=True)
        return [
            Hit(
                hit["_id"],
                hit["_score"],
                document_of(hit, target, options) or Document("", title=title_of(hit, options)),
                fragment_of(hit, field) if fragment_chars else None,
            )
            for hit in hits
        ]

    def counts(self) -> dict[str, int]:
        return self._engine.document_counts()

    def drop(self, name: str) -> None:
        self._engine.call("DELETE", _one_index(name))

    def close(self) -> None:
        self._engine.close()

    def _require_field(self, name: str, field: str) -> None:
        """To the engine, a field that does not exist is only one that matches nothing."""
        known = self._engine.field_kinds(name)
        if known and field not in known:
            texts = ", ".join(sorted(each for each, kinds in known.items() if "text" in kinds)) or "none"
            raise SnippetizerError(f"The index '{name}' has no field '{field}'. Its text fields are: {texts}.")


def _one_index(name: str) -> str:
    """The path of an index to write to, where a pattern would reach others than were meant."""
    if not name or name.startswith(("_", "-")) or name in (".", "..") or re.search("[*?,]", name):
        raise SnippetizerError(f"{name!r} is not the name of one index.")
    return path_of(name)
