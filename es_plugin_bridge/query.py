"""Finds the user's words in the query DSL. Filters, exclusions and scoring functions are the application's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any

from .query_string import words_by_field
from .wire import Json, as_list, as_object, as_text

MAX_QUERY_CHARS = 1000
# Far above real use. They keep the work on a request in step with its size.
_MAX_CLAUSES = 200
_MAX_FIELDS = 100

# Queries and retrievers that hold others, and under which keys.
_CHILDREN = {
    "bool": ("must", "should"),
    "boosting": ("positive",),
    "dis_max": ("queries",),
    "function_score": ("query",),
    "has_child": ("query",),
    "has_parent": ("query",),
    "hybrid": ("queries",),
    "linear": ("retrievers",),
    "nested": ("query",),
    "pinned": ("organic", "retriever"),
    "rescorer": ("retriever",),
    "rrf": ("retrievers",),
    "rule": ("organic", "retriever"),
    "script_score": ("query",),
    "standard": ("query",),
    "text_similarity_reranker": ("retriever",),
}
# Clauses of the form {field: text} or {field: {key: text}}.
_MATCHES = ("match", "match_bool_prefix", "match_phrase", "match_phrase_prefix")
_TERMS = ("fuzzy", "prefix", "term", "wildcard")
_MANY_FIELDS = ("combined_fields", "multi_match")
_QUERY_STRINGS = ("query_string", "simple_query_string")
TEXT_CLAUSES = frozenset(_MATCHES + _TERMS + _MANY_FIELDS + _QUERY_STRINGS)
# Where clauses that match by meaning keep their text. None stands for a field's name.
_BY_MEANING: dict[str, list[tuple[str | None, ...]]] = {
    "knn": [("query_vector_builder", "text_embedding", "model_text"), ("query_vector_builder", "embedding", "input")],
    "linear": [("query",)],
    "neural": [(None, "query_text")],
    "neural_sparse": [(None, "query_text")],
    "rrf": [("query",)],
    "semantic": [("query",)],
    "sparse_vector": [("query",)],
    "text_expansion": [(None, "model_text")],
    "text_similarity_reranker": [("inference_text",)],
}
AS_YOU_TYPE = ("._2gram", "._3gram", "._4gram", "._index_prefix")


@dataclass(frozen=True)
class Clause:
    """One place where the request gives text to search for.

    Attributes:
        fields: The names or patterns of the fields that it searches.
        dsl: The clause itself, if a highlighter can make use of it.
        term: Whether it looks for an exact value. In another field than the snippet's, that is a filter.
    """

    text: str
    fields: tuple[str, ...] = ()
    dsl: Json | None = None
    phrase: bool = False
    prefix: bool = False
    term: bool = False

    def searches(self, field: str) -> bool:
        return any(fnmatchcase(field, name) for name in self.fields)

    def subfields(self, field: str) -> list[str]:
        """Those that it searches, such as `body.english`."""
        return [name for name in self.fields if name.startswith(f"{field}.")]


def find_clauses(query: Any) -> list[Clause]:
    """The clauses of a query, a retriever, or a list of them."""
    for children in (_CHILDREN, _CHILDREN | {"constant_score": ("filter",)}):
        clauses = [clause for clause in islice(_walk(query, children), _MAX_CLAUSES) if clause.text.strip()]
        if not all(clause.term for clause in clauses):
            break
    return clauses


def clauses_for(field: str, clauses: Sequence[Clause]) -> list[Clause]:
    """Those that search `field`. If none does, the hit matched elsewhere, and the same words still lead."""
    own = [clause for clause in clauses if clause.searches(field) or clause.subfields(field)]
    return own or [clause for clause in clauses if not clause.term]


def words_of(clauses: Sequence[Clause]) -> str:
    """The clauses as one query. Words sought both loosely and as a phrase are loose: the phrase is only a boost."""
    loose = {clause.text.casefold() for clause in clauses if not clause.phrase}
    texts: dict[str, str] = {}
    for clause in clauses:
        key = clause.text.casefold()
        texts.setdefault(key, clause.text if key in loose else '"' + clause.text.replace('"', " ") + '"')
    return " ".join(texts.values())[:MAX_QUERY_CHARS]


def _walk(node: Any, children: dict[str, tuple[str, ...]]) -> Iterator[Clause]:
    for query in as_list(node):
        for kind, given in as_object(query).items():
            spec = as_object(given)
            if kind == "retriever":
                yield from _walk(given, children)
            elif kind in _MATCHES or kind in _TERMS:
                yield from _one_field(kind, spec)
            elif kind in _MANY_FIELDS:
                yield _many_fields(kind, spec)
            elif kind in _QUERY_STRINGS:
                yield from _query_string(kind, spec)
            for path in _BY_MEANING.get(kind, ()):
                yield from (Clause(as_text(_follow(each, path))) for each in as_list(given))
            for key in children.get(kind, ()):
                yield from _walk(spec.get(key), children)


def _one_field(kind: str, spec: Json) -> Iterator[Clause]:
    for field, given in spec.items():
        text = as_text(given.get("query", given.get("value")) if isinstance(given, dict) else given)
        yield Clause(
            text.replace("*", "") if kind == "wildcard" else text,
            (field,),
            {kind: spec},
            phrase=kind == "match_phrase" and not as_object(given).get("slop"),
            prefix=kind.endswith(("prefix", "wildcard")) or field.endswith(AS_YOU_TYPE),
            term=kind in _TERMS,
        )


def _many_fields(kind: str, spec: Json) -> Clause:
    fields, how = _fields(spec.get("fields")), as_text(spec.get("type"))
    return Clause(
        as_text(spec.get("query")),
        fields,
        {kind: spec},
        phrase=how == "phrase" and not spec.get("slop"),
        prefix=how.endswith("prefix") or any(field.endswith(AS_YOU_TYPE) for field in fields),
    )


def _query_string(kind: str, spec: Json) -> Iterator[Clause]:
    default = _fields(spec.get("fields") or spec.get("default_field"))
    query = as_text(spec.get("query"))[:MAX_QUERY_CHARS]
    for field, words in words_by_field(query, simple=kind == "simple_query_string").items():
        yield Clause(words.replace("*", ""), (field,) if field else default, {kind: spec}, prefix=words.endswith("*"))


def _fields(given: Any) -> tuple[str, ...]:
    return tuple(as_text(field).partition("^")[0] for field in as_list(given)[:_MAX_FIELDS]) or ("*",)


def _follow(value: Any, path: tuple[str | None, ...]) -> Any:
    for key in path:
        members = as_object(value)
        value = members.get(key) if key else next(iter(members.values()), None)
    return value
