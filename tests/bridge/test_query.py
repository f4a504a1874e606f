import pytest

from es_plugin_bridge.query import clauses_for, find_clauses, words_of
from es_plugin_bridge.query_string import words_by_field

FERRY = {"match": {"body": "ferry"}}
OTHER = {"match": {"body": "other"}}
BUILDER = {"query_vector_builder": {"text_embedding": {"model_id": "m", "model_text": "ferry"}}}


def words(query):
    return words_of(clauses_for("body", find_clauses(query)))


@pytest.mark.parametrize(
    "query",
    [
        FERRY,
        {"match": {"body": {"query": "ferry", "fuzziness": "AUTO"}}},
        {"match": {"title": "ferry"}},
        {"match_bool_prefix": {"body": "ferry"}},
        {"match_phrase_prefix": {"body": {"query": "ferry"}}},
        {"multi_match": {"query": "ferry", "fields": ["title^3", "body"]}},
        {"combined_fields": {"query": "ferry", "fields": ["title", "body"]}},
        {"query_string": {"query": "status:open AND ferry -other"}},
        {"simple_query_string": {"query": "+ferry -other"}},
        {"fuzzy": {"body": {"value": "ferry"}}},
        {"bool": {"must": FERRY, "filter": OTHER, "must_not": OTHER}},
        {"bool": {"should": [FERRY, {"match": {"title": "Ferry"}}]}},
        {"bool": {"must": [FERRY, {"match": {"author": "other"}}]}},
        {"bool": {"must": [{"match": {"title": "ferry"}}, {"term": {"status": "other"}}]}},
        {"bool": {"should": [FERRY, {"constant_score": {"filter": OTHER}}]}},
        {"constant_score": {"filter": FERRY}},
        {"dis_max": {"queries": [FERRY]}},
        {"hybrid": {"queries": [FERRY, {"knn": {"vector": {"vector": [1, 2], "k": 3}}}]}},
        {"function_score": {"query": FERRY, "functions": [{"filter": OTHER, "weight": 2}]}},
        {"script_score": {"query": FERRY, "script": {"source": "1"}}},
        {"nested": {"path": "notes", "query": FERRY}},
        {"has_child": {"type": "note", "query": FERRY}},
        {"has_parent": {"parent_type": "page", "query": FERRY}},
        {"boosting": {"positive": FERRY, "negative": OTHER}},
        {"pinned": {"ids": ["1"], "organic": FERRY}},
        {"rule": {"organic": FERRY}},
        {"semantic": {"field": "meaning", "query": "ferry"}},
        {"sparse_vector": {"field": "tokens", "query": "ferry"}},
        {"knn": BUILDER},
        {"knn": [{"query_vector_builder": {"embedding": {"input": "ferry"}}}]},
        {"neural": {"vector": {"query_text": "ferry"}}},
        {"neural_sparse": {"tokens": {"query_text": "ferry"}}},
        {"rrf": {"retrievers": [{"standard": {"query": FERRY, "filter": OTHER}}, {"knn": BUILDER}]}},
        {"rrf": {"query": "ferry"}},
        {"linear": {"retrievers": [{"retriever": {"standard": {"query": FERRY}}, "weight": 2}]}},
        {"text_similarity_reranker": {"inference_text": "ferry", "retriever": {"knn": {"query_vector": [1]}}}},
        {"rule": {"retriever": {"standard": {"query": FERRY}}}},
    ],
    ids=str,
)
def test_only_the_users_words_are_found(query):
    assert words(query) == "ferry"


@pytest.mark.parametrize(
    "query", [None, {"match_all": {}}, {"bool": {"filter": FERRY}}, {"term": {"status": "open"}}, {"match": 3}], ids=str
)
def test_some_queries_have_no_words(query):
    assert words(query) == ""


def test_a_phrase_is_quoted_unless_it_is_loose_or_only_a_boost():
    phrase = {"match_phrase": {"body": "night ferry"}}
    assert words(phrase) == words({"multi_match": {"query": "night ferry", "type": "phrase"}}) == '"night ferry"'
    assert words({"match_phrase": {"body": {"query": "night ferry", "slop": 3}}}) == "night ferry"
    assert words({"bool": {"should": [phrase, {"match": {"body": "night ferry"}}]}}) == "night ferry"


@pytest.mark.parametrize(
    ("query", "unfinished"),
    [
        (FERRY, False),
        ({"match_bool_prefix": {"body": "fer"}}, True),
        ({"match_phrase_prefix": {"body": "fer"}}, True),
        ({"prefix": {"body": "fer"}}, True),
        ({"multi_match": {"query": "fer", "type": "bool_prefix"}}, True),
        ({"multi_match": {"query": "fer", "fields": ["body._2gram^2"]}}, True),
        ({"query_string": {"query": "night fer*"}}, True),
    ],
    ids=str,
)
def test_an_unfinished_word_is_noticed(query, unfinished):
    assert [clause.prefix for clause in find_clauses(query)] == [unfinished]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"night ferry"^2 OR boat~1', {None: '"night ferry" boat'}),
        ('"night ferry"~3', {None: "night ferry"}),
        ('ferry NOT (bus OR train) -"day trip" !tram boat', {None: "ferry boat"}),
        ("title:(night ferry) AND status:open boat", {"title": "night ferry", "status": "open", None: "boat"}),
        ("ferry price:[1 TO 5] year:>2000 _exists_:photo -status:closed", {None: "ferry"}),
        (r"C\+\+ && e-mail || /fer.y/ ANDROID", {None: "C++ e-mail ANDROID"}),
        ('desk ( "booking', {None: "desk booking"}),
        ("*:*", {}),
    ],
)
def test_a_query_string_loses_its_syntax(query, expected):
    assert words_by_field(query, simple=False) == expected


def test_the_simple_syntax_has_no_field_names():
    assert words_by_field("note: ferry|boat", simple=True) == {None: "note ferry boat"}
