"""Reads a search request: which snippets it asks for, for what words, and in what tags."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any

import msgspec

from snippetizer import SnippetizerError
from snippetizer.snippet import Method

from .query import MAX_QUERY_CHARS, TEXT_CLAUSES, Clause, clauses_for, find_clauses, words_of
from .settings import Options, Positive, checked
from .wire import Json, as_count, as_list, as_object, as_text

# Far above real use. They keep the work on a request in step with its size.
_MAX_TARGETS = 16
_MAX_HIGHLIGHTED = 500
# The keys that may hold `inner_hits`, and where each finds their default name.
_INNER_NAMES = {"nested": "path", "has_child": "type", "has_parent": "parent_type", "collapse": "field"}


class _Explicit(msgspec.Struct, forbid_unknown_fields=True):
    """`ext.snippetizer`."""

    field: str = ""
    query: str | None = None
    method: Method | None = None
    max_chars: Positive | None = None


@dataclass(frozen=True)
class Target:
    """One field for which one list of hits gets snippets.

    Attributes:
        scope: The name of the inner hits, or None for the search's own.
        explicit: Whether the snippet goes in `snippet`, and not in `highlight`.
        tags: The caller's tags for a match.
        encoded: Whether the caller asked for its highlights as HTML.
        probes: The keys of `highlight` that answer our own edit of the request.
        fetched: Whether our edit put the field in `fields`.
    """

    field: str
    query: str
    scope: str | None = None
    clauses: tuple[Clause, ...] = ()
    method: Method = "auto"
    max_chars: int = 160
    explicit: bool = True
    tags: tuple[str, str] = ("<em>", "</em>")
    encoded: bool = False
    probes: tuple[str, ...] = ()
    fetched: bool = False

    @property
    def prefix(self) -> bool:
        return any(clause.prefix for clause in self.clauses)


@dataclass(frozen=True)
class Search:
    """What a search asks of us. `size` is the most hits that can come back, inner hits included."""

    targets: tuple[Target, ...]
    options: Options
    size: int
    filtered: bool = False


@dataclass(frozen=True)
class Scope:
    """The search itself, or one of its `inner_hits`. Both take `size`, `_source`, `fields` and `highlight`."""

    name: str | None
    spec: Json
    query: Any
    nested_path: str = ""


def read_search(body: Json, params: Mapping[str, str], options: Options) -> Search:
    """Reads a search's body and URL parameters, and changes neither.

    Raises:
        SnippetizerError: `ext.snippetizer` is wrong. All other faults are left for the engine to report.
    """
    ext = as_object(body.get("ext"))
    size = as_count(params.get("size", body.get("size")), 10)
    if ext.get("snippetizer") is False:
        return Search((), options, size)
    explicit = _read_explicit(ext.get("snippetizer"), options)
    typed = explicit.query if explicit and explicit.query else as_text(as_object(ext.get("ubi")).get("user_query"))
    targets: list[Target] = []
    total = size
    for scope in scopes_of(body, params) if size else ():
        if len(highlighted(scope.spec)) > _MAX_HIGHLIGHTED:
            continue
        found = list(islice(_targets(scope, explicit, typed[:MAX_QUERY_CHARS], options), _MAX_TARGETS - len(targets)))
        targets += found
        if found and scope.name is not None:
            total += size * as_count(scope.spec.get("size"), 3)
    return Search(tuple(targets), options, total, filtered="filter_path" in params)


def strip_options(body: Json, name: str = "snippetizer") -> None:
    """Takes the options of that name out of `ext`, since the engine refuses what it does not know."""
    if name in as_object(body.get("ext")):
        del body["ext"][name]
        if not body["ext"]:
            del body["ext"]


def scopes_of(body: Json, params: Mapping[str, str]) -> list[Scope]:
    """The search, then its inner hits."""
    query = body.get("query")
    if "q" in params:
        query = {"query_string": {"query": params["q"], "default_field": params.get("df", "*"), "lenient": True}}
    queries = [query, {"knn": body.get("knn")}, body.get("retriever")]
    scopes = [Scope(None, body, queries)]
    for node in _objects([*queries, body.get("post_filter"), {"collapse": body.get("collapse")}]):
        for kind in _INNER_NAMES.keys() & node.keys():
            holder = as_object(node[kind])
            for spec in as_list(holder.get("inner_hits")):
                if isinstance(spec, dict):
                    name = as_text(spec.get("name", holder.get(_INNER_NAMES[kind])))
                    scopes.append(Scope(name, spec, holder.get("query", queries), as_text(holder.get("path"))))
    return scopes


def _objects(values: Iterable[Any]) -> Iterator[Json]:
    """At any depth, but not inside text clauses: our highlights hold those, and must not hold themselves."""
    for value in filter(None, values):
        if isinstance(value, list):
            yield from _objects(value)
        elif isinstance(value, dict):
            yield value
            yield from _objects(each for key, each in value.items() if key not in TEXT_CLAUSES)


def highlighted(spec: Json) -> dict[str, Json]:
    """The names or patterns in `highlight.fields`, which is an object or a list of them, with their own options."""
    entries = as_list(as_object(spec.get("highlight")).get("fields"))
    return {name: as_object(own) for entry in entries for name, own in as_object(entry).items()}


def highlight_options(spec: Json, field: str) -> Json | None:
    """The options with which the caller has `field` highlighted, if it has. As in the engine, the last entry wins."""
    matching = [own for name, own in highlighted(spec).items() if fnmatchcase(field, name)]
    return spec["highlight"] | matching[-1] if matching else None


def _read_explicit(given: Any, options: Options) -> _Explicit | None:
    if given is None:
        return None
    explicit = checked({} if given is True else given, _Explicit, "ext.snippetizer")
    explicit.field = explicit.field or options.fields[0]
    if not _allowed(explicit.field, options):
        allowed = ", ".join(options.fields)
        raise SnippetizerError(f"ext.snippetizer: {explicit.field!r} is not among the fields with snippets: {allowed}")
    return explicit


def _allowed(field: str, options: Options) -> bool:
    return any(field == name or field.startswith(f"{name}.") for name in options.fields)


def _targets(scope: Scope, explicit: _Explicit | None, typed: str, options: Options) -> Iterator[Target]:
    named = [name for name in highlighted(scope.spec) if "*" not in name and _allowed(name, options)]
    if explicit:
        named.append(explicit.field)
    for field in dict.fromkeys([*options.fields, *named]):
        asked = highlight_options(scope.spec, field)
        if explicit and field == explicit.field and field.startswith(scope.nested_path):
            target = _target(scope, field, asked or {}, typed, explicit.max_chars, options)
            yield replace(target, method=explicit.method or options.method)
        elif asked is not None and as_count(asked.get("number_of_fragments"), 5):
            target = _target(scope, field, asked, typed, as_count(asked.get("fragment_size"), 0), options)
            yield replace(target, explicit=False)


def _target(scope: Scope, field: str, asked: Json, typed: str, limit: int | None, options: Options) -> Target:
    clauses = clauses_for(field, find_clauses(asked.get("highlight_query", scope.query)))
    pre, post = as_list(asked.get("pre_tags")), as_list(asked.get("post_tags"))
    default = '<em class="hlt1">' if asked.get("tags_schema") == "styled" else "<em>"
    return Target(
        field,
        typed or words_of(clauses),
        scope.name,
        tuple(clauses),
        options.method,
        min(limit, max(options.max_chars_cap, options.max_chars)) if limit else options.max_chars,
        tags=(as_text(pre[0]) if pre else default, as_text(post[0]) if post else "</em>"),
        encoded=as_object(scope.spec.get("highlight")).get("encoder") == "html",
    )
