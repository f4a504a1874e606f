"""The bundled model itself, in front of a real engine."""

import json
from pathlib import Path

import pytest
from elasticsearch import Elasticsearch

from es_plugin_bridge import with_snippets

CORPUS = Path(__file__).parents[2] / "examples" / "demo" / "corpus.jsonl"
QUERIES = CORPUS.with_name("queries.txt").read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="module")
def demo(make_index):
    rows = map(json.loads, CORPUS.read_text(encoding="utf-8").splitlines())
    return make_index({row["id"]: {"title": row.get("title"), "text": row["text"]} for row in rows})


def snippets(client, index, query, **more):
    reply = client.search(index=index, query={"match": {"text": query}}, ext={"snippetizer": {}}, **more)
    return [hit["snippet"] for hit in reply["hits"]["hits"]]


def test_the_proxy_and_the_wrapper_give_the_same_model_snippets(start_proxy, elastic_url, elastic, demo):
    proxied = Elasticsearch(start_proxy("--url", elastic_url, "--deadline", 60).url, request_timeout=90)
    wrapped = with_snippets(elastic, deadline=60)
    made = [snippet for query in QUERIES for snippet in snippets(proxied, demo, query)]
    assert made == [snippet for query in QUERIES for snippet in snippets(wrapped, demo, query)]
    assert any(snippet["method"] == "abstractive" and snippet["model"] for snippet in made)


def test_a_snippet_does_not_depend_on_what_shared_its_page(elastic, demo):
    client = with_snippets(elastic, method="abstractive", cache_bytes=0, deadline=60)
    for query in QUERIES[:4]:
        page = snippets(client, demo, query)
        assert any(snippet["method"] == "abstractive" for snippet in page)
        assert page == [snippets(client, demo, query, from_=place, size=1)[0] for place in range(len(page))]
