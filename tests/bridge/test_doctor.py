import json
import re

import pytest
from click.testing import CliRunner

from snippetizer.cli import main
from tests.fixtures.relay import Reply

DOCUMENTS = {
    "ferry": {"name": "Sailings", "body": "The quay is long. The night ferry sails at nine. Dogs travel free."},
    "fares": {"name": "Fares", "body": "A return ticket costs six pounds."},
}


@pytest.fixture(scope="module")
def index(make_index):
    return make_index(DOCUMENTS)


@pytest.fixture
def doctor(start_relay, index):
    """Runs it through a relay, which `change(request, reply)` can make into an engine that misbehaves."""

    def run(*arguments, change=None):
        def intercept(request, forward):
            reply = forward(request)
            if change and "preference" in request.target and reply.status == 200:
                return change(request, json.loads(reply.body))
            return reply

        relay = start_relay(intercept)
        result = CliRunner().invoke(main, ["doctor", "--url", relay.url, "--index", index, *map(str, arguments)])
        result.requests = relay.requests
        return result

    return run


def test_it_finds_the_field_and_some_queries_and_only_reads(doctor, index):
    result = doctor()
    assert result.exit_code == 0, result.output
    for line in (f"{index}, field body", "8, each with and without", "ms with them", "% from the model", "none, apart"):
        assert line in result.stdout
    assert all(each.method == "GET" or each.target.startswith(f"/{index}/_search") for each in result.requests)


def test_it_reports_a_reply_that_our_edit_changes(doctor):
    def loses_the_score(request, reply):
        if b"no_match_size" in request.body:
            del reply["hits"]["hits"][0]["_score"]
        return Reply.of(200, reply)

    result = doctor("--query", "ferry", "--method", "extractive", change=loses_the_score)
    assert result.exit_code == 1
    assert "'ferry' (highlight): hits.hits[0]._score is 0." in result.stdout
    assert "from the engine, but missing with snippets" in result.stdout


def test_it_reports_an_engine_that_refuses_our_edit(doctor):
    def refuses(request, reply):
        return Reply.of(400, {"error": "no"}) if b"no_match_size" in request.body else Reply.of(200, reply)

    assert "Sent twice    4" in doctor("--query", "ferry", "--method", "extractive", change=refuses).stdout


def test_an_index_that_is_changing_is_not_blamed_on_snippets(doctor):
    totals = iter(range(100))
    result = doctor(
        *("--query", "ferry", "--method", "extractive"),
        change=lambda request, reply: Reply.of(200, reply | {"_shards": {"total": next(totals)}}),
    )
    assert "Not compared  4" in result.stdout
    assert "Nothing could be compared" in result.stderr


def test_it_runs_the_applications_own_search_with_the_operators_settings(doctor, tmp_path):
    body = {"query": {"match": {"body": "ferry ticket"}}, "highlight": {"fields": {"*": {}}}}
    (tmp_path / "search.json").write_text(json.dumps(body), encoding="utf-16")
    (tmp_path / "settings.toml").write_text('fields = ["body"]\nmethod = "extractive"\n[experiment]\nname = "x"')
    result = doctor("--body", tmp_path / "search.json", "--settings", tmp_path / "settings.toml")
    assert result.exit_code == 0, result.output
    assert "2, 0% from the model" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "body", "message"),
    [
        (["--field", "nope"], None, "has text in 'nope'"),
        (["--query", "zeppelin"], None, "No hit got a snippet"),
        ([], "{\n,", "search.json: not JSON: .* line 2"),
        ([], "{}", "search.json asks for no snippet"),
        ([], '{"querry": {}, "highlight": {"fields": {"body": {}}}}', "search.json: The engine answered 400"),
    ],
)
def test_a_check_that_shows_nothing_does_not_pass(doctor, tmp_path, arguments, body, message):
    if body:
        (tmp_path / "search.json").write_text(body)
        arguments = ["--body", tmp_path / "search.json"]
    result = doctor(*arguments, "--method", "extractive")
    assert result.exit_code == 1
    assert re.search(message, result.stderr)
