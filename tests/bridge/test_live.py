"""Live experiments as they are run: through the proxy and the wrapper, against a real engine."""

import itertools
import json
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import urllib3
from click.testing import CliRunner
from playwright.sync_api import expect

from es_plugin_bridge import with_snippets
from es_plugin_bridge.experiment import Experiment
from snippetizer.cli import main

SNIPPET = "The night ferry sails at nine."
DOCUMENTS = {
    "ferry": {"title": "Sailings", "text": f"{SNIPPET} Dogs go free."},
    "blue": {"title": "Colours", "text": "The ferry is blue."},
}
SEARCH = {"query": {"match": {"text": "night ferry"}}, "highlight": {"fields": {"text": {}}}}
TABLE = {"name": "trial", "key": "secret", "arms": {"engine": 50, "extractive": 50}}


@pytest.fixture(scope="module")
def index(make_index):
    return make_index(DOCUMENTS)


@pytest.fixture
def users(tmp_path):
    """Two users of each arm."""
    arm_of = Experiment(TABLE | {"log": tmp_path / "logs"}).arm_of
    return {arm: [user for user in map(str, range(20)) if arm_of(user).name == arm][:2] for arm in TABLE["arms"]}


@pytest.fixture
def serve(start_proxy, engine_url, index, tmp_path):
    def start(*arguments):
        settings = tmp_path / "settings.toml"
        settings.write_text(
            f'[experiment]\nname = "trial"\nlog = "{tmp_path / "logs"}"\narms = {{ engine = 50, extractive = 50 }}\n'
        )
        options = ["--url", engine_url, "--index", index, "--method", "extractive", "--settings", settings]
        return start_proxy(*options, *arguments, env={"SNIPPETIZER_LOG_KEY": "secret"})

    return start


def report(folder):
    result = CliRunner().invoke(main, ["experiment", str(folder), "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def click(proxy, query_id, ordinal=1):
    attributes = {"object": {"object_id": "ferry"}, "position": {"ordinal": ordinal}}
    event = {"action_name": "click", "query_id": query_id, "event_attributes": attributes}
    return urllib3.request(
        "POST", f"{proxy.url}/_snippetizer/click", json=event, headers={"Connection": "close"}, retries=False
    )


def test_from_searches_by_way_of_clicks_in_a_browser_to_the_report(serve, page, users, tmp_path):
    proxy = serve()
    page.goto(f"{proxy.url}/_snippetizer/")
    clickers = [users["engine"][0], *users["extractive"]]
    for arm, shown in [("engine", f"{SNIPPET} Dogs go free."), ("extractive", SNIPPET)]:
        for user in users[arm]:
            page.evaluate("user => { localStorage.snippetizerUser = user }", user)
            page.goto(f"{proxy.url}/_snippetizer/?q=night+ferry")
            hit = page.locator("#hits > li").first
            expect(hit.locator(".pair")).to_have_text(shown, use_inner_text=True)  # one arm, with no label
            if user in clickers:
                with page.expect_response("**/click") as answer:
                    hit.get_by_role("button").click()
                assert answer.value.status == 204
                expect(hit.locator(".source mark")).to_have_text(shown)

    assert click(proxy, "no-such-search").headers["access-control-allow-origin"] == "*"
    for refused in (click(proxy, None), click(proxy, "q", ordinal=0), click(proxy, "q", ordinal="1")):
        assert refused.status == 400
    found = report(tmp_path / "logs")
    assert {
        name: (arm["users"], arm["searches"], arm["clicks"], arm["measures"]["click_rate"]["value"])
        for name, arm in found["arms"].items()
    } == {"engine": (2, 2, 1, 50), "extractive": (2, 2, 2, 100)}
    assert found["set_aside"]["orphan_clicks"] == 1


def test_the_wrapper_serves_each_arm_and_names_it(elastic, index, users, tmp_path):
    client = with_snippets(elastic, method="extractive", experiment=TABLE | {"log": tmp_path / "logs"})
    by_header = client.options(headers={"X-Snippetizer-User": users["extractive"][0]}).search(index=index, **SEARCH)
    assert by_header["ext"]["snippetizer"]["arm"] == "extractive"
    assert by_header["hits"]["hits"][0]["highlight"]["text"] == ["The <em>night</em> <em>ferry</em> sails at nine."]

    by_ubi = client.search(index=index, **SEARCH, ext={"ubi": {"client_id": users["engine"][0], "query_id": "q1"}})
    assert by_ubi["ext"]["snippetizer"] == {"experiment": "trial", "arm": "engine", "query_id": "q1"}
    assert by_ubi["hits"] == elastic.search(index=index, **SEARCH)["hits"]
    assert "ext" not in client.search(index=index, **SEARCH)


def test_when_a_worker_is_killed_no_acknowledged_click_is_lost(serve, index, tmp_path):
    proxy, logs = serve("--workers", 2), tmp_path / "logs"
    numbers, acknowledged, stop = itertools.count(), [], threading.Event()

    def keep_clicking():
        while not stop.is_set():
            query_id = f"q{next(numbers)}"
            with suppress(urllib3.exceptions.HTTPError):  # it was with the worker that died
                if click(proxy, query_id).status == 204:
                    acknowledged.append(query_id)

    def wait_until(condition):
        assert any(condition() or stop.wait(0.02) for _ in range(5_000))

    with ThreadPoolExecutor(4) as pool:
        clicking = [pool.submit(keep_clicking) for _ in range(4)]
        try:
            wait_until(lambda: len(list(logs.iterdir())) == 2)
            os.kill(int(next(logs.iterdir()).stem.rpartition("-")[2]), signal.SIGKILL)  # the name ends in its pid
            so_far = len(acknowledged)
            wait_until(lambda: len(acknowledged) > so_far + 50)
        finally:
            stop.set()
    assert [job.result() for job in clicking] == [None] * 4

    lines = [line for path in logs.iterdir() for line in path.read_bytes().split(b"\n")[:-1]]
    assert set(acknowledged) <= {json.loads(line)["query_id"] for line in lines}
    urllib3.request("POST", f"{proxy.url}/{index}/_search", json=SEARCH | {"ext": {"ubi": {"client_id": "ann"}}})
    assert report(logs)["set_aside"]["orphan_clicks"] == len(lines)


def test_on_a_full_disk_searches_go_on_and_dropped_events_are_counted(serve, index, users, tmp_path):
    proxy = serve()

    def search():
        headers = {"X-Snippetizer-User": users["extractive"][0]}
        return urllib3.request("POST", f"{proxy.url}/{index}/_search", json=SEARCH, headers=headers).json()

    search()
    (log,) = (tmp_path / "logs").iterdir()
    log.rename(log.with_name("ubi-earlier.jsonl"))
    log.symlink_to("/dev/full")
    reply = search()
    assert reply["hits"]["hits"][0]["highlight"]["text"] == ["The <em>night</em> <em>ferry</em> sails at nine."]
    assert click(proxy, reply["ext"]["snippetizer"]["query_id"]).status == 503
    assert b"snippetizer_dropped_events_total 4.0" in urllib3.request("GET", f"{proxy.url}/_snippetizer/metrics").data
    log.unlink()
    search()
    assert report(tmp_path / "logs")["set_aside"]["dropped_events"] == 4
