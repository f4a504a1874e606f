"""`index`, `search`, `indexes` and `drop` with `--url`, against a real engine."""

import base64
import json
from contextlib import closing

import pytest
from click.testing import CliRunner

from es_plugin_bridge import connection
from es_plugin_bridge.cluster import ClusterIndex
from snippetizer.cli import main
from snippetizer.index import Connection
from tests.fixtures.relay import Reply

CORPUS = [
    {"id": "ferry", "title": "Sailings", "text": "The quay is long. The night ferry sails at nine. Dogs go free."},
    {"id": "rain", "text": "The ferry is blue. It rained at night. Use a < b & c."},
    {"id": "a/b ü", "title": "Lockers", "text": "A locker costs two pounds."},
]


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def saved(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def found(where, query):
    result = run("search", query, *where, "--json", "--method", "extractive")
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(connection, "RETRY_SECONDS", (0, 0, 0))


@pytest.fixture
def corpus(tmp_path):
    return saved(tmp_path / "corpus.jsonl", CORPUS)


@pytest.fixture(scope="module")
def loaded(engine_url, make_index, tmp_path_factory):
    where = ["--url", engine_url, "--index", make_index()]
    result = run("index", saved(tmp_path_factory.mktemp("corpus") / "corpus.jsonl", CORPUS), *where)
    assert result.exit_code == 0, result.output
    return where


def test_the_source_holds_the_text_and_the_title_alone(loaded, elastic):
    assert elastic.get(index=loaded[-1], id="a/b ü")["_source"] == {"title": "Lockers", "text": CORPUS[2]["text"]}


def test_a_search_gives_snippets(loaded):
    first, second = found(loaded, "night ferries sailing")
    assert (first["id"], first["title"], second["title"]) == ("ferry", "Sailings", None)
    assert first["snippet"]["text"] == "The night ferry sails at nine."


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ('"night ferry"', ["ferry"]),
        ("two -locker", ["a/b ü"]),
        ('text:( "locker AND', ["a/b ü"]),
        ("*", []),
        ('""', []),
    ],
)
def test_only_quotes_are_syntax(loaded, query, ids):
    assert [hit["id"] for hit in found(loaded, query)] == ids


def test_a_fragment_is_the_engines_own_and_escaped(loaded, engine_url):
    with closing(ClusterIndex(Connection(engine_url))) as cluster:
        (hit,) = cluster.search(loaded[-1], "rained", fragment_chars=100)
        assert cluster.counts()[loaded[-1]] == 3
    assert hit.fragment.endswith("It <em>rained</em> at night. Use a &lt; b &amp; c.")
    assert [hit.document.texts[0][span.start : span.end] for span in hit.document.matches] == ["rained"]


def test_a_text_too_long_for_the_engines_highlighter_is_still_found(engine_url, make_index):
    index = make_index({"long": {"text": "Nothing happens here. " * 50_000 + "The ferry sails."}})
    (hit,) = found(["--url", engine_url, "--index", index], "ferry")
    assert hit["snippet"]["text"] == "The ferry sails."


def test_indexing_again_replaces_and_prunes_only_its_own_folder(engine_url, make_index, elastic, tmp_path):
    where = ["--url", engine_url, "--index", make_index()]
    (tmp_path / "site").mkdir()
    run("index", saved(tmp_path / "site" / "all.jsonl", CORPUS[:2]), saved(tmp_path / "else.jsonl", CORPUS[2:]), *where)
    saved(tmp_path / "site" / "all.jsonl", [{"id": "ferry", "text": "No more."}])
    assert run("index", tmp_path / "site", "--prune", *where).exit_code == 0
    hits = elastic.search(index=where[-1])["hits"]["hits"]
    assert {hit["_id"]: hit["_source"]["text"] for hit in hits} == {"ferry": "No more.", "a/b ü": CORPUS[2]["text"]}
    assert run("drop", where[-1], *where[:2], "--yes").exit_code == 0
    assert not elastic.indices.exists(index=where[-1])


def test_every_rejected_document_is_named_and_the_rest_are_stored(engine_url, make_index, elastic, tmp_path):
    index = make_index({}, mappings={"dynamic": "strict", "properties": {"text": {"type": "text"}}})
    corpus = saved(tmp_path / "corpus.jsonl", [*CORPUS, {"id": "x" * 600, "text": "Too long an id."}])
    result = run("index", corpus, "--url", engine_url, "--index", index)
    assert result.exit_code == 1
    for name in ("ferry", "a/b ü", "x" * 600):
        assert f"Rejected '{name}' of {corpus}" in result.stderr
    assert "rejected 3 of 4" in result.stderr
    assert [hit["_id"] for hit in elastic.search(index=index)["hits"]["hits"]] == ["rain"]


def test_a_429_is_retried_for_a_whole_request_and_for_one_document(start_relay, make_index, corpus):
    bulks = []

    def overloaded(request, forward):
        if "_bulk" not in request.target:
            return forward(request)
        bulks.append(request.body.count(b"\n") // 2)
        if len(bulks) == 1:
            return Reply.of(429, {"error": "busy"})
        if len(bulks) == 3:
            return forward(request)
        request.body = request.body.split(b"\n", 2)[2]
        items = json.loads(forward(request).body)["items"]
        return Reply.of(200, {"items": [{"index": {"status": 429, "error": {"type": "busy"}}}, *items]})

    where = ["--url", start_relay(overloaded).url, "--index", make_index()]
    assert run("index", corpus, *where).exit_code == 0
    assert bulks == [3, 3, 1]
    assert len(found(where, "ferry locker")) == 3


def test_an_engine_that_stays_overloaded_ends_the_run(start_relay, make_index, corpus):
    busy = Reply.of(200, {"items": [{"index": {"status": 429, "error": {"reason": "disk full"}}}] * 3})
    relay = start_relay(lambda request, forward: busy if "_bulk" in request.target else forward(request))
    result = run("index", corpus, "--url", relay.url, "--index", make_index())
    assert (result.exit_code, result.stderr.count("disk full")) == (1, 3)


def test_credentials_are_sent_and_never_shown(start_relay, loaded):
    accepted = ("ApiKey a2V5", "Basic " + base64.b64encode("ann:pä:ss".encode()).decode())

    def guarded(request, forward):
        if request.headers.pop("Authorization", None) in accepted:
            return forward(request)
        return Reply.of(401, {"error": {"reason": "unable to authenticate"}})

    url = start_relay(guarded).url
    for access in ([url, "--api-key", "a2V5"], [url, "--user", "ann:pä:ss"], [url.replace("//", "//ann:p%C3%A4:ss@")]):
        assert found([*loaded[2:], "--url", *access], "locker")
    result = run("search", "locker", *loaded[2:], "--url", url.replace("//", "//ann:hunter2@"))
    assert "401: unable to authenticate. Check --api-key or --user." in result.stderr
    assert "hunter2" not in result.output


def test_faults_get_one_clear_message(loaded, start_relay, make_index, corpus, elastic):
    gone = start_relay()
    gone.server_close()
    website = start_relay(lambda request, forward: Reply(200, b"<html>Welcome</html>"))
    foreign, newer = make_index({}), make_index({}, mappings={"_meta": {"snippetizer": 2}})
    unused, url = make_index(), loaded[:2]
    for arguments, message in [
        (["search", "ferry", "--url", gone.url], f"Cannot reach {gone.url}"),
        (["search", "ferry", "--url", website.url], "Is it a search engine?"),
        (["search", "ferry", "--url", "ann:hunter2@localhost"], "--url must be like"),
        (["search", "ferry", *url, "--index", unused], "no such index"),
        (["search", "ferry", *loaded, "--field", "body"], "no field 'body'. Its text fields are: text, title."),
        (["index", corpus, *url, "--index", "Upper"], "must be lowercase"),
        (["index", corpus, *url, "--index", foreign, "--prune"], "--prune needs an index"),
        (["index", corpus, *url, "--index", newer], "newer Snippetizer"),
        (["index", saved(corpus.with_name("bad.jsonl"), [{"id": 1}]), *url, "--index", unused], "bad.jsonl"),
        (["drop", f"{unused}*", *url, "--yes"], "not the name of one index"),
    ]:
        result = run(*arguments)
        assert (result.exit_code, result.stderr.count("\n")) == (1, 1), result.output
        assert message in result.stderr
    assert not elastic.indices.exists(index=unused)
