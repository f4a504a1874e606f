import csv
import io
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from snippetizer.cli import main

DEMO = Path(__file__).parents[3] / "examples" / "demo"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, status=0, stdin=None):
    result = CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def rows(*arguments, **options):
    return [json.loads(line) for line in run(*arguments, **options).stdout.splitlines()]


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def test_the_demo_is_searched_with_snippets_from_the_model():
    assert "Indexed 25 documents" in run("index", DEMO / "corpus.jsonl").stderr
    hits = rows("search", "water", "fire", "--json", "--size", 8)
    assert [list(hit) for hit in hits] == [["id", "score", "title", "snippet"]] * 8
    assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)
    assert "abstractive" in {hit["snippet"]["method"] for hit in hits}


def test_a_hit_shows_its_title_its_snippet_and_what_wrote_it():
    run("index", DEMO / "corpus.jsonl")
    assert run("search", "atlas").stdout.splitlines() == [
        "Libraries scrap late fines and see books come back",
        "  One atlas had been out since 1987.",
        "  extractive (fits) · library-hours",
        "",
    ]
    assert run("search", "zeppelin").stderr == "No hits.\n"


def test_only_a_hit_without_a_title_gets_a_headline():
    run("index", DEMO / "corpus.jsonl")
    headlines = {hit["id"]: hit["headline"] for hit in rows("search", "coal", "--headlines", "--json")}
    assert headlines["solar-storage"] is None
    assert f"{headlines['canal-history']} (generated headline)" in run("search", "coal", "--headlines").stdout


def test_a_folder_is_updated_listed_and_dropped():
    Path("docs").mkdir()
    for name in ("ferry", "train", "tram"):
        Path(f"docs/{name}.txt").write_text(f"The {name} is late.")
    run("index", "docs", "--index", "travel")
    Path("docs/ferry.txt").unlink()
    Path("docs/train.txt").write_text("The train is early.")
    assert "0 new, 2 replaced, 1 removed" in run("index", "docs", "--index", "travel", "--prune").stderr
    assert [hit["id"] for hit in rows("search", "late", "--index", "travel", "--json")] == ["docs/tram.txt"]
    run("drop", "travel", stdin="n\n", status=1)
    assert rows("indexes", "--json") == [{"name": "travel", "documents": 2}]
    run("drop", "travel", "--yes")
    assert run("indexes").stdout == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["index", "missing.jsonl"], "missing.jsonl: no such file"),
        (["index", "broken.jsonl"], "broken.jsonl, line 2: not valid JSON"),
        (["index", "broken.jsonl", "--text-field", "body"], "no field 'body'"),
        (["search", " "], "The query is empty."),
        (["search", "a" * 10_001], "The query is over the limit"),
        (["search", "ferry", "--field", "body"], "no field 'body'"),
        (["search", "ferry", "--index", "other"], "no index 'other'"),
        (["search", "ferry", "--model", "."], "not a model folder"),
        (["snippet", "--query", "", "broken.jsonl"], "The query is empty."),
    ],
)
def test_a_mistake_gives_one_line_and_leaves_the_index(arguments, message):
    run("index", "-", stdin=lines({"id": 1, "text": "The ferry is late."}))
    Path("broken.jsonl").write_text(lines({"id": 1, "text": "Changed."}) + "{\n")
    [line] = run(*arguments, status=1).output.splitlines()
    assert message in line
    assert [hit["snippet"]["text"] for hit in rows("search", "ferry", "--json")] == ["The ferry is late."]


def test_skipped_records_are_named_and_counted():
    result = run("index", "-", "--skip-bad", stdin=lines({"text": "a"}, {}, {"text": "b"}))
    assert "Skipped standard input, line 2" in result.stderr
    assert "Indexed 2 documents" in result.stderr
    assert "Skipped 1 bad record." in result.stderr


def test_each_document_of_a_corpus_gets_a_snippet():
    written = rows("snippet", "--query", "ferry", DEMO / "corpus.jsonl", "--max-chars", 80, "--method", "extractive")
    assert len(written) == 25
    assert all(0 < len(row["text"]) <= 80 for row in written)
    assert [row["id"] for row in written if row["highlights"]] == ["harbour-barrier", "island-ferry"]


def test_workers_give_what_one_process_gives_in_the_same_order():
    pairs = lines(*({"id": at, "query": f"w{at % 3}", "text": f"No. Here are w0 w1 w2 and {at}."} for at in range(400)))
    alone, shared = (rows("snippet", "--pairs", "-", "--workers", count, stdin=pairs) for count in (1, 2))
    assert shared == alone
    assert [row["id"] for row in shared] == list(range(400))


def test_all_before_a_bad_pair_is_written():
    pairs = lines({"query": "a", "text": "A b."}, {"text": "No query."})
    assert [row["id"] for row in rows("snippet", "--pairs", "-", stdin=pairs, status=1)] == [1]


def test_a_file_of_queries_gives_what_search_gives():
    run("index", DEMO / "corpus.jsonl")
    first, second = rows("snippet", "--queries", "-", "--size", 2, stdin="water\nzeppelin\n")
    assert first == {"id": 1, "query": "water", "hits": rows("search", "water", "--size", 2, "--json")}
    assert second["hits"] == []


def test_formulas_stay_text_in_csv():
    run("index", "-", stdin=lines({"id": "@id", "title": "=1+1", "text": "=SUM(A1) is a ferry."}))
    output = run("snippet", "--queries", "-", "--csv", stdin="+ferry\n-none\n").stdout
    hit, none = csv.DictReader(io.StringIO(output))
    assert [hit[name][:2] for name in ("query", "id", "title", "snippet")] == ["'+", "'@", "'=", "'="]
    assert (none["query"], none["rank"], none["snippet"]) == ("'-none", "", "")


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_control_characters_do_not_reach_the_terminal(form):
    hostile = "\x1b]0;owned\x07 \x9b2J \u202eferry"
    run("index", "-", stdin=lines({"id": hostile, "title": hostile, "text": hostile}))
    output = run("search", "ferry", "--method", "first-query-sentence", *form).stdout
    assert "owned" in output
    assert not set(output) & set("\x1b\x07\x9b\u202e")


@pytest.mark.parametrize("arguments", [[], ["a.txt"], ["--query", "a"], ["--pairs", "a", "--queries", "b"]])
def test_snippet_needs_exactly_one_kind_of_input(arguments):
    assert "Give one of" in run("snippet", *arguments, status=2).stderr


def test_version():
    assert run("--version").stdout.startswith("snippetizer 0.")


@pytest.mark.parametrize(("typed", "offered"), [("se", ["search", "serve"]), ("search --method ex", ["extractive"])])
def test_the_shell_is_offered_commands_and_values(typed, offered):
    shell = {
        "_SNIPPETIZER_COMPLETE": "bash_complete",
        "COMP_WORDS": f"snippetizer {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert CliRunner().invoke(main, env=shell).stdout.split() == [f"plain,{word}" for word in offered]
