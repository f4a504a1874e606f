"""Both official clients, sync and async, through the wrapper and through the proxy."""

import asyncio
import copy
import inspect

import elasticsearch
import opensearchpy
import pytest
from elasticsearch import helpers

from es_plugin_bridge import add_snippets, with_snippets
from snippetizer import Snippetizer, SnippetizerError

CLIENTS = [
    elasticsearch.Elasticsearch,
    elasticsearch.AsyncElasticsearch,
    opensearchpy.OpenSearch,
    opensearchpy.AsyncOpenSearch,
]
QUERY = {"query": {"match": {"body": "night ferry"}}}
HIGHLIGHT = QUERY | {"highlight": {"fields": {"body": {}}}}
EXPLICIT = QUERY | {"ext": {"snippetizer": {"field": "body"}}}
FRAGMENTS = [["The <em>night ferry</em> sails at nine."], ["A <em>ferry</em> ticket costs six pounds."]]
TEXTS = ["The night ferry sails at nine.", "A ferry ticket costs six pounds."]


@pytest.fixture(scope="module")
def proxy(start_proxy, elastic_url):
    return start_proxy("--url", elastic_url, "--field", "body")


@pytest.fixture(params=CLIENTS, ids=lambda kind: kind.__name__)
def kind(request):
    return request.param


@pytest.fixture(params=["wrapper", "proxy"])
def call(request, kind, elastic_url, proxy):
    """`call(name, **arguments)` runs one method of the client, whether it is sync or async."""
    if request.param == "wrapper":
        client = with_snippets(kind(elastic_url, http_compress=True), fields=["body"])
    else:
        client = kind(proxy.url, http_compress=True)
    with asyncio.Runner() as runner:

        def run(name, **arguments):
            result = getattr(client, name)(**arguments)
            result = runner.run(result) if inspect.iscoroutine(result) else result
            return getattr(result, "body", result)

        yield run
        run("close")


def fragments(reply):
    return [[text.replace("</em> <em>", " ") for text in hit["highlight"]["body"]] for hit in reply["hits"]["hits"]]


def texts(reply):
    return [hit["snippet"]["text"] for hit in reply["hits"]["hits"]]


def test_search_gives_snippets_in_both_modes(call, articles):
    body = copy.deepcopy(HIGHLIGHT)
    assert fragments(call("search", index=articles, body=body)) == FRAGMENTS
    assert body == HIGHLIGHT
    assert texts(call("search", index=articles, body=EXPLICIT)) == TEXTS


def test_msearch_serves_each_search_by_itself(call, articles):
    lines = [{}, HIGHLIGHT, {"index": f"{articles}-gone"}, EXPLICIT, {"index": [articles]}, EXPLICIT, {}, QUERY]
    highlighted, failed, explicit, plain = call("msearch", index=articles, body=lines)["responses"]
    assert fragments(highlighted) == FRAGMENTS
    assert failed["status"] == 404
    assert texts(explicit) == TEXTS
    assert all(hit.keys() == {"_index", "_id", "_score", "_source"} for hit in plain["hits"]["hits"])


def test_other_calls_and_errors_are_the_clients_own(call, articles):
    assert call("count", index=articles)["count"] == 3
    with pytest.raises((elasticsearch.NotFoundError, opensearchpy.NotFoundError)):
        call("search", index=f"{articles}-gone", body=HIGHLIGHT)
    with pytest.raises((elasticsearch.BadRequestError, opensearchpy.RequestError), match="nonsense"):
        call("search", index=articles, body=HIGHLIGHT | {"query": {"nonsense": {}}})


def test_the_wrapper_survives_options_and_leaves_the_original_alone(elastic, articles):
    wrapped = with_snippets(elastic, fields=["body"])
    assert isinstance(wrapped, elasticsearch.Elasticsearch)
    assert texts(wrapped.options(request_timeout=30).options(opaque_id="x").search(index=articles, **EXPLICIT)) == TEXTS
    assert wrapped.options(ignore_status=404).search(index=f"{articles}-gone", **HIGHLIGHT)["status"] == 404
    with pytest.raises(elasticsearch.BadRequestError):
        elastic.search(index=articles, **EXPLICIT)


def test_a_scroll_shows_nothing_of_ours_on_its_later_pages(elastic, articles):
    hits = list(helpers.scan(with_snippets(elastic, fields=["body"]), HIGHLIGHT, index=articles, size=1))
    assert len(hits) == 2
    assert all(text.isascii() and "<em>" in text for hit in hits for text in hit["highlight"]["body"])


def test_the_wrapper_takes_options_for_each_index(elastic, articles, tmp_path):
    file = tmp_path / "settings.toml"
    file.write_text('[indexes."snippetizer-*"]\nfields = ["body"]\nescape = false')
    reply = with_snippets(elastic, settings=file).search(
        index=articles, **HIGHLIGHT | {"query": {"match": {"body": "dogs"}}}
    )
    assert fragments(reply) == [["<em>Dogs</em> travel free & bicycles cost two pounds."]]


def test_the_wrapper_names_what_is_wrong(elastic, articles, tmp_path):
    with pytest.raises(SnippetizerError, match="max_char"):
        with_snippets(elastic, max_char=80)
    with pytest.raises(SnippetizerError, match="model folder"):
        with_snippets(elastic, model=tmp_path)
    with pytest.raises(SnippetizerError, match="not str"):
        with_snippets("http://localhost:9200")
    with pytest.raises(SnippetizerError, match="'body' is not among"):
        with_snippets(elastic, fields=["title"]).search(index=articles, **EXPLICIT)


def test_hits_in_hand_gain_snippets(elastic, articles):
    reply = elastic.search(index=articles, **QUERY)
    hits = [*reply["hits"]["hits"], {"_id": "no text"}]
    assert add_snippets(hits, "night ferry", field="body", snippetizer=Snippetizer(method="extractive")) is hits
    assert texts(reply) == TEXTS
    assert hits[-1] == {"_id": "no text"}


def test_hits_that_come_one_by_one_are_not_used_up():
    hits = add_snippets(({"_source": {"body": text}} for text in TEXTS), "ferry", field="body")
    assert [hit["snippet"]["text"] for hit in hits] == TEXTS
