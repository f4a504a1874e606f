"""Runs searches on a user's own cluster with and without snippets, and finds what else changed. It only reads."""

import json
import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from snippetizer import SnippetizerError

from .call import Call, Reply
from .connection import Engine, RefusedError, path_of
from .exchange import Bridge
from .hits import hits_in_scope, hits_of, values_of
from .metrics import SNIPPETS
from .request import Search, read_search, strip_options
from .wire import Json, as_object, encode, parse_reply

SAMPLES = 5
# Both runs must reach the same copy of each shard, or their scores may differ.
_SAME_SHARDS = "preference=snippetizer-doctor"
_TWO_WORDS = re.compile(r"\b[^\W\d_]{4,20} [^\W\d_]{4,20}\b")
_WORD = re.compile(r"\w{1,20}")
_MISSING = object()


@dataclass
class Findings:
    """What the searches showed.

    Attributes:
        direct, added: The seconds of each search alone, and the more that it took with snippets.
        snippets: How many there were, by method and fallback reason.
        resent: Searches that had to be sent again without our edit.
        unsteady: Searches that could not be compared, since the engine's own reply changed meanwhile.
    """

    direct: list[float] = field(default_factory=list)
    added: list[float] = field(default_factory=list)
    snippets: Counter[tuple[str, str]] = field(default_factory=Counter)
    differences: list[str] = field(default_factory=list)
    resent: int = 0
    unsteady: int = 0


def engine_name(engine: Engine) -> str:
    try:
        version = as_object(engine.call("GET", "/").get("version"))
    except RefusedError as error:
        if error.status != 403:
            raise
        return "unknown (these credentials may not ask)"
    return f"{'OpenSearch' if version.get('distribution') == 'opensearch' else 'Elasticsearch'} {version.get('number')}"


def largest_index(engine: Engine) -> str:
    if not (counts := engine.document_counts()):
        raise SnippetizerError("The engine has no index. Load one with `snippetizer index --url`.")
    return max(counts, key=counts.__getitem__)


def longest_field(engine: Engine, index: str) -> str:
    """The text field with the most text in a few documents."""
    hits = hits_of(engine.call("POST", f"{path_of(index)}/_search", {"size": SAMPLES}))
    names = [name for name, kinds in sorted(engine.field_kinds(index).items()) if kinds & {"text", "match_only_text"}]
    if not names:
        raise SnippetizerError(f"The index '{index}' has no text field. Name another with --index.")
    return max(names, key=lambda name: sum(len(value) for hit in hits for value in values_of(hit, name)))


def read_body(path: Path) -> Json:
    try:
        body = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise SnippetizerError(f"{path}: not JSON: {error}") from None
    if not isinstance(body, dict):
        raise SnippetizerError(f"{path}: a search's body is a JSON object")
    return body


def sample_queries(engine: Engine, index: str, name: str) -> list[str]:
    """Words from the middle of a few documents."""
    body = {"size": SAMPLES, "query": {"exists": {"field": name}}}
    queries = []
    for hit in hits_of(engine.call("POST", f"{path_of(index)}/_search", body)):
        text = "\n".join(values_of(hit, name))[:10_000]
        found = _TWO_WORDS.findall(text) or _WORD.findall(text)
        queries += found[len(found) // 2 :][:1]
    if not queries:
        raise SnippetizerError(f"No document of '{index}' has text in '{name}'. Name the field with --field.")
    return list(dict.fromkeys(queries))


def usual_searches(query: str, name: str) -> dict[str, Json]:
    """The ways in which applications commonly ask for a field's fragments."""
    match = {"match": {name: query}}
    highlight: Json = {"fields": {name: {}}}
    return {
        "highlight": {"query": match, "highlight": highlight},
        "ext.snippetizer": {"query": match, "ext": {"snippetizer": {"field": name}}},
        "no _source": {"query": {"match_phrase": {name: query}}, "_source": False, "highlight": highlight},
        "filter and sort": {
            "query": {"bool": {"must": {"simple_query_string": {"query": query, "fields": [name]}}}},
            "post_filter": {"exists": {"field": name}},
            "sort": ["_score", "_doc"],
            "highlight": highlight | {"pre_tags": ["<b>"], "post_tags": ["</b>"], "encoder": "html"},
        },
    }


def examine(engine: Engine, bridge: Bridge, index: str, searches: dict[str, Json]) -> Findings:
    """Runs each of the named search bodies, straight and through `bridge`."""
    path = f"{path_of(index)}/_search?{_SAME_SHARDS}"
    sent: list[bytes] = []

    def send(body: bytes) -> Reply:
        sent.append(body)
        status, data = engine.send("POST", path, body)
        return Reply(status, parse_reply(data), data)

    def with_snippets(body: bytes, user: str) -> Reply:
        exchange = bridge.begin(Call(index, {}, {"user": user}, body))  # a new user each time finds nothing cached
        return exchange.run_sync(send) if exchange else send(body)

    with_snippets(encode(next(iter(searches.values()))), "")  # warms the model, and learns the engine's dialect
    findings, counted = Findings(), _snippet_counts()
    for label, body in searches.items():
        search = read_search(body, {}, bridge.settings.options_for(index))
        if not search.targets:
            raise SnippetizerError(f"{label} asks for no snippet: it highlights none of the fields named by --field.")
        asked = encode(body)
        strip_options(body)
        before = send(encode(body))  # also warms the engine's caches for both timed runs
        if before.status != 200:
            raise SnippetizerError(f"{label}: {RefusedError(before.status, before.native)}")
        sent.clear()
        start = time.perf_counter()
        ours = with_snippets(asked, label)
        middle = time.perf_counter()
        findings.resent += len(sent) > 1
        after = send(encode(body))
        findings.direct.append(time.perf_counter() - middle)
        findings.added.append(middle - start - findings.direct[-1])

        theirs = _comparable(before, search)
        if theirs != _comparable(after, search):
            findings.unsteady += 1
        else:
            findings.differences += (f"{label}: {each}" for each in _differences(theirs, _comparable(ours, search)))
    findings.snippets = _snippet_counts() - counted
    return findings


def _snippet_counts() -> Counter[tuple[str, str]]:
    samples = (sample for metric in SNIPPETS.collect() for sample in metric.samples if sample.name.endswith("_total"))
    return Counter({(each.labels["method"], each.labels["fallback_reason"]): int(each.value) for each in samples})


def _comparable(reply: Reply, search: Search) -> Json:
    """The reply without what is meant to differ: the engine's time, and the snippets or what they replace."""
    data = reply.data or {}
    data.pop("took", None)
    for target in search.targets:
        for hit in hits_in_scope(hits_of(data), target.scope):
            if target.explicit:
                hit.pop("snippet", None)
            else:
                hit.setdefault("highlight", {}).pop(target.field, None)
    return {"status": reply.status} | data


def _differences(theirs: Any, ours: Any, path: str = "") -> Iterator[str]:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key in theirs | ours:
            yield from _differences(theirs.get(key, _MISSING), ours.get(key, _MISSING), f"{path}.{key}".lstrip("."))
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        for place, value in enumerate(theirs):
            yield from _differences(value, ours[place], f"{path}[{place}]")
    elif theirs != ours:
        yield f"{path} is {_shown(theirs)} from the engine, but {_shown(ours)} with snippets"


def _shown(value: Any) -> str:
    text = "missing" if value is _MISSING else encode(value).decode()
    return text if len(text) <= 60 else text[:59] + "…"
