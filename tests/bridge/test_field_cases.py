"""Faults that other highlighters have, where the request or the reply is the cause. All run on a real engine."""

import pytest
from opensearchpy import OpenSearch

from es_plugin_bridge import with_snippets

TEXT = {"type": "text"}
MAPPINGS = {
    "properties": {
        "body": TEXT
        | {
            "copy_to": "everything",
            "fields": {"english": TEXT | {"analyzer": "english"}, "loose": TEXT | {"analyzer": "synonyms"}},
        },
        "everything": TEXT,
        "listing": TEXT | {"analyzer": "synonyms"},
        "typed": {"type": "search_as_you_type"},
        "status": {"type": "keyword"},
        "group": {"type": "keyword"},
        "notes": {"type": "nested", "properties": {"text": TEXT}},
    }
}
SETTINGS = {
    "analysis": {
        "filter": {"tv": {"type": "synonym", "synonyms": ["tv, television"]}},
        "analyzer": {"synonyms": {"tokenizer": "standard", "filter": ["lowercase", "tv"]}},
    }
}
SHOWS = "Cabins are on the lower deck. Each one has a television and a kettle."
DOCUMENTS = {
    "markup": {
        "body": '<div class="ferry"><p>The <a href="/f">night ferry</a> leaves at nine.</p>'
        "<script>ferry()</script></div>"
    },
    "lookalike": {"body": "Set a < b && c > d, or type <img src=x onerror=alert(1)> in the box."},
    "em": {"body": "An em dash is a mark."},
    "endless": {"body": "calm water " * 550 + "lighthouse " + "calm water " * 550},
    "titled": {"title": "Ferry news", "body": "The quay is being repaired. Work ends in May."},
    "repeats": {
        "title": "Night ferry times and fares",
        "body": "Night ferry times and fares\nThe night ferry leaves at nine and costs four pounds.",
    },
    "huge": {"body": "The sea was calm all day. " * 80_000 + "The lighthouse keeper retired in May."},
    "list": {"body": ["The pier is long.", None, 7, "  The ferry is blue. "]},
    "null": {"title": "ferry", "body": None},
    "missing": {"title": "ferry"},
    "number": {"title": "ferry", "body": 42},
    "dotted": {"parts": [{"text": "The pier is long."}, {"other": 1}, {"text": "The ferry is blue."}]},
    "flat": {"parts.text": "The ferry is red."},
    "nested": {
        "notes": [{"text": "The ferry was late."}, {"text": "Lunch was good."}, {"text": "The ferry was clean."}]
    },
    "first": {"group": "a", "body": "The catamaran is fast."},
    "second": {"group": "a", "body": "A catamaran has two hulls."},
    "stems": {"body": "The pier is long. Ferries leave hourly."},
    "filter": {"status": "open", "body": "The gate is open all day. The ferry is open to dogs."},
    "phrase": {"body": "The ferry is blue. It rained at night. The night ferry sails at nine."},
    "synonym": {"body": SHOWS, "listing": SHOWS},
    "astral": {
        "body": "  \U0001f468\u200d\U0001f469\u200d\U0001f467 Families board first. "
        "The cafe\u0301 \U0001f600 has a television."
    },
    "common": {"body": "What is the name of the boat in the bay? A locker costs two pounds."},
    "typed": {
        "body": "It rained. The night ferry sails at nine.",
        "typed": "It rained. The night ferry sails at nine.",
    },
    "japanese": {"body": "港は朝六時に開きます。夜のフェリーは九時に出ます。"},
}
FIELDS = ["body", "listing", "typed", "parts.text", "notes.text"]


@pytest.fixture(scope="module")
def index(make_index):
    return make_index(DOCUMENTS, mappings=MAPPINGS, settings=SETTINGS)


@pytest.fixture(scope="module", params=["wrapper", "proxy"])
def client(request, elastic_url, start_proxy):
    if request.param == "wrapper":
        return with_snippets(OpenSearch(elastic_url, timeout=60), fields=FIELDS)
    return OpenSearch(start_proxy("--url", elastic_url, *(f"--field={field}" for field in FIELDS)).url, timeout=60)


@pytest.fixture
def hits(client, index):
    def search(ids, query, **body):
        only = {"bool": {"must": query, "filter": {"ids": {"values": ids}}}}
        found = client.search(index=index, body={"query": only, **body})["hits"]["hits"]
        return sorted(found, key=lambda hit: ids.index(hit["_id"]))

    return search


@pytest.fixture
def fragment(hits):
    def search(name, query, field="body", options=None, **body):
        (hit,) = hits([name], query, highlight={"fields": {field: options or {}}}, **body)
        assert list(hit["highlight"]) == [field]
        (only,) = hit["highlight"][field]
        return only

    return search


@pytest.fixture
def snippet(hits):
    def search(name, query, field="body", **body):
        (hit,) = hits([name], query, ext={"snippetizer": {"field": field}}, **body)
        assert "highlight" not in hit
        assert "fields" not in hit
        return hit["snippet"]

    return search


def match(words, field="body"):
    return {"match": {field: words}}


def marked(snippet):
    return [snippet["text"][start:end] for start, end in snippet["highlights"]]


def test_markup_gives_its_visible_text_and_evidence_in_the_stored_string(fragment, snippet):
    assert fragment("markup", match("ferry")) == "The night <em>ferry</em> leaves at nine."
    evidence = snippet("markup", match("ferry"))["evidence"]
    stored = DOCUMENTS["markup"]["body"]
    assert (evidence[0]["start"], evidence[-1]["end"]) == (stored.index("The"), stored.index("</p>"))


def test_text_that_looks_like_markup_is_escaped_only_in_a_highlight(fragment, snippet):
    assert snippet("lookalike", match("box"))["text"] == DOCUMENTS["lookalike"]["body"]
    assert fragment("lookalike", match("box")) == (
        "Set a &lt; b &amp;&amp; c &gt; d, or type &lt;img src=x onerror=alert(1)&gt; in the <em>box</em>."
    )


def test_the_html_encoder_escapes_once(hits, fragment):
    (hit,) = hits(["lookalike"], match("box"), _source=False, highlight={"encoder": "html", "fields": {"body": {}}})
    assert hit["highlight"]["body"] == [fragment("lookalike", match("box"))]


def test_a_query_word_that_is_in_the_tag_is_marked_once(fragment):
    assert fragment("em", match("em mark")) == "An <em>em</em> dash is a <em>mark</em>."


def test_fragment_size_is_a_true_limit(fragment):
    text = fragment("endless", match("lighthouse"), options={"fragment_size": 60, "pre_tags": [""], "post_tags": [""]})
    assert "lighthouse" in text
    assert 40 < len(text) <= 60


@pytest.mark.parametrize("source", [True, False])
def test_a_hit_that_matched_elsewhere_gets_its_first_sentence(fragment, source):
    query = {"multi_match": {"query": "ferry", "fields": ["title", "body"]}}
    assert fragment("titled", query, _source=source) == "The quay is being repaired."


def test_a_search_with_no_words_gets_the_first_sentence_or_the_engines_match(fragment):
    assert fragment("titled", {"match_all": {}}) == "The quay is being repaired."
    assert fragment("titled", {"span_term": {"body": "work"}}) == "<em>Work</em> ends in May."


def test_the_snippet_does_not_repeat_the_title(snippet):
    assert snippet("repeats", match("night ferry"))["text"] == "The night ferry leaves at nine and costs four pounds."


@pytest.mark.parametrize("source", [True, False])
def test_a_huge_field_gets_a_snippet_about_its_match(fragment, source):
    assert fragment("huge", match("lighthouse"), _source=source) == "The <em>lighthouse</em> keeper retired in May."


def test_each_value_is_read_by_itself_and_a_hit_with_no_text_gets_none(hits):
    query = {"multi_match": {"query": "ferry", "fields": ["title", "body"]}}
    listed, null, missing, number = hits(["list", "null", "missing", "number"], query, ext={"snippetizer": {}})
    assert listed["snippet"]["text"] == "The ferry is blue."
    assert listed["snippet"]["evidence"] == [{"value": 3, "start": 2, "end": 20}]
    assert "snippet" not in null
    assert "snippet" not in missing
    assert number["snippet"]["text"] == "42"


def test_a_dotted_path_leads_through_lists_of_objects(snippet):
    assert snippet("dotted", match("ferry", "parts.text"), "parts.text")["text"] == "The ferry is blue."
    assert snippet("flat", match("ferry", "parts.text"), "parts.text")["text"] == "The ferry is red."


def inner(hit, name):
    return hit["inner_hits"][name]["hits"]["hits"]


def test_nested_hits_get_snippets_of_their_own_text(hits):
    def nested(inner_hits):
        return {"nested": {"path": "notes", "query": match("ferry", "notes.text"), "inner_hits": inner_hits}}

    (hit,) = hits(["nested"], nested({"highlight": {"fields": {"notes.text": {}}}}))
    assert {each["_nested"]["offset"]: each["highlight"] for each in inner(hit, "notes")} == {
        0: {"notes.text": ["The <em>ferry</em> was late."]},
        2: {"notes.text": ["The <em>ferry</em> was clean."]},
    }
    for source in (True, False):
        (hit,) = hits(
            ["nested"], nested({"name": "n", "_source": source}), ext={"snippetizer": {"field": "notes.text"}}
        )
        texts = {each["_nested"]["offset"]: each["snippet"]["text"] for each in inner(hit, "n")}
        assert texts == {0: "The ferry was late.", 2: "The ferry was clean."}
        assert not any(each.keys() & {"highlight", "fields"} for each in inner(hit, "n"))


def test_collapsed_hits_get_snippets_of_their_own_text(hits):
    collapse = {"field": "group", "inner_hits": {"name": "all", "highlight": {"fields": {"body": {}}}}}
    (hit,) = hits(["first", "second"], match("catamaran"), collapse=collapse)
    assert {each["_id"]: each["highlight"]["body"] for each in inner(hit, "all")} == {
        "first": ["The <em>catamaran</em> is fast."],
        "second": ["A <em>catamaran</em> has two hulls."],
    }


@pytest.mark.parametrize("source", [True, False])
@pytest.mark.parametrize(
    ("query", "field"),
    [
        (match("ferry", "body.english"), "body"),
        (match("ferry", "body.english"), "body.english"),
        (match("ferries", "everything"), "body"),
    ],
    ids=str,
)
def test_a_search_of_another_field_gives_the_stored_text(fragment, query, field, source):
    assert fragment("stems", query, field, _source=source) == "<em>Ferries</em> leave hourly."


@pytest.mark.parametrize(
    "query",
    [
        {"bool": {"must": match("ferry"), "filter": {"term": {"status": "open"}}}},
        {"bool": {"must": match("ferry"), "filter": match("open")}},
        {"query_string": {"query": "ferry AND status:open", "default_field": "body"}},
    ],
    ids=str,
)
def test_a_filter_neither_steers_nor_is_marked(fragment, query):
    assert fragment("filter", query, options={"require_field_match": False}) == "The <em>ferry</em> is open to dogs."


@pytest.mark.parametrize(
    "query", [{"match_phrase": {"body": "night ferry"}}, {"query_string": {"query": '"night ferry"'}}], ids=str
)
def test_a_phrase_finds_the_sentence_that_has_it(snippet, query):
    found = snippet("phrase", query)
    assert (found["text"], " ".join(marked(found))) == ("The night ferry sails at nine.", "night ferry")


@pytest.mark.parametrize(
    ("query", "field"),
    [
        (match("tv", "listing"), "listing"),
        (match("tv", "body.loose"), "body"),
        ({"multi_match": {"query": "tv", "fields": ["body", "body.loose"]}}, "body"),
        (match({"query": "televison", "fuzziness": 1}), "body"),
    ],
    ids=str,
)
def test_what_the_engine_matched_is_found_and_marked(fragment, snippet, query, field):
    assert fragment("synonym", query, field) == "Each one has a <em>television</em> and a kettle."
    assert marked(snippet("synonym", query, field)) == ["television"]


def test_an_explicit_snippet_leaves_the_callers_highlight_and_learns_from_it(hits):
    asked = {"fields": {"listing": {"fragment_size": 20, "pre_tags": ["["], "post_tags": ["]"]}}}
    query = match("tv", "listing")
    (hit,) = hits(["synonym"], query, _source=False, highlight=asked, ext={"snippetizer": {"field": "listing"}})
    (plain,) = hits(["synonym"], query, _source=False, highlight=asked, ext={"snippetizer": False})
    assert marked(hit.pop("snippet")) == ["television"]
    assert hit == plain


@pytest.mark.parametrize("source", [True, False])
def test_offsets_count_code_points_in_the_stored_string(snippet, source):
    found = snippet("astral", match("tv", "body.loose"), _source=source)
    (evidence,) = found["evidence"]
    assert marked(found) == ["television"]
    assert DOCUMENTS["astral"]["body"][evidence["start"] : evidence["end"]] == found["text"]


def test_common_words_that_the_engine_matched_do_not_steer(fragment):
    assert fragment("common", match("what is the price of a locker")) == "A <em>locker</em> costs two pounds."


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ({"match_bool_prefix": {"body": "night fer"}}, "body"),
        ({"multi_match": {"query": "night fer", "type": "bool_prefix", "fields": ["typed", "typed._2gram"]}}, "typed"),
    ],
    ids=str,
)
def test_an_unfinished_word_is_marked_whole_without_the_model(snippet, query, field):
    found = snippet("typed", query, field)
    assert (found["text"], " ".join(marked(found))) == ("The night ferry sails at nine.", "night ferry")
    assert (found["method"], found["fallback_reason"]) == ("extractive", "prefix")


@pytest.mark.parametrize(("tag", "expected"), [("\a", "\aFerries\a leave hourly."), ("", "Ferries leave hourly.")])
def test_tags_need_not_be_html(fragment, tag, expected):
    assert fragment("stems", match("ferries"), options={"pre_tags": [tag], "post_tags": [tag]}) == expected


def test_a_script_without_spaces_is_kept_as_stored(snippet):
    found = snippet("japanese", match("フェリー"))
    assert (found["text"], marked(found)) == ("夜のフェリーは九時に出ます。", ["フェリー"])
    assert found["fallback_reason"] == "language"


@pytest.mark.parametrize(("source", "expected"), [(False, None), ({"excludes": ["body"]}, {"status": "open"})], ids=str)
def test_text_that_the_caller_left_out_stays_out(hits, source, expected):
    (by_highlight,) = hits(["filter"], match("ferry"), _source=source, highlight={"fields": {"body": {}}})
    (explicit,) = hits(["filter"], match("ferry"), _source=source, fields=["status"], ext={"snippetizer": {}})
    assert by_highlight["highlight"] == {"body": ["The <em>ferry</em> is open to dogs."]}
    assert explicit["snippet"]["text"] == "The ferry is open to dogs."
    assert by_highlight.get("_source") == explicit.get("_source") == expected
    assert explicit["fields"] == {"status": ["open"]}


def test_an_index_without_source_gives_its_stored_field(client, make_index):
    mappings = {"_source": {"enabled": False}, "properties": {"body": TEXT | {"store": True}}}
    index = make_index({"1": DOCUMENTS["stems"]}, mappings=mappings)
    (hit,) = client.search(index=index, body={"query": match("ferries"), "ext": {"snippetizer": {}}})["hits"]["hits"]
    assert hit["snippet"]["text"] == "Ferries leave hourly."
