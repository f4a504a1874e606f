"""Edits a search so that its reply holds each field's whole text, and where the engine matched in it."""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase

from .query import AS_YOU_TYPE, words_of
from .request import Scope, Search, Target, highlight_options, highlighted, scopes_of
from .wire import Json, as_list, as_object, as_text

# Private-use characters survive the engine's trimming, and no stored text can know the nonce.
_NONCE = secrets.token_hex(3)
SENTINELS = (f"\ue000{_NONCE}\ue000", f"\ue001{_NONCE}\ue001")

# The option that stops the highlighter before it fails on a long text. Each engine refuses the other's spelling.
ELASTICSEARCH_CAP, OPENSEARCH_CAP = "max_analyzed_offset", "max_analyzer_offset"
_ANALYSED_CHARS = 999_999
_ALL_CHARS = 2**30
_MAX_SUBFIELDS = 2
_NOT_WORDS = (".keyword", ".raw", *AS_YOU_TYPE)


def edit_search(body: Json, params: Mapping[str, str], search: Search, cap: str) -> Search:
    """Edits `body` in place. The search that it returns notes what was added, so that the reply can be rid of it."""
    scopes = {scope.name: scope for scope in scopes_of(body, params)}
    # Some engines refuse to highlight a ranking.
    may_highlight = "highlight" in body or not body.keys() & {"rank", "retriever"}
    # All is decided before anything is changed, so that one target's edit is not taken for the caller's wish.
    targets = [
        replace(
            target,
            probes=_probes(scopes[target.scope], target, search) if may_highlight or not target.explicit else (),
            fetched=target.explicit and _must_fetch(scopes[target.scope], params, target.field),
        )
        for target in search.targets
    ]
    for target in targets:
        spec = scopes[target.scope].spec
        if target.probes:
            _add_probes(spec, target, cap)
        if target.fetched:
            spec["fields"] = [*as_list(spec.get("fields")), target.field]
    return replace(search, targets=tuple(targets))


def _probes(scope: Scope, target: Target, search: Search) -> tuple[str, ...]:
    """The fields to have highlighted: the target's, or those of its subfields by whose analysers the hit matched."""
    field = target.field
    searched = dict.fromkeys(name for clause in target.clauses for name in clause.subfields(field))
    of_words = [name for name in searched if "*" not in name and not name.endswith(_NOT_WORDS)][:_MAX_SUBFIELDS]
    subfields = [] if search.filtered else [name for name in of_words if highlight_options(scope.spec, name) is None]
    if target.explicit and highlight_options(scope.spec, field) is not None:
        return tuple(subfields)  # a field has one highlight, and this one is the caller's
    if subfields and not any(clause.searches(field) for clause in target.clauses):
        return tuple(subfields)
    return field, *subfields


def _add_probes(spec: Json, target: Target, cap: str) -> None:
    if not isinstance(highlight := spec.setdefault("highlight", {}), dict):
        return  # the engine will say what is wrong
    theirs = highlighted(spec).get(target.field, {})
    asked = highlight_options(spec, target.field) or {}
    ours = {
        name: {key: value for key, value in theirs.items() if key != "matched_fields"}
        | {
            "type": "unified",
            "number_of_fragments": 0,
            "no_match_size": _ALL_CHARS,
            "pre_tags": [SENTINELS[0]],
            "post_tags": [SENTINELS[1]],
            cap: asked.get(cap, _ANALYSED_CHARS),
        }
        | _what_to_mark(target, name)
        for name in target.probes
    }
    # Ours go last, where they win over a wildcard.
    kept = {name: own for name, own in highlighted(spec).items() if target.explicit or name != target.field}
    listed = isinstance(highlight.get("fields"), list)
    highlight["fields"] = [{name: own} for name, own in (kept | ours).items()] if listed else kept | ours


def _what_to_mark(target: Target, probe: str) -> Json:
    """The user's clauses alone, since the whole query would have the terms of its filters marked too."""
    if not target.query:
        return {}
    clauses = list({id(each): each for clause in target.clauses if (each := clause.dsl)}.values())
    if not clauses or target.query.replace('"', "") != words_of(target.clauses).replace('"', ""):
        words = {"query": target.query, "fields": [probe], "flags": "PHRASE|WHITESPACE", "lenient": True}
        return {"highlight_query": {"simple_query_string": words}}
    return {
        "highlight_query": {"bool": {"should": clauses}},
        "require_field_match": any(clause.searches(probe) for clause in target.clauses),
    }


def _must_fetch(scope: Scope, params: Mapping[str, str], field: str) -> bool:
    """Whether `_source` may lack the field. A highlight is trimmed and skips values, so evidence would be off."""
    spec = scope.spec
    url = params if scope.name is None else {}
    if "stored_fields" in spec or "stored_fields" in url:
        return False
    for entry in (*as_list(spec.get("fields")), *as_list(spec.get("docvalue_fields"))):
        if fnmatchcase(field, as_text(as_object(entry).get("field", entry))):
            return False
    if field in as_object(spec.get("script_fields")):
        return False
    if "." in field and "fields" in spec:
        return False  # Elasticsearch groups nested fields under their path, where ours would mix with the caller's
    source = spec.get("_source", "script_fields" not in spec)
    return any(name.startswith("_source") for name in url) or not (source is True or field in as_list(source))
