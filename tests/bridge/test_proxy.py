"""The proxy at the level of HTTP, in front of a relay that shows what the engine gets."""

import gzip
import json
import re
import zlib
from urllib.parse import quote, urlencode

import pytest
import urllib3

from tests.fixtures.relay import Relay, Reply

JSON = {"Content-Type": "application/json"}
QUERY = {"query": {"match": {"body": "ferry"}}}
HIGHLIGHT = QUERY | {"highlight": {"fields": {"body": {}}}}
EXPLICIT = QUERY | {"ext": {"snippetizer": {"field": "body"}}}
TEXTS = ["A ferry ticket costs six pounds.", "The night ferry sails at nine."]
LIMIT = 300_000


def passing(request, forward):
    return forward(request)


@pytest.fixture(scope="module")
def engine(engine_url):
    with Relay(engine_url) as relay:
        yield relay


@pytest.fixture(scope="module")
def proxy(start_proxy, engine, tmp_path_factory):
    file = tmp_path_factory.mktemp("proxy") / "settings.toml"
    file.write_text(f"max_request_bytes = {LIMIT}\nmax_reply_bytes = {LIMIT}")
    return start_proxy("--url", engine.url, "--field", "body", "--settings", file)


@pytest.fixture(autouse=True)
def fresh(engine, proxy):
    engine.intercept = passing
    engine.requests.clear()


def send(server, target, body=None, headers=None, method="POST"):
    raw = json.dumps(body).encode() if isinstance(body, dict) else body
    with urllib3.connection_from_url(server.url, retries=False) as pool:
        return pool.urlopen(method, target, raw, JSON | (headers or {}), redirect=False)


def texts(response):
    return [hit["snippet"]["text"] for hit in response.json()["hits"]["hits"]]


def timeless(response):
    return re.sub(rb'"took":\d+', b"", response.data)


def test_apart_from_snippets_the_reply_is_the_engines_to_the_byte(proxy, engine, make_index):
    index = make_index({}, mappings={"dynamic": False, "properties": {"body": {"type": "text"}}})
    source = '{"z":123456789012345678901234567890,"body":"The ferry é.","a":[1.10,1E+400,0.12345678901234567890123]}'
    send(engine, f"/{index}/_doc/1?refresh=true", source.encode())
    more = {"aggs": {"n": {"max": {"script": "1e21"}}}, "sort": ["_score", "_doc"], "explain": True}
    direct = timeless(send(engine, f"/{index}/_search", QUERY | more))
    enriched = timeless(send(proxy, f"/{index}/_search", EXPLICIT | more))
    assert source.encode() in direct
    assert re.subn(rb',"snippet":\{.*"fallback_reason":[^}]*\}', b"", enriched) == (direct, 1)


def test_the_highlights_of_other_fields_are_the_engines(proxy, engine, articles):
    body = {"query": {"multi_match": {"query": "fares ferry"}}, "highlight": {"fields": {"*": {}}}}
    direct, ours = (send(server, f"/{articles}/_search", body).json()["hits"] for server in (engine, proxy))
    assert ours["hits"][0]["highlight"]["title"] == ["<em>Fares</em>"]
    assert [hit["highlight"].pop("body") for hit in ours["hits"]] == [
        [text.replace("ferry", "<em>ferry</em>")] for text in TEXTS
    ]
    assert all(hit["highlight"].pop("body") for hit in direct["hits"])
    assert ours == direct


def test_a_search_may_be_a_get_with_a_body_or_in_the_url(proxy, engine, articles):
    assert texts(send(proxy, f"/{articles}/_search", EXPLICIT, method="GET")) == TEXTS
    in_url = urlencode({"source": json.dumps(EXPLICIT), "source_content_type": "application/json"})
    assert texts(send(proxy, f"/{articles}/_search?{in_url}", method="GET")) == TEXTS
    assert [request.method for request in engine.requests] == ["GET", "GET"]


def test_the_url_overrides_the_body(proxy, articles):
    response = send(proxy, f"/{articles}/_search?q=body:train&_source=false&pretty", EXPLICIT)
    assert texts(response) == ["The last train leaves at ten."]
    assert response.json()["hits"]["hits"][0].keys() == {"_index", "_id", "_score", "snippet"}
    assert response.data.startswith(b'{\n  "took"')


def test_a_date_math_index_keeps_its_escapes(proxy, engine, articles):
    target = f"/{quote('<log-{now/d}>', safe='')},{articles}/_search?ignore_unavailable=true"
    assert texts(send(proxy, target, EXPLICIT)) == TEXTS
    assert engine.requests[0].target == target


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_compression_works_both_ways(proxy, articles, encoding, compress):
    headers = {"Content-Encoding": encoding, "Accept-Encoding": "gzip"}
    response = send(proxy, f"/{articles}/_search", compress(json.dumps(EXPLICIT).encode()), headers)
    assert (texts(response), response.headers["Content-Encoding"]) == (TEXTS, "gzip")


def test_headers_pass_both_ways_and_nothing_is_added(proxy, engine, articles):
    def answering(request, forward):
        reply = forward(request)
        reply.headers.extend(
            [("Warning", "299 old"), ("Set-Cookie", "session=ann"), ("Access-Control-Allow-Origin", "*")]
        )
        return reply

    engine.intercept = answering
    vendor = "application/vnd.elasticsearch+json; compatible-with=8"
    headers = {
        "Content-Type": vendor,
        "Accept": vendor,
        "Authorization": "ApiKey a",
        "X-Opaque-Id": "7",
        "Origin": "null",
    }
    response = send(proxy, f"/{articles}/_search", EXPLICIT, headers)
    assert texts(response) == TEXTS
    assert all(engine.requests[0].headers[name] == value for name, value in headers.items())
    returned = ("Warning", "X-Opaque-Id", "X-Elastic-Product", "Access-Control-Allow-Origin")
    assert [response.headers[name] for name in returned] == ["299 old", "7", "Elasticsearch", "*"]
    send(proxy, f"/{articles}/_search", EXPLICIT)
    assert {name.lower() for name in engine.requests[1].headers} == {"content-type", "user-agent"}


def test_an_offer_to_upgrade_does_not_lose_the_body(proxy, articles):
    """Java's own HTTP client makes one with every request."""
    headers = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"}
    assert texts(send(proxy, f"/{articles}/_search", EXPLICIT, headers)) == TEXTS


def test_a_redirect_is_the_callers_to_follow(proxy, engine):
    engine.intercept = lambda *_: Reply(302, b"", urllib3.HTTPHeaderDict({"Location": f"{engine.url}/elsewhere"}))
    assert send(proxy, "/_search", EXPLICIT).status == 302
    assert len(engine.requests) == 1


@pytest.mark.parametrize(
    ("method", "target", "body", "kind"),
    [
        ("HEAD", "/", b"", "application/json"),
        ("OPTIONS", "/{}/_search", b"", "application/json"),
        ("GET", "/{}/_doc/ferry?_source=a%2Cb", b"", "application/json"),
        ("POST", "/_bulk", b'{"delete" : {"_index":"Not Valid","_id":"1"}}\n', "application/x-ndjson"),
        ("POST", "/{}/_search", b'{ "query" : {"match_all":{}} }', "application/json"),
        ("POST", "/{}/_search", b"query: {match: {body: ferry}}\nhighlight: {fields: {body: {}}}", "application/yaml"),
        ("POST", "/{}/_search?format=yaml", json.dumps(HIGHLIGHT).encode(), "application/json"),
        ("POST", "/{}/_search/template", json.dumps({"source": HIGHLIGHT}).encode(), "application/json"),
        ("POST", "/{}/_msearch", f"\n{{}}\n{json.dumps(HIGHLIGHT)}\n".encode(), "application/json"),
        ("POST", "/{}/_msearch", f"{{}}\n{json.dumps(HIGHLIGHT)}".encode(), "application/json"),
        ("POST", "/{}/_search", json.dumps(HIGHLIGHT).encode()[:-1], "application/json"),
        ("POST", "/{}/_search", b'{"size":1,"size":2,"highlight":{"fields":{"body":{}}}}', "application/json"),
        ("POST", "/{}/_search", b'{"highlight":{"fields":{"body":{}}},"x":' + b"[" * 50_000, "application/json"),
    ],
    ids=[
        "head", "options", "document", "bulk", "no snippets", "yaml", "yaml reply", "template", "blank first line",
        "no last newline", "malformed", "duplicate key", "too deep",
    ],
)  # fmt: skip
def test_all_else_reaches_the_engine_as_it_came(proxy, engine, articles, method, target, body, kind):
    replies = []
    engine.intercept = lambda request, forward: replies.append(forward(request)) or replies[-1]
    response = send(proxy, target.format(articles), body, {"Content-Type": kind}, method)
    assert [(each.method, each.target, each.body) for each in engine.requests] == [
        (method, target.format(articles), body)
    ]
    assert (response.status, response.data) == (replies[0].status, replies[0].body)


def test_malformed_json_gets_the_engines_own_error(proxy, engine):
    ours, direct = (send(server, "/_search", b'{"highlight": {"fields": }') for server in (proxy, engine))
    assert (ours.status, ours.data) == (direct.status, direct.data)
    assert ours.json()["error"]


def test_wrong_options_get_a_400_that_names_them(proxy, engine, articles):
    response = send(proxy, f"/{articles}/_search", QUERY | {"ext": {"snippetizer": {"field": "salary"}}})
    assert (response.status, engine.requests) == (400, [])
    assert "'salary' is not among" in response.json()["error"]["reason"]


@pytest.mark.parametrize("how", ["plain", "chunked", "gzip"])
def test_a_body_past_the_limit_is_relayed_unread(proxy, engine, articles, how):
    raw = json.dumps(HIGHLIGHT).encode() + b" " * (LIMIT * 10)
    sent = gzip.compress(raw) if how == "gzip" else raw
    headers = {"Content-Encoding": "gzip"} if how == "gzip" else {}
    response = send(proxy, f"/{articles}/_search", iter([sent]) if how == "chunked" else sent, headers)
    assert response.status == 200
    assert [request.body for request in engine.requests] == [sent]


def test_a_reply_past_the_limit_streams_through_as_the_engine_would_give_it(proxy, engine, make_index):
    index = make_index({"1": {"body": "The ferry is late. " + "So are the buses. " * (LIMIT // 10)}})
    ours, direct = (timeless(send(server, f"/{index}/_search", HIGHLIGHT)) for server in (proxy, engine))
    assert len(ours) > LIMIT
    assert ours == direct


def test_a_signed_request_is_never_edited_and_still_gets_snippets(proxy, engine, articles):
    body = json.dumps(HIGHLIGHT, indent=1).encode()
    headers = {"Authorization": "AWS4-HMAC-SHA256 Credential=x", "Accept-Encoding": "gzip"}
    response = send(proxy, f"/{articles}/_search", body, headers)
    (request,) = engine.requests
    assert (request.body, request.headers["Accept-Encoding"]) == (body, "gzip")
    assert response.json()["hits"]["hits"][1]["highlight"]["body"] == ["The night <em>ferry</em> sails at nine."]


def test_callers_with_different_rights_never_see_each_others_text(proxy, engine, articles):
    def security(request, forward):
        data = json.loads(forward(request).body)
        if request.headers.get("Authorization") != "ApiKey ann":
            for hit in data["hits"]["hits"]:
                for section in ("_source", "fields", "highlight"):
                    hit.get(section, {}).pop("body", None)
        return Reply.of(200, data)

    engine.intercept = security
    for body in (EXPLICIT, HIGHLIGHT, EXPLICIT | {"_source": False}):
        for caller in ("ann", "bob", "ann", "bob"):
            response = send(proxy, f"/{articles}/_search", body, {"Authorization": f"ApiKey {caller}"})
            assert len(response.json()["hits"]["hits"]) == 2
            assert (b"sails" in response.data) == (caller == "ann")
