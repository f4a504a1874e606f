import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from es_plugin_bridge.call import route
from es_plugin_bridge.edit import OPENSEARCH_CAP, edit_search
from es_plugin_bridge.request import read_search
from es_plugin_bridge.settings import Options
from es_plugin_bridge.wire import encode, parse_reply, parse_request, split_msearch
from snippetizer import SnippetizerError

OPTIONS = Options(fields=("body",), max_chars_cap=300)
QUERY = {"query": {"match": {"body": "ferry"}}}


def targets(params=None, **body):
    return read_search(QUERY | body, params or {}, OPTIONS).targets


@pytest.mark.parametrize("fields", [{"body": {}}, [{"title": {}}, {"body": {}}], {"*": {}}, {"bo*": {}}], ids=str)
def test_highlighting_a_named_field_asks_for_a_snippet(fields):
    (target,) = targets(highlight={"fields": fields})
    assert (target.field, target.query, target.explicit, target.max_chars) == ("body", "ferry", False, 160)


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"highlight": {"fields": {"title": {}}}},
        {"highlight": {"fields": {"body": {"number_of_fragments": 0}}}},
        {"highlight": {"number_of_fragments": "0", "fields": {"body": {}}}},
        {"highlight": {"fields": {"body": {}}}, "size": 0},
        {"highlight": {"fields": {"body": {}}}, "ext": {"snippetizer": False}},
    ],
    ids=str,
)
def test_other_searches_ask_for_none(body):
    assert targets(**body) == ()


def test_a_fields_own_options_win_over_the_general_ones():
    general = {"pre_tags": ["<b>"], "post_tags": ["</b>"], "fragment_size": 50}
    (target,) = targets(highlight=general | {"fields": {"body": {"fragment_size": "70", "pre_tags": ["<b id=x>"]}}})
    assert (target.tags, target.max_chars) == (("<b id=x>", "</b>"), 70)


def test_the_callers_limit_holds_up_to_the_operators_cap():
    assert targets(ext={"snippetizer": {"max_chars": 250}})[0].max_chars == 250
    assert targets(ext={"snippetizer": {"max_chars": 9000}})[0].max_chars == 300
    assert targets(highlight={"fields": {"body": {"fragment_size": 9000}}})[0].max_chars == 300


def test_the_words_come_from_the_most_direct_source():
    highlight = {"fields": {"body": {}}}
    ubi = {"ubi": {"user_query": "typed"}}
    assert targets({"q": "url"}, highlight=highlight)[0].query == "url"
    assert targets(highlight=highlight | {"highlight_query": {"match": {"body": "own"}}})[0].query == "own"
    assert targets(highlight=highlight, ext=ubi)[0].query == "typed"
    assert targets(ext=ubi | {"snippetizer": {"query": "given"}})[0].query == "given"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"field": "salary"}, "salary"),
        ({"method": "best"}, "method"),
        ({"max_chars": 0}, "max_chars"),
        ({"feild": "body"}, "feild"),
        ("yes", "object"),
    ],
)
def test_wrong_options_are_named(options, cause):
    with pytest.raises(SnippetizerError, match=cause):
        targets(ext={"snippetizer": options})


@pytest.mark.parametrize("ranking", [{"rank": {"rrf": {}}}, {"retriever": {"rrf": {"query": "ferry"}}}], ids=str)
def test_no_highlight_is_added_to_a_ranking_that_may_refuse_one(ranking):
    body = ranking | {"ext": {"snippetizer": {}}}
    edit_search(body, {}, read_search(body, {}, OPTIONS), OPENSEARCH_CAP)
    assert "highlight" not in body


def test_inner_hits_inside_a_text_clause_do_not_make_the_edit_hold_itself():
    clause = {"multi_match": {"query": "ferry", "collapse": {"inner_hits": {}}}}
    body = {"query": copy.deepcopy(clause), "ext": {"snippetizer": {}}}
    edit_search(body, {}, read_search(body, {}, OPTIONS), OPENSEARCH_CAP)
    assert parse_request(encode(body))["query"] == clause


def test_an_edit_stays_in_step_with_the_size_of_the_request():
    body = {
        "query": {"bool": {"should": [{"match": {f"body.{number}": "ferry"}} for number in range(3000)]}},
        "collapse": {"field": "group", "inner_hits": [{"name": str(number)} for number in range(3000)]},
        "ext": {"snippetizer": {}},
    }
    before = len(encode(body))
    edit_search(body, {}, read_search(body, {}, OPTIONS), OPENSEARCH_CAP)
    assert before < len(encode(body)) < 3 * before


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/_search", ("", False)),
        ("/a,b/_msearch/", ("a,b", True)),
        ("/_all/_search", ("_all", False)),
        ("/%3Clog-%7Bnow%2Fd%7D%3E/_search", ("<log-{now/d}>", False)),
        ("/news/slice/_search", ("news", False)),
        ("/news/_doc/_search", None),
        ("/_search/scroll", None),
        ("/news/_search/template", None),
        ("/news/_async_search", None),
    ],
)
def test_searches_are_known_by_their_path(path, expected):
    assert route(path) == expected


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ('{}\n{"a":"\u2028"}\n\n{}\n', [(b"{}", '{"a":"\u2028"}'.encode()), (b"", b"{}")]),
        ("{}\n{}\n\n", [(b"{}", b"{}")]),
        ("\n{}\n", None),
        ("{}\n{}", None),
        ("{}\n{}\n{}\n", None),
    ],
)
def test_msearch_is_split_only_where_every_engine_agrees(raw, expected):
    assert split_msearch(raw.encode()) == expected


@pytest.mark.parametrize("parse", [parse_request, parse_reply])
def test_numbers_and_the_order_of_keys_survive(parse):
    raw = b'{"z":123456789012345678901234567890,"a":[1.10,1E+400,0.1234567890123456789012345,-0.0,2.0E-5]}'
    assert encode(parse(raw)) == raw


@pytest.mark.parametrize(
    "raw",
    [b"", b"[]", b'{"a":1,"a":2}', b'{"a":NaN}', b'{"a":"\xff"}', b'{"a":"\\ud800"}', b'{"a":' * 100_000],
    ids=lambda raw: raw[:16],
)
def test_what_cannot_be_written_back_faithfully_is_not_read(raw):
    assert parse_request(raw) is None


WORDS = (
    "query bool must match match_phrase multi_match query_string nested inner_hits collapse knn rrf retriever neural "
    "highlight fields body body.english * type pre_tags fragment_size highlight_query ext snippetizer size _source path"
)
KEYS = WORDS.split()
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(KEYS) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
)


@settings(derandomize=True, deadline=None)
@given(query=VALUES, own=VALUES, rest=st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3))
def test_reading_never_changes_a_request_and_editing_never_changes_what_it_matches(query, own, rest):
    body = (
        {"highlight": {"fields": {"body": own}}}
        | rest
        | {"query": {"bool": {"must": [query]}}, "ext": {"snippetizer": {}}}
    )
    before = copy.deepcopy(body)
    search = read_search(body, {}, OPTIONS)
    assert body == before
    edit_search(body, {}, search, OPENSEARCH_CAP)
    assert read_search(body, {}, OPTIONS).size == search.size
    assert "inner_hits" in str(query) or body["query"] == before["query"]
    assert parse_request(encode(body)) == body
