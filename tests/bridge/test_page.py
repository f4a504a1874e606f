"""The search page in Chromium, over a real engine and over the embedded index."""

import base64

import pytest
import urllib3
from playwright.sync_api import expect

from es_plugin_bridge.page.view import CONTEXT_CHARS, show_hit
from es_plugin_bridge.settings import Options
from snippetizer import Headliner
from snippetizer.corpus import Entry
from snippetizer.index.embedded import EmbeddedIndex
from tests.fixtures.relay import Relay, Reply

MARKUP = "<img src=x onerror=alert(1)>"
DOCUMENTS = {
    "ferry": {"title": "Sailings", "text": "Welcome aboard 👩‍👩‍👧. The night ferry sails at nine. Dogs go free."},
    "blue": {"title": "Colours", "text": "The ferry is blue. " + "W" * 300},
    MARKUP: {"title": f"{MARKUP} &amp;", "text": f"Set a < b && c > d, or type {MARKUP} in the box."},
    "untitled": {"text": "The central bank raised interest rates by half a point on Monday to curb inflation."},
}
ANN = "Basic " + base64.b64encode("ann:sésame".encode()).decode()


def guarded(request, forward):
    """Any index whose name starts with `private-` is the real one, behind a sign-in."""
    credentials = request.headers.pop("Authorization", None)
    if request.target.startswith("/private-"):
        if credentials not in (ANN, "ApiKey a2V5"):
            return Reply.of(401, {"error": {"reason": "missing authentication credentials"}})
        request.target = request.target.replace("private-", "")
    return forward(request)


@pytest.fixture(scope="module")
def index(make_index):
    return make_index(DOCUMENTS)


@pytest.fixture(scope="module")
def over_engine(start_proxy, engine_url, index):
    with Relay(engine_url, guarded) as relay:
        yield start_proxy("--url", relay.url, "--index", index, "--deadline", 60).url + "/_snippetizer/"


@pytest.fixture(scope="module")
def over_db(start_proxy, tmp_path_factory):
    db = tmp_path_factory.mktemp("page") / "index.db"
    EmbeddedIndex(db).add("documents", [Entry(key, each.get("title"), each["text"]) for key, each in DOCUMENTS.items()])
    return start_proxy("--db", db, "--deadline", 60, "--headlines").url


@pytest.fixture(params=["over_engine", "over_db"])
def address(request):
    return request.getfixturevalue(request.param)


def search(page, query):
    page.get_by_label("Query").fill(query)
    with page.expect_response("**/search"):
        page.keyboard.press("Enter")
    return page.locator("#hits > li")


def test_a_hit_shows_fragment_beside_snippet_and_opens_to_its_evidence_by_keyboard(page, address):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(address)
    hits = search(page, "night ferry")
    expect(hits.locator(".title")).to_have_text(["Sailings", "Colours"])
    expect(hits.first.locator(".snippet p")).to_have_text("The night ferry sails at nine.")
    assert " ".join(hits.first.locator(".snippet mark").all_inner_texts()) == "night ferry"
    expect(hits.first.locator(".fragment")).to_contain_text("Dogs go free")
    fragment, snippet = (hits.first.locator(part).bounding_box() for part in (".fragment", ".snippet"))
    assert fragment["y"] == snippet["y"]
    assert fragment["x"] + fragment["width"] < snippet["x"]

    expect(hits.first.locator(".source")).to_be_hidden()
    for key in ("ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", expanded=True)).to_contain_text("Sailings")
    expect(hits.first.locator(".source mark")).to_be_visible()
    expect(hits.first.locator(".source mark")).to_have_text("The night ferry sails at nine.")
    page.keyboard.press("/")
    expect(page.get_by_label("Query")).to_be_focused()
    expect(page.get_by_label("Query")).to_have_value("night ferry")
    assert {urllib3.util.parse_url(url).netloc for url in requested} == {urllib3.util.parse_url(address).netloc}


def test_documents_and_queries_stay_text(page, address):
    page.goto(address)
    hit = search(page, f"box {MARKUP}").first
    hit.get_by_role("button").click()
    expect(hit.locator(".title")).to_have_text(DOCUMENTS[MARKUP]["title"])
    for part in (".fragment p", ".snippet p", ".source p"):
        expect(hit.locator(part)).to_have_text(DOCUMENTS[MARKUP]["text"])
    page.get_by_label("Index").fill(f"a{MARKUP}")  # to an engine, a name in <> is date math
    search(page, "box")
    expect(page.get_by_role("status")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0


def test_on_a_phone_the_two_are_stacked_and_nothing_overflows(page, over_db):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(over_db)
    hit = search(page, "blue").first
    hit.get_by_role("button").click()
    assert hit.locator(".snippet").bounding_box()["y"] < hit.locator(".fragment").bounding_box()["y"]
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_search_has_an_address_and_back_returns_to_it(page, over_engine):
    page.goto(over_engine + "?q=blue")
    expect(page.locator(".title")).to_have_text("Colours")
    search(page, "zeppelin")
    expect(page.get_by_role("status")).to_have_text("Nothing matches in the field “text”.")
    page.go_back()
    expect(page.locator(".title")).to_have_text("Colours")


def test_a_hit_with_no_title_gets_a_headline_shown_as_generated_only_when_asked(page, over_db, over_engine):
    page.goto(over_db)
    hits = search(page, "central bank rates blue")
    expect(hits.locator(".title")).to_have_text([*Headliner().headlines([DOCUMENTS["untitled"]["text"]]), "Colours"])
    assert [label.is_visible() for label in hits.locator(".generated").all()] == [True, False]
    page.goto(over_engine + "?q=bank")
    expect(page.locator(".title")).to_have_text("untitled")
    expect(page.locator(".generated")).to_be_hidden()


@pytest.mark.parametrize(("user", "secret"), [("ann", "sésame"), ("", "a2V5")])
def test_the_engine_sees_only_the_credentials_that_this_visitor_gives(page, over_engine, index, user, secret):
    page.goto(f"{over_engine}?q=blue&index=private-{index}")
    expect(page.get_by_role("status")).to_have_text("missing authentication credentials.")
    page.get_by_label("User name", exact=True).fill(user)
    page.get_by_label("Password").fill(secret)
    page.keyboard.press("Enter")
    expect(page.locator(".title")).to_have_text("Colours")
    stranger = urllib3.request("POST", over_engine + "search", json={"query": "blue", "index": f"private-{index}"})
    assert stranger.status == 401


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("search", b"[", 400, "not a JSON object"),
        ("search", b'{"query": " ", "index": "a"}', 400, "the query is empty"),
        ("search", b'{"query": "ferry", "index": ".."}', 400, "no index is named"),
        ("search", b" " * 70_000, 413, "over the limit"),
        ("click", b"{}", 404, "No experiment is running"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_told_why(over_engine, path, body, status, message):
    response = urllib3.request("POST", over_engine + path, body=body)
    assert response.status == status
    assert message in response.json()["error"]


def test_a_text_too_long_for_the_engines_highlighter_is_shown_round_its_evidence(over_engine, make_index):
    index = make_index({"long": {"text": "Nothing happens here. " * 50_000 + "The ferry sails."}})
    (hit,) = urllib3.request("POST", over_engine + "search", json={"query": "ferry", "index": index}).json()["hits"]
    ((before, evidence, after),) = hit["source"]
    assert (before[0], evidence, after) == ("…", "The ferry sails.", "")
    assert len(before) <= CONTEXT_CHARS + 2


def test_evidence_is_shown_in_the_value_that_holds_it():
    evidence = [{"value": 1, "start": start, "end": end} for start, end in [(16, 21), (0, 3), (4, 9)]]
    snippet = {"text": "The ferry sails", "highlights": [[4, 9]], "evidence": evidence}
    hit = {"_id": "a", "_source": {"text": ["Other.", "The ferry often sails."]}, "snippet": snippet}
    assert show_hit(hit, "text", Options())["source"] == [["", "The ferry", " often ", "sails", "."]]
