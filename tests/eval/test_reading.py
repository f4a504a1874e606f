import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
import urllib3
from playwright.sync_api import expect

from snippetizer.eval.reading.results import agreement

ITEMS = 20
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def new_study(command, rows, tmp_path):
    """Arm a's snippets are broken, and arm b's are good."""

    def make(name="study.db", items=ITEMS, a="broken.jsonl"):
        pairs = [{"id": n, "query": f"ferry {HOSTILE}", "text": f"Ferry {n} sails."} for n in range(items)]
        broken = rows(a, [{"id": n, "text": f"{HOSTILE} {n} sai"} for n in range(items)])
        arms = ["-a", broken, "-b", "extractive"]
        command("reading", "new", tmp_path / name, "--pairs", rows("pairs.jsonl", pairs), *arms)
        return tmp_path / name

    return make


@pytest.fixture
def export(command):
    return lambda *arguments: list(map(json.loads, command("reading", "export", *arguments).stdout.splitlines()))


def fair_vote(item):
    vote = {"item": item["item"], "preferred": 1 if item["snippet_1"].endswith("sails.") else 2}
    for side in (1, 2):
        vote |= {f"whole_{side}": side == vote["preferred"], f"misleading_{side}": False, f"useful_{side}": True}
    return vote


@contextmanager
def serving(study):
    """The page's URL. The server is killed at the end, with no chance to save anything."""
    command = [sys.executable, "-m", "snippetizer", "reading", "serve", study, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stderr.readline())[0]
        finally:
            server.kill()


def test_exported_items_are_blind_shuffled_and_balanced(new_study, export):
    items = export(new_study())
    assert {tuple(item) for item in items} == {("item", "query", "source", "snippet_1", "snippet_2")}
    assert sum(fair_vote(item)["preferred"] == 1 for item in items) == ITEMS / 2
    numbers = [int(item["source"].split()[1]) for item in items]
    assert numbers != sorted(numbers) == list(range(ITEMS))


def test_imported_votes_reach_the_right_arm(new_study, export, command, figures, rows):
    study = new_study()
    votes = list(map(fair_vote, export(study)))
    votes[0]["preferred"] = "tie"
    for _ in range(2):
        command("reading", "import", study, rows("votes.jsonl", votes), "--reader", "a model")
    found = figures("reading", "report", study)
    assert (found["readers"], found["model_labelled"], found["agreement"]) == ({"a model": ITEMS}, True, {})
    assert [found["rates"]["good"][arm]["value"] for arm in "ab"] == [0, 100]
    preference = found["preference"]
    assert (preference["a"], preference["b"], preference["ties"]) == (0, ITEMS - 1, 1)
    assert preference["b_wins"]["interval"] == pytest.approx([83.2, 100], abs=0.1)
    assert preference["p"] < 0.01
    assert all(row["b"]["good"] and row["b"]["text"].endswith("sails.") for row in export(study, "--votes"))


def test_the_instructions_show_a_vote_that_imports(new_study, export, command, rows):
    study = new_study()
    vote = json.loads(command("reading", "instructions").stdout.splitlines()[-1]) | {"item": export(study)[0]["item"]}
    command("reading", "import", study, rows("votes.jsonl", [vote]), "--reader", "r")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"item": "other"}, "no item 'other'"),
        ({"whole_2": "maybe"}, "'whole_2' must be true or false, and is 'maybe'"),
        ({"useful_1": None}, "'useful_1' must be true or false, and is missing"),
        ({"preferred": 0}, "'preferred' must be 1, 2 or \"tie\""),
    ],
)
def test_a_bad_vote_is_named_and_nothing_is_imported(new_study, export, command, rows, change, message):
    study = new_study()
    first, second, *_ = map(fair_vote, export(study))
    failed = command("reading", "import", study, rows("votes.jsonl", [first, second | change]), "--reader", "r", code=1)
    assert "line 2" in failed.stderr
    assert message in failed.stderr
    assert "no votes" in command("reading", "report", study, code=1).stderr


def test_readings_of_the_same_arms_are_pooled(new_study, export, command, figures, rows):
    studies = [new_study("one.db"), new_study("two.db", items=4)]
    for study in studies:
        command("reading", "import", study, rows("votes.jsonl", map(fair_vote, export(study))), "--reader", "r")
    assert figures("reading", "report", *studies)["items_read"] == ITEMS + 4
    other = new_study("three.db", a="other.jsonl")
    assert "report it alone" in command("reading", "report", *studies, other, code=1).stderr


def test_a_reading_is_never_overwritten_and_other_files_are_refused(new_study, command, demo):
    study = new_study()
    again = ["--pairs", demo / "pairs.jsonl", "-a", "window", "-b", "extractive"]
    assert "may hold votes" in command("reading", "new", study, *again, code=1).stderr
    assert "cannot be used as a reading" in command("reading", "export", demo / "pairs.jsonl", code=1).stderr
    with closing(sqlite3.connect(study)) as database:
        database.execute("PRAGMA user_version = 2")
    assert "format 2" in command("reading", "export", study, code=1).stderr


def test_agreement_equals_krippendorffs_worked_example():
    units = ["111", "2232", "3333", "3333", "2222", "1234", "4444", "1121", "2222", "555", "11"]
    assert agreement(units).alpha == pytest.approx(0.743, abs=0.001)
    assert agreement(["yy", "yy"]).alpha is None


def test_the_report_shows_agreement_between_readers(new_study, export, command, rows, page, tmp_path):
    study = new_study()
    votes = list(map(fair_vote, export(study)))
    command("reading", "import", study, rows("votes.jsonl", votes), "--reader", "one", "--person")
    for vote in votes[:5]:
        vote["preferred"] = "tie"
    command("reading", "import", study, rows("votes.jsonl", votes), "--reader", HOSTILE, "--person")
    printed = command("reading", "report", study, "--report", tmp_path / "report.html").stdout
    assert re.search(r"whole +100\.0 +1\.00", printed)
    assert "model-labelled" not in printed

    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".notice")).to_contain_text(f"{HOSTILE} (20)")
    expect(page.get_by_role("row", name=re.compile("^preferred"))).to_contain_text("75.0")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True, True]


def test_a_reader_votes_by_keyboard_and_goes_on_after_a_crash(new_study, figures, page):
    study = new_study(items=3)

    def vote(read, *, fairly=True):
        page.wait_for_load_state()
        good_first = page.locator(".snippet").first.text_content().endswith("sails.")
        page.keyboard.type("n")
        page.keyboard.press("Backspace")
        page.keyboard.type("ynynny1" if good_first == fairly else "NNYYNY2")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        expect(page.locator("header")).to_contain_text(f"R & D: {read} of 3 read")

    with serving(study) as url:
        page.goto(url)
        page.get_by_label("Your name").fill("R & D")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        expect(page.locator("h1")).to_contain_text(HOSTILE)
        assert page.locator("img").count() == 0
        assert not re.search("extractive|broken", page.content())
        vote(1)
        vote(2, fairly=False)
        with page.expect_navigation():
            page.keyboard.press("p")
        vote(2)

    with serving(study) as url:
        page.goto(f"{url}?reader=R+%26+D")
        vote(3)
        expect(page.locator("h1")).to_have_text("All read")
        assert urllib3.request("GET", url, headers={"Host": "example.org"}).status == 400
        assert urllib3.request("POST", f"{url}vote", headers={"Sec-Fetch-Site": "cross-site"}).status == 403
        assert urllib3.request("POST", f"{url}vote", body="reader=r&item=none").status == 400

    found = figures("reading", "report", study)
    assert (found["preference"]["b"], found["model_labelled"]) == (3, False)
    assert [found["rates"]["good"][arm]["value"] for arm in "ab"] == [0, 100]
