"""What is sent to the engine, and what the caller gets when something goes wrong."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from opensearchpy import OpenSearch, TransportError
from prometheus_client import REGISTRY

from es_plugin_bridge import with_snippets
from snippetizer import Snippet, Snippetizer
from tests.fixtures.relay import Reply

QUERY = {"query": {"match": {"body": "ferry"}}}
HIGHLIGHT = QUERY | {"highlight": {"fields": {"body": {}}}}
EXPLICIT = QUERY | {"ext": {"snippetizer": {"field": "body"}}}
TEXTS = ["A ferry ticket costs six pounds.", "The night ferry sails at nine."]


@pytest.fixture
def relay(start_relay):
    return start_relay()


@pytest.fixture
def wrap(relay, articles):
    def wrapped(**options):
        client = with_snippets(OpenSearch(relay.url, max_retries=0), fields=["body"], **options)
        client.search(index=articles, body=EXPLICIT | {"query": {"match_none": {}}})  # learns which engine this is
        relay.requests.clear()
        return client

    return wrapped


def edited(request):
    return b"no_match_size" in request.body


def refusing_edits(reply):
    return lambda request, forward: reply if edited(request) else forward(request)


def failures(stage):
    return REGISTRY.get_sample_value("snippetizer_failures_total", {"stage": stage}) or 0


def snippets(reply, key="text"):
    return [hit["snippet"][key] for hit in reply["hits"]["hits"]]


def error(status, kind):
    return {"error": {"type": kind, "root_cause": [{"type": kind, "reason": kind}]}, "status": status}


def shard_failure(kind, **more):
    return Reply.of(200, {"_shards": {"failed": 1, "failures": [{"reason": {"type": kind}}]}, **more})


def test_a_search_costs_one_request(wrap, relay, articles):
    assert snippets(wrap().search(index=articles, body=EXPLICIT)) == TEXTS
    assert len(relay.requests) == 1


@pytest.mark.parametrize("refusal", [Reply.of(400, error(400, "parsing_exception")), shard_failure("null_pointer")])
def test_a_refused_edit_is_followed_by_the_original_once(wrap, relay, articles, refusal, caplog):
    client, before = wrap(), failures("edit")
    relay.intercept = refusing_edits(refusal)
    assert snippets(client.search(index=articles, body=EXPLICIT)) == TEXTS
    assert [json.loads(request.body) for request in relay.requests[1:]] == [QUERY]
    assert failures("edit") == before + 1
    assert "refused an edited search" in caplog.text


def test_the_callers_own_fault_is_not_counted_as_ours(wrap, articles):
    client, before = wrap(), failures("edit")
    with pytest.raises(TransportError, match="nonsense"):
        client.search(index=articles, body=EXPLICIT | {"nonsense": 1})
    assert failures("edit") == before


@pytest.mark.parametrize(
    "reply",
    [
        Reply.of(429, error(429, "too_many_requests")),
        Reply.of(504, error(504, "gateway")),
        Reply.of(500, error(500, "timeout_exception")),
        shard_failure("es_rejected_execution_exception"),
        shard_failure("other", timed_out=True),
    ],
    ids=["429", "504", "500", "rejected shard", "timed out"],
)
def test_a_struggling_engine_is_not_asked_again(wrap, relay, articles, reply):
    client = wrap()
    relay.intercept = lambda request, forward: reply
    assert client.search(index=articles, body=EXPLICIT, ignore=(429, 500, 504)) == json.loads(reply.body)
    assert len(relay.requests) == 1


def test_only_the_refused_search_of_an_msearch_is_sent_again(wrap, relay, articles):
    def refuse_the_second(request, forward):
        data = json.loads(forward(request).body)
        if edited(request):
            data["responses"][1:] = [error(400, "illegal_argument_exception"), error(429, "too_many_requests")]
        return Reply.of(200, data)

    client = wrap()
    relay.intercept = refuse_the_second
    lines = [{}, EXPLICIT, {}, EXPLICIT | {"size": 1}, {}, EXPLICIT]
    first, second, third = client.msearch(index=articles, body=lines)["responses"]
    assert (snippets(first), snippets(second), third["status"]) == (TEXTS, TEXTS[:1], 429)
    assert [json.loads(line) for line in relay.requests[1].body.splitlines()] == [{}, QUERY | {"size": 1}]


def test_a_second_try_that_cannot_be_put_in_its_place_fails_no_search(wrap, relay, articles):
    def refuse_the_second(request, forward):
        data = json.loads(forward(request).body)
        if edited(request):
            data["responses"].append(error(400, "illegal_argument_exception"))
        return Reply.of(200, data)

    client = wrap()
    relay.intercept = refuse_the_second
    lines = [{}, EXPLICIT, {}, EXPLICIT | {"query": {"match": {"body": "zeppelin"}}}]
    reply = client.msearch(index=articles, body=lines, filter_path="responses.hits.hits._source")
    assert [len(each["hits"]["hits"]) for each in reply["responses"]] == [2]


def test_the_engines_spelling_of_its_highlight_limit_is_learnt_once(wrap, relay, articles):
    def elasticsearch(request, forward):
        if b"max_analyzer_offset" in request.body:
            return Reply.of(400, error(400, "[highlight_field] unknown field [max_analyzer_offset]"))
        return forward(replace(request, body=request.body.replace(b',"max_analyzed_offset":999999', b"")))

    relay.intercept = elasticsearch
    assert snippets(wrap().search(index=articles, body=EXPLICIT)) == TEXTS
    assert [b"max_analyzed_offset" in request.body for request in relay.requests] == [True]


@pytest.mark.parametrize(
    "search",
    [
        {"query": {"hybrid": {"queries": [QUERY["query"], {"knn": {"vector": {"vector": [1], "k": 2}}}]}}},
        {"knn": {"query_vector_builder": {"text_embedding": {"model_text": "ferry"}}}},
        {"retriever": {"rrf": {"retrievers": [{"standard": QUERY}]}}},
    ],
    ids=["hybrid", "knn", "rrf"],
)
def test_a_vector_search_succeeds_on_an_engine_that_cannot_highlight_it(wrap, relay, articles, search):
    """The engine here has no vector plugins, so the relay plays their part."""

    def vector_engine(request, forward):
        if b"highlight" in request.body:
            return Reply.of(400, error(400, "illegal_argument_exception"))
        assert json.loads(request.body) == search
        request.body = json.dumps(QUERY).encode()
        return forward(request)

    client = wrap()
    relay.intercept = vector_engine
    assert snippets(client.search(index=articles, body=search | {"ext": {"snippetizer": {}}})) == TEXTS


def test_a_failure_of_ours_gives_the_engines_own_reply(wrap, relay, articles, monkeypatch, caplog):
    client, before = wrap(), failures("enrich")
    monkeypatch.setattr(Snippetizer, "snippets", lambda *_, **__: 1 / 0)
    reply = client.search(index=articles, body=HIGHLIGHT)
    assert reply["hits"] == OpenSearch(relay.url).search(index=articles, body=HIGHLIGHT)["hits"]
    assert failures("enrich") == before + 1
    assert "ZeroDivisionError" in caplog.text


def test_hits_past_the_cap_keep_the_engines_reply(wrap, relay, articles):
    first, second = wrap(max_hits=1).search(index=articles, body=EXPLICIT)["hits"]["hits"]
    assert (first["snippet"]["text"], "snippet" in second) == (TEXTS[0], False)
    assert [json.loads(request.body) for request in relay.requests] == [QUERY]


@pytest.mark.parametrize(
    ("path", "expected"),
    [("hits.hits._id", {"_id"}), ("hits.hits._source", {"_source"}), ("hits.hits.highlight", {"highlight"})],
)
def test_what_filter_path_removed_stays_removed(wrap, articles, path, expected):
    hits = wrap().search(index=articles, body=HIGHLIGHT, filter_path=path)["hits"]["hits"]
    assert [set(hit) for hit in hits] == [expected, expected]
    assert json.dumps(hits, ensure_ascii=False).isascii()


def test_an_msearch_whose_replies_lost_their_places_shows_nothing_of_ours(wrap, articles):
    lines = [{}, HIGHLIGHT | {"query": {"match": {"body": "zeppelin"}}}, {}, HIGHLIGHT]
    (only,) = wrap().msearch(index=articles, body=lines, filter_path="responses.hits.hits.highlight")["responses"]
    assert only["hits"]["hits"][0]["highlight"]["body"][0].isascii()


def test_a_point_in_time_search_keeps_its_id_and_sort(wrap, articles, elastic):
    if "distribution" in elastic.info()["version"]:
        pit = wrap().create_pit(index=articles, keep_alive="10s")["pit_id"]
    else:
        pit = elastic.open_point_in_time(index=articles, keep_alive="10s")["id"]
    reply = wrap().search(body=EXPLICIT | {"pit": {"id": pit}, "sort": ["_score", "_doc"]})
    assert snippets(reply) == TEXTS
    assert reply["pit_id"]
    assert all(hit["sort"] for hit in reply["hits"]["hits"])


@pytest.fixture
def model(monkeypatch):
    """`model(write)` has `write(**options)` stand in for the model's part of the flow."""
    real = Snippetizer.snippets

    def install(write):
        def snippets(self, query, documents, **options):
            if options["method"] == "extractive":
                return real(self, query, documents, **options)
            return [write(**options)] * len(documents)

        monkeypatch.setattr(Snippetizer, "snippets", snippets)

    return install


REWRITE = Snippet("Ferry & bus.", "abstractive", "stand-in", ((0, 5),))


def test_a_rewrite_is_wrapped_in_the_operators_tags_and_a_quotation_is_not(wrap, articles, model):
    model(lambda **_: REWRITE)
    for method, expected in [
        ("auto", "<i><em>Ferry</em> &amp; bus.</i>"),
        ("extractive", "A <em>ferry</em> ticket costs six pounds."),
    ]:
        reply = wrap(method=method, rewrite_tags=("<i>", "</i>")).search(index=articles, body=HIGHLIGHT)
        assert reply["hits"]["hits"][0]["highlight"]["body"] == [expected]


def test_a_model_that_fails_gives_the_fallback(wrap, articles, model):
    model(lambda **_: 1 / 0)
    reply = wrap().search(index=articles, body=EXPLICIT)
    assert (snippets(reply), snippets(reply, "fallback_reason")) == (TEXTS, ["error"] * 2)


def test_overload_sheds_the_model_and_not_the_search(wrap, articles, model):
    client, busy, released = wrap(queue=1, deadline=30), threading.Event(), threading.Event()
    model(lambda **_: busy.set() or (released.wait(30) and REWRITE))
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(client.search, index=articles, body=EXPLICIT)
        assert busy.wait(30)
        shed = client.search(index=articles, body=EXPLICIT)
        released.set()
    assert (snippets(shed), snippets(shed, "fallback_reason")) == (TEXTS, ["overload"] * 2)
    assert snippets(slow.result(), "method") == ["abstractive"] * 2


def test_a_model_that_hangs_holds_no_search_past_its_deadline_and_is_given_no_more(wrap, articles, model):
    client, started, released = wrap(deadline=0.5), [], threading.Event()
    model(lambda **_: started.append(1) or (released.wait(30) and REWRITE))
    reasons = [snippets(client.search(index=articles, body=EXPLICIT), "fallback_reason")[0] for _ in range(2)]
    released.set()
    assert (reasons, started) == (["deadline", "overload"], [1])


def test_the_model_still_serves_after_the_application_forks(engine_url, articles):
    script = f"""
import os
from opensearchpy import OpenSearch
from es_plugin_bridge import with_snippets

client = with_snippets(OpenSearch({engine_url!r}), fields=["body"], deadline=10)
search = lambda: client.search(index={articles!r}, body={EXPLICIT!r})["hits"]["hits"][0]["snippet"]["fallback_reason"]
print(search(), flush=True)
if os.fork():
    os.wait()
else:
    print(search(), flush=True)
    os._exit(0)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["fits", "fits"]


def test_callers_with_different_credentials_share_no_cache(elastic, articles, model):
    scopes = []
    model(lambda **options: scopes.append(options["cache_scope"]) or REWRITE)
    client = with_snippets(elastic, fields=["body"])
    for key, trace in [("ann", "1"), ("ann", "2"), ("bob", "3")]:
        client.options(api_key=key, opaque_id=trace).search(index=articles, **EXPLICIT)
    assert scopes[0] == scopes[1] != scopes[2]
