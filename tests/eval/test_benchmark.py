"""That the benchmark runs and adds up. No test here depends on how fast anything is."""

import os
import sys

import pytest

from snippetizer import Document
from snippetizer.cli.options import SnippetSettings
from snippetizer.corpus import read_documents
from snippetizer.eval.benchmark import references, run, tables
from snippetizer.eval.benchmark.costs import cost_of
from snippetizer.eval.benchmark.workload import Page
from snippetizer.index import Connection


def test_without_an_engine_it_times_the_flow(figures, demo):
    found = figures("benchmark", demo / "corpus.jsonl", "--queries", demo / "queries.txt", "--pages", 5)
    assert found["flow"]["latency"]["pages"] == 5
    assert sum(found["flow"]["written"].values()) == pytest.approx(5 * found["hits_a_page"])
    assert set(found["flow"]["steps_ms"]) == {"read", "select", "rewrite", "check", "mark"}
    assert (found["arms"], found["targets"]) == ({}, [])


def test_with_an_engine_it_checks_every_target_and_keeps_no_index(start_relay, demo, monkeypatch):
    monkeypatch.setattr(references, "NAMES", [references.BERT])
    relay = start_relay()
    entries = list(read_documents([demo / "corpus.jsonl"]))[:4]
    plan = run.Plan(lambda: iter(entries), ["flood barrier"], pages=1, seconds=0, references=True)
    found = run.benchmark(plan, SnippetSettings(None, "auto", 160, None, "cpu"), Connection(relay.url))

    assert list(found.arms) == ["engine", "proxy, extractive", "proxy, auto", "BERT-base pass"]
    engine, extractive, auto, bert = found.arms.values()
    assert list(engine.load) == [1, 8, 32]
    assert {load.from_model_percent for load in extractive.load.values()} == {0}
    assert found.targets[0].value == auto.latency.median_ms / engine.latency.median_ms
    assert bert.peak_mb > 300 > extractive.peak_mb
    assert len(found.targets) == 11
    assert all(target.name in tables.as_text(found) for target in found.targets)
    made, dropped = ([each.target for each in relay.requests if each.method == verb] for verb in ("PUT", "DELETE"))
    assert made == dropped != []


def test_a_target_is_met_on_its_own_side_of_the_bound():
    assert [run.Target("", value, 4).met for value in (4, 4.1, None)] == [True, False, None]
    assert [run.Target("", value, 200, at_least=True).met for value in (199, 200)] == [False, True]


def test_the_generating_reference_runs(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    assert references._time("flan-t5-small", Page("ferry", [Document("The ferry sails at noon.")])) > 0


def test_a_commands_memory_is_its_own():
    held = b"x" * 200_000_000
    cost = cost_of(sys.executable, "-c", "import time; held = b'x' * 100_000_000; del held; time.sleep(0.3)")
    assert 100 < cost.peak_mb < len(held) / 1e6


def test_queries_with_no_hits_are_refused(command, demo, tmp_path):
    (tmp_path / "queries.txt").write_text("zeppelin\n")
    options = ["--queries", tmp_path / "queries.txt", "--method", "extractive"]
    assert "None of the queries" in command("benchmark", demo / "corpus.jsonl", *options, code=1).stderr
