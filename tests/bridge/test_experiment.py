import json
import os
import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from es_plugin_bridge.experiment import Experiment
from snippetizer.errors import SnippetizerError
from snippetizer.snippet import Snippet

ANN = {"x-snippetizer-user": "ann@example.org"}
SNIPPETS = [
    Snippet("The ferry sails.", "abstractive", model="model-1"),
    None,
    Snippet("It is blue.", "extractive", fallback_reason="check"),
]


def table(folder, **changes):
    return {"name": "trial", "log": str(folder), "key": "secret", "arms": {"engine": 1, "auto": 1}} | changes


def records(folder):
    """As the format says to read it: a last line with no end was never acknowledged."""
    return [json.loads(line) for path in folder.glob("ubi-*.jsonl") for line in path.read_bytes().split(b"\n")[:-1]]


def search(experiment, query="night ferry", body=None, snippets=SNIPPETS):
    reply = {"hits": {"hits": [{"_id": name} for name in "abc"]}}
    experiment.record(experiment.assign(body or {}, ANN), query, reply, snippets, 0.0412)
    return reply


def test_users_are_dealt_in_the_operators_shares(tmp_path):
    experiment = Experiment(table(tmp_path, arms={"engine": 70, "auto": 20, "extractive": 10}))
    sizes = Counter(experiment.arm_of(str(user)).name for user in range(20_000))
    assert sizes == pytest.approx({"engine": 14_000, "auto": 4_000, "extractive": 2_000}, abs=200)


def test_a_user_keeps_their_arm_in_every_process_and_release(tmp_path):
    experiment = Experiment(table(tmp_path))
    assert "".join(experiment.arm_of(f"user-{number}").name[0] for number in range(12)) == "eeaeeaeaeeea"


def test_the_next_experiment_deals_users_afresh(tmp_path):
    first, second = Experiment(table(tmp_path)), Experiment(table(tmp_path, name="next"))
    same = sum(first.arm_of(str(user)).name == second.arm_of(str(user)).name for user in range(2_000))
    assert same == pytest.approx(1_000, abs=80)


def test_an_arm_is_a_method_a_model_or_the_engine(tmp_path):
    arms = {"control": {"share": 2, "method": "engine"}, "extractive": 1, "tuned": {"share": 1, "model": tmp_path}}
    overrides = Experiment(table(tmp_path, arms=arms)).overrides
    assert overrides == [{"method": "extractive"}, {"method": "auto", "model": str(tmp_path)}]


@pytest.mark.parametrize("key", ["user_id", "client_id", "session_id"])
def test_the_id_may_come_from_ext_ubi_which_the_engine_is_spared(tmp_path, key):
    body = {"size": 3, "ext": {"ubi": {key: "ann"}}}
    assert Experiment(table(tmp_path)).assign(body, {}).user == "ann"
    assert body == {"size": 3}


def test_ext_ubi_is_forwarded_for_an_engine_with_the_plugin_and_its_query_id_is_used(tmp_path):
    experiment = Experiment(table(tmp_path, forward_ubi=True))
    body, reply = {"ext": {"ubi": {"client_id": "ann"}}}, {"ext": {"ubi": {"query_id": "from-plugin"}}}
    experiment.record(experiment.assign(body, {}), "ferry", reply, [], 0.01)
    assert body == {"ext": {"ubi": {"client_id": "ann"}}}
    assert reply["ext"]["snippetizer"]["query_id"] == reply["ext"]["ubi"]["query_id"] == "from-plugin"


def test_a_search_that_names_no_user_is_outside_the_experiment(tmp_path):
    assert Experiment(table(tmp_path, user_header="X-Session")).assign({}, ANN) is None


JSON = st.recursive(st.none() | st.integers(-5, 5) | st.text(max_size=5), st.lists, max_leaves=3)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(ubi=JSON | st.dictionaries(st.sampled_from(["client_id", "user_id", "query_id"]), JSON), offset=JSON)
def test_whatever_ext_ubi_holds_the_search_is_logged(tmp_path_factory, ubi, offset):
    folder = tmp_path_factory.mktemp("log")
    reply = search(Experiment(table(folder)), body={"ext": {"ubi": ubi}, "from": offset})
    assert {record["query_id"] for record in records(folder)} == {reply["ext"]["snippetizer"]["query_id"]}


def test_a_search_is_logged_with_an_impression_for_each_hit(tmp_path):
    experiment = Experiment(table(tmp_path))
    reply = search(experiment, body={"from": 10, "ext": {"ubi": {"query_id": "q1"}}})
    arm = experiment.arm_of("ann@example.org").name
    assert reply["ext"] == {"snippetizer": {"experiment": "trial", "arm": arm, "query_id": "q1"}}
    query, *impressions = records(tmp_path)
    assert query["query_response_hit_ids"] == ["a", "b", "c"]
    assert query["query_attributes"] == {
        "experiment": "trial",
        "arm": arm,
        "split": {"engine": 0.5, "auto": 0.5},
        "model": "model-1",
        "latency_ms": 41.2,
        "offset": 10,
        "query_hashed": True,
        "methods": {"abstractive": 1, "extractive": 1},
        "fallbacks": {"check": 1},
    }
    assert [each["event_attributes"]["position"]["ordinal"] for each in impressions] == [11, 12, 13]
    assert [each["event_attributes"]["model"] for each in impressions] == ["model-1", None, None]
    assert {each["snippetizer_log"] for each in (query, *impressions)} == {1}


def test_a_further_page_may_be_asked_for_in_the_url(tmp_path):
    assert Experiment(table(tmp_path)).assign({"from": 10}, ANN, {"from": "20"}).offset == 20


def test_neither_the_query_nor_the_user_is_logged_in_clear(tmp_path):
    search(Experiment(table(tmp_path / "a")), "Night  Ferry")
    search(Experiment(table(tmp_path / "b")), "night ferry")
    search(Experiment(table(tmp_path / "c", key="another")), "night ferry")
    a, b, c = ((first["user_query"], first["client_id"]) for first, *_ in (records(tmp_path / name) for name in "abc"))
    assert a == b
    assert set(a).isdisjoint(c)
    assert not any(word in json.dumps(records(tmp_path / "a")).lower() for word in ("ferry", "ann@", "secret"))


def test_the_operator_can_ask_for_the_querys_text(tmp_path):
    query = '=SUM(A1) <b>"ferry"</b>\n\u2028'
    search(Experiment(table(tmp_path, log_queries=True)), query)
    assert records(tmp_path)[0]["user_query"] == query


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"arms": {"auto": 1}}, "length >= 2"),
        ({"arms": {"auto": 1, "engine": 0}}, "arms.engine: Expected `float` > 0"),
        ({"arms": {"auto": 1, "engine": "50%"}}, "arms.engine: Expected `float`, got `str`"),
        ({"arms": {"auto": 1, "best": 1}}, "arms.best: give it a model, or a method"),
        ({"arms": {"auto": 1, "engine": {}}}, "missing required field `share`"),
        ({"logs": "x"}, "unknown field `logs`"),
        ({"user_header": "X User"}, "user_header"),
        ({"key": ""}, "SNIPPETIZER_LOG_KEY"),
        ({"log": f"{os.devnull}/logs"}, "log folder"),
    ],
)
def test_bad_settings_are_refused_by_name(tmp_path, monkeypatch, changes, message):
    monkeypatch.delenv("SNIPPETIZER_LOG_KEY", raising=False)
    with pytest.raises(SnippetizerError, match=message):
        Experiment(table(tmp_path, **changes))


def test_on_a_full_disk_events_are_counted_and_the_log_stays_whole(tmp_path):
    # In a process of its own, because the limit on a file's size binds every file that the process writes.
    script = f"""
import resource
from es_plugin_bridge.experiment import Experiment
from prometheus_client import REGISTRY

experiment = Experiment({table(tmp_path)!r})
visit = experiment.assign({{}}, {ANN!r})
assert experiment.click("before", "a", 1)
_, most = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (250, most))  # room for half a line more
reply = {{"hits": {{"hits": [{{"_id": "a"}}]}}}}
experiment.record(visit, "ferry", reply, [], 0.01)
assert reply["ext"]["snippetizer"]["arm"]
assert not experiment.click("during", "a", 1)
resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
assert experiment.click("after", "a", 1)
print(REGISTRY.get_sample_value("snippetizer_dropped_events_total"))
"""
    result = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stdout.split()) == (0, ["3.0"]), result.stderr
    assert result.stderr.count("Dropping") == 1
    assert [record.get("query_id") or record["dropped"] for record in records(tmp_path)] == ["before", 3, "after"]
