import pytest

from snippetizer.runtime.folder import BUNDLED

HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)</script> $\\oops$ \x1b[2J"
PAIRS = [
    {
        "id": n,
        "query": "ferry",
        "text": f"Intro {n}. The ferry sails at {n}.",
        "references": [f"The ferry sails at {n}"],
    }
    for n in range(12)
]


@pytest.fixture
def pairs(rows):
    return rows("pairs.jsonl", PAIRS)


@pytest.fixture(scope="module")
def db(command, demo, tmp_path_factory):
    path = tmp_path_factory.mktemp("index") / "demo.db"
    command("index", demo / "corpus.jsonl", "--db", path)
    return path


def test_equal_arms_do_not_differ(figures, demo):
    metrics = figures("compare", "--pairs", demo / "pairs.jsonl", "-a", "extractive", "-b", "extractive")["metrics"]
    del metrics["latency_ms"]
    assert metrics["rouge1"]["a"] > 20
    assert {(each["difference"], *each["interval"], each["p"]) for each in metrics.values()} == {(0, 0, 0, 1)}


def test_what_snippet_writes_is_an_arm(figures, command, demo, tmp_path):
    options = ["--pairs", demo / "pairs.jsonl", "--method", "extractive"]
    (tmp_path / "out.jsonl").write_text(command("snippet", *options, "--workers", 1).stdout, encoding="utf-8")
    metrics = figures("compare", *options, "-a", tmp_path / "out.jsonl", "-b", "extractive")["metrics"]
    assert {each["p"] for each in metrics.values()} == {1}


@pytest.mark.parametrize(("name", "form"), [("out.jsonl", "--json"), ("out.csv", "--csv")])
def test_so_are_its_hits_for_many_queries(figures, command, demo, db, tmp_path, name, form):
    options = ["--queries", demo / "queries.txt", "--db", db, "--method", "extractive"]
    (tmp_path / name).write_text(command("snippet", *options, form, "--workers", 1).stdout, encoding="utf-8")
    found = figures("compare", *options, "-a", tmp_path / name, "-b", "extractive")
    assert found["pairs"] > 12
    assert {each["p"] for each in found["metrics"].values()} == {1}


def test_a_model_folder_is_an_arm_with_the_method_given(figures, demo):
    options = ["--pairs", demo / "pairs.jsonl", "--method", "abstractive"]
    share = figures("compare", *options, "-a", "extractive", "-b", BUNDLED / "default")["metrics"]["from_model"]
    assert share["a"] == 0
    assert share["b"] > 80


@pytest.mark.parametrize(("query", "first"), [("w1", 0), ("W10 w11", 7), ("w28", 14), ("absent", 0)])
def test_the_window_is_sixteen_words_from_three_before_the_query(figures, rows, query, first):
    words = [f"w{n}" for n in range(30)]
    pair = {"query": query, "text": " ".join(words), "references": [" ".join(words[first : first + 16])]}
    found = figures("compare", "--pairs", rows("p.jsonl", [pair]), "-a", "window", "-b", "window")
    assert found["metrics"]["rouge2"]["a"] == 100


@pytest.mark.parametrize("server", [False, True])
def test_the_engine_highlights_pairs_and_keeps_no_index(figures, rows, request, server):
    text = "Fish & chips by the <ferry>."
    file = rows("p.jsonl", [{"query": "ferries", "text": each, "answers": [each]} for each in (text, "A ferry left.")])
    relay = request.getfixturevalue("start_relay")() if server else None
    found = figures(
        "compare", "--pairs", file, "-a", "engine", "-b", "window", *(["--url", relay.url] if server else [])
    )
    assert found["metrics"]["answer_rate"]["a"] == 100
    if relay:
        made, dropped = ([each.target for each in relay.requests if each.method == verb] for verb in ("PUT", "DELETE"))
        assert made == dropped != []


def test_an_index_and_queries_are_enough_and_are_only_read(figures, start_relay, make_index, tmp_path):
    index = make_index({str(n): {"body": f"Intro {n}. The ferry sails at {n}."} for n in range(15)})
    (tmp_path / "queries.txt").write_text("ferry\nnowhere\n")
    relay = start_relay()
    search = ["--queries", tmp_path / "queries.txt", "--url", relay.url, "--index", index, "--field", "body"]
    found = figures("compare", *search, "--size", 12, "-a", "engine", "-b", "extractive")
    assert (found["pairs"], found["deciding"]) == (12, ["query_coverage"])
    assert found["metrics"]["query_coverage"]["a"] == 100
    assert {"chars", "from_model", "latency_ms"} < set(found["metrics"])
    assert "rouge1" not in found["metrics"]
    assert all(each.method == "GET" or each.target.endswith("/_search") for each in relay.requests)


def test_only_a_worse_b_fails_and_only_when_asked(command, pairs, rows):
    poor = rows("poor.jsonl", [{"id": pair["id"], "text": "The ferry."} for pair in PAIRS])
    command("compare", "--pairs", pairs, "-a", "extractive", "-b", poor)
    command("compare", "--pairs", pairs, "-a", poor, "-b", "extractive", "--fail-on-regression")
    failed = command("compare", "--pairs", pairs, "-a", "extractive", "-b", poor, "--fail-on-regression", code=3)
    assert "worse on rouge1" in failed.stderr


def test_many_pairs_of_one_document_are_not_much_evidence(command, rows):
    pairs = rows("pairs.jsonl", [PAIRS[0] | {"id": n} for n in range(40)])
    poor = rows("poor.jsonl", [{"id": n, "text": "The ferry."} for n in range(40)])
    command("compare", "--pairs", pairs, "-a", "extractive", "-b", poor, "--fail-on-regression")


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ([{"id": 0, "text": "x"}], "no output for the id '1'"),
        ([{"id": 0, "text": "x"}] * 2, "line 2: a second output"),
        ([{"id": 0, "output": "x"}], "line 1: no field 'text'"),
    ],
)
def test_a_bad_file_of_outputs_is_refused(command, pairs, rows, outputs, message):
    assert (
        message in command("compare", "--pairs", pairs, "-a", rows("o.jsonl", outputs), "-b", "window", code=1).stderr
    )


def test_pairs_that_share_an_id_cannot_be_matched_with_a_file(command, rows):
    pairs = rows("pairs.jsonl", [pair | {"id": 0} for pair in PAIRS])
    outputs = rows("o.jsonl", [{"id": 0, "text": "x"}])
    assert (
        "Two pairs have the id '0'"
        in command("compare", "--pairs", pairs, "-a", outputs, "-b", "window", code=1).stderr
    )


def test_mistakes_in_the_command_are_named(command, pairs, tmp_path):
    assert (
        "Unknown arm 'extrative'"
        in command("compare", "--pairs", pairs, "-a", "extrative", "-b", "auto", code=1).stderr
    )
    assert "--pairs" in command("compare", "-a", "window", "-b", "auto", code=2).stderr
    report = ["--report", tmp_path / "absent" / "report.html"]
    assert "no folder" in command("compare", "--pairs", pairs, "-a", "window", "-b", "auto", *report, code=2).stderr


def test_the_report_stands_alone_leads_with_the_largest_difference_and_keeps_text_as_text(
    command, rows, page, tmp_path
):
    pairs = rows("pairs.jsonl", [pair | {"query": f"ferry {HOSTILE}", "title": HOSTILE} for pair in PAIRS])
    texts = {3: "The ferry sails", 7: HOSTILE}
    outputs = [
        {"id": n, "text": texts.get(n, f"The ferry sails at {n}."), "fallback_reason": HOSTILE} for n in range(12)
    ]
    arm = rows("<b>$\\oops$ 日本.jsonl", outputs)
    report = tmp_path / "report.html"
    printed = command("compare", "--pairs", pairs, "-a", "extractive", "-b", arm, "--report", report).output
    assert "\x1b" not in printed

    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(report.as_uri())
    assert requested == [report.as_uri()]
    snippets = page.locator("article .snippet").all_text_contents()
    assert snippets == ["The ferry sails at 7.", HOSTILE, "The ferry sails at 3.", "The ferry sails"]
    assert arm.name in page.locator("h1").text_content()
    assert page.locator("script, article img").count() == 0
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
