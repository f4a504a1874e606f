import gzip
import json
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from es_plugin_bridge.experiment import Experiment
from snippetizer.cli import main

START = 1_790_000_000


def stamp(seconds):
    return datetime.fromtimestamp(START + seconds, UTC).isoformat().replace("+00:00", "Z")


def search(query_id, seconds, user="ann", query=None, **about):
    about = {"experiment": "trial", "arm": "auto", "split": {"engine": 0.5, "auto": 0.5}, **about}
    fields = {"query_id": query_id, "client_id": user, "user_query": query or query_id, "query_attributes": about}
    return {"snippetizer_log": 1, "timestamp": stamp(seconds), **fields}


def click(query_id, seconds, hit="a"):
    about = {"object": {"object_id": hit}, "position": {"ordinal": 1}}
    return {"timestamp": stamp(seconds), "action_name": "click", "query_id": query_id, "event_attributes": about}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def run(tmp_path):
    def run(*files, options=("--json",)):
        for number, text in enumerate(files):
            (tmp_path / f"ubi-{number}.jsonl").write_text(text)
        return CliRunner().invoke(main, ["experiment", str(tmp_path), *options])

    return run


def values(result, arm="auto"):
    assert result.exit_code == 0, result.output
    return {name: mean and mean["value"] for name, mean in json.loads(result.stdout)["arms"][arm]["measures"].items()}


def test_each_user_counts_once_and_clicks_find_their_searches_in_other_files(run):
    searches = lines(
        search("reformulated", 0, latency_ms=10, methods={"abstractive": 3, "extractive": 1}, fallbacks={"check": 1}),
        search("clicked", 30, latency_ms=20),
        search("abandoned", 40, latency_ms=30),
        search("abandoned too", 4000, latency_ms=20),
        search("only", 0, user="bob", latency_ms=40, methods={"extractive": 4}, fallbacks={"fits": 3}),
    )
    clicks = lines(click("clicked", 38, "b"), click("clicked", 34), click("only", 9000))
    assert values(run(clicks, searches)) == {
        "click_rate": (25 + 100) / 2,
        "abandonment": (50 + 0) / 2,
        "reformulation": (25 + 0) / 2,
        "time_to_first_click": (4 + 120) / 2,
        "latency": (20 + 40) / 2,
        "fallbacks": (25 + 75) / 2,
    }


def test_a_further_page_belongs_to_its_search(run):
    found = values(run(lines(search("1", 0, query="q"), search("2", 10, query="q", offset=10), click("2", 15))))
    assert (found["click_rate"], found["time_to_first_click"]) == (100, 15)


def test_a_reused_query_id_takes_the_clicks_that_follow_each_use(run):
    result = run(lines(search("1", 0), search("1", 500, user="bob", arm="engine"), click("1", 505)))
    assert (values(result)["click_rate"], values(result, "engine")["click_rate"]) == (0, 100)


def test_a_click_stamped_by_a_slow_clock_still_counts(run):
    found = values(run(lines(search("1", 10), click("1", 8))))
    assert (found["click_rate"], found["time_to_first_click"]) == (100, 0)


def test_what_is_set_aside_is_counted_by_kind(run):
    first = lines(search("1", 0), click("1", 1), click("1", 2), click("1", 3), click("1", 4, "b"), click("lost", 5))
    second = lines(
        search("1", 0),
        search("2", 0, user="bob"),
        search("3", 9, user="bob", arm="engine"),
        search("4", 0, user=None),
        click("4", 1),
        {"timestamp": stamp(0), "action_name": "dropped", "dropped": 22},
    )
    report = json.loads(run(first + lines(click("1", 6, "c"))[:40], second).stdout)
    assert report["set_aside"] == {
        "duplicate_clicks": 2,
        "orphan_clicks": 1,
        "duplicate_searches": 1,
        "other_searches": 1,
        "users_in_several_arms": 1,
        "torn_lines": 1,
        "bad_lines": 0,
        "dropped_events": 22,
    }
    assert [report["arms"]["auto"][name] for name in ("users", "searches", "clicks")] == [1, 1, 2]


def test_older_forms_and_compressed_dumps_give_the_same_figures(run, tmp_path):
    old_search = search("1", 0) | {"timestamp": START * 1000, "query_response_object_ids": ["a"]}
    del old_search["snippetizer_log"]
    dump = lines({"_source": old_search}, {"_source": click("1", 0) | {"timestamp": START + 7}})
    (tmp_path / "dump.json.gz").write_bytes(gzip.compress(dump.encode()))
    assert values(run())["time_to_first_click"] == 7


def test_the_bridges_own_log_is_read(run, tmp_path):
    experiment = Experiment({"name": "real", "arms": {"engine": 1, "auto": 1}, "log": tmp_path, "key": "k"})
    for user in range(60):
        visit, reply = experiment.assign({}, {experiment.user_header: str(user)}), {"hits": {"hits": [{"_id": "a"}]}}
        experiment.record(visit, "tides", reply, [], 0.02)
        if visit.arm.name == "auto":
            experiment.click(reply["ext"]["snippetizer"]["query_id"], "a", 1)
    report = json.loads(run().stdout)
    gap = report["arms"]["auto"]["differences"]["click_rate"]
    assert (report["control"], gap["difference"], report["warnings"]) == ("engine", 100, [])
    assert gap["p"] < 0.01


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{broken\n", "ubi-0.jsonl, line 2: not a line of valid JSON"),
        ("[1]\n", "line 2: not a JSON object"),
        (lines({"id": 1}), "line 2: neither a search"),
        (lines(search("2", 0) | {"timestamp": "noon"}), "line 2: cannot read the timestamp 'noon'"),
        (lines(search("2", 0, latency_ms="slow")), "line 2: 'latency_ms' is not a number"),
    ],
)
def test_a_bad_line_is_named_or_skipped(run, text, message):
    result = run(lines(search("1", 0)) + text)
    assert (result.exit_code, message in result.stderr) == (1, True)
    assert json.loads(run(options=["--json", "--skip-bad"]).stdout)["set_aside"]["bad_lines"] == 1


def test_empty_and_newer_logs_are_refused(run):
    assert "hold no search" in run("").stderr
    assert "newer Snippetizer" in run(lines(search("1", 0) | {"snippetizer_log": 2}), options=["--skip-bad"]).stderr


def test_logs_in_which_no_user_keeps_to_one_arm_are_refused(run):
    log = lines(search("1", 0, split=None), search("2", 5, arm="engine", split=None))
    assert "Every user was seen in several arms" in run(log).stderr


def test_several_experiments_need_a_name(run):
    log = lines(search("1", 0), search("2", 5, experiment="next"), click("2", 6))
    assert "--name. The logs hold: next, trial" in run(log).stderr
    assert values(run(options=["--json", "--name", "next"]))["click_rate"] == 100


@pytest.mark.parametrize("users", [1, 30])
def test_markup_formulas_and_escapes_stay_text(run, tmp_path, users):
    name, query = "<script>alert(1)</script>$\\x$\x1b[2J", '=HYPERLINK("x")<img src=x>'
    about = {"experiment": name, "model": name, "methods": {"a": 1}, "fallbacks": {name: 1}, "split": {"e": 1, name: 1}}
    searches = [search(str(user), 0, str(user), query, arm=[name, "e"][user % 2], **about) for user in range(users)]
    page = tmp_path / ".report.html"
    result = run(lines(*searches, click("0", 1)), options=["--report", str(page)])
    assert result.exit_code == 0, result.output
    html = page.read_text()
    assert "&lt;script&gt;alert(1)" in html
    assert "<script" not in html
    assert "\x1b" not in result.stdout
    assert "HYPERLINK" not in html + result.stdout
    assert ("<img" in html) == (users == 30)
