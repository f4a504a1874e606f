import hashlib
import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from snippetizer.cli import main
from snippetizer.corpus import read_pairs
from snippetizer.training.datasets.folder import Dataset
from snippetizer.training.datasets.rows import SPLITS, Rewrite, Story

URL = "http://news.example/ferry"
ID = hashlib.sha1(URL.encode()).hexdigest()
SENTENCE = "The old ferry to Tarvik sank on a calm night, after Mara Lind had sold it."
ARTICLE = f"OSLO, Norway (Wire) -- {SENTENCE}\n\nNobody was aboard."
HIGHLIGHTS = ["NEW: The ferry to Tarvik sank", "Mara Lind regrets leaving Tarvik"]
QUERIES = {"Tarvik": HIGHLIGHTS, "Mara Lind": HIGHLIGHTS[1:]}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def jsonl(name, *rows):
    return write(name, "".join(json.dumps(row) + "\n" for row in rows))


def story_file(name=f"cnn/stories/{ID}.story", article=ARTICLE):
    return write(name, "\n\n@highlight\n\n".join([article, *HIGHLIGHTS]))


def question_file(name, answer="@entity1"):
    entities = "@entity1:Tarvik\n@entity2:Mara Lind\n@entity3:Ferry: The Film\n"
    return write(
        name, f"{URL}\n\nthe ferry to @entity1 sank\n\nthe ferry to @placeholder sank\n\n{answer}\n\n{entities}"
    )


def numbered(count):
    return [
        {"id": hashlib.sha1(bytes([n])).hexdigest(), "article": f"{ARTICLE} Case {n}.", "highlights": HIGHLIGHTS}
        for n in range(count)
    ]


def build(*arguments, exit_code=0):
    result = CliRunner().invoke(main, ["dataset", "build", *arguments, "--out", "out"], catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def rows(row_type=Story):
    return {split: found for split in SPLITS if (found := list(Dataset(Path("out")).read(row_type, split)))}


def queries(story):
    return {query.text: [reference.text for reference in query.references] for query in story.queries}


def hub_parquet():
    highlights = "\n".join(f"{highlight} ." for highlight in HIGHLIGHTS)
    pq.write_table(pa.table({"article": [ARTICLE], "highlights": [highlights], "id": [ID]}), "0000.parquet")
    return "0000.parquet"


@pytest.mark.parametrize(
    "make",
    [
        story_file,
        lambda: story_file() and shutil.make_archive("cnn_stories", "gztar", base_dir="cnn"),
        lambda: jsonl("a.jsonl", {"id": ID, "article": ARTICLE, "highlights": HIGHLIGHTS}),
        lambda: jsonl("a.json", {"id": ID, "article": ARTICLE, "highlights": " . ".join(HIGHLIGHTS) + " ."}),
        hub_parquet,
    ],
)
def test_every_form_of_a_story_gives_a_pair_for_each_entity(make):
    build(make(), "--held-out", "0")
    [story] = rows()["train"]
    assert (story.id, story.text, queries(story)) == (ID, ARTICLE, QUERIES)
    assert [query.id for query in story.queries] == [f"{ID}.1", f"{ID}.2"]
    assert story.queries[1].references[0].entities == ((0, 9), (26, 32))


def test_accents_and_spaces_have_one_spelling():
    build(write("a.story", "We met Rene\u0301\u00a0Roux. \nHe sang.\n@highlight\nRené Roux sings"), "--held-out", "0")
    [story] = rows()["train"]
    assert (story.text, list(queries(story))) == ("We met René Roux.\nHe sang.", ["René Roux"])


def test_the_table_counts_documents_pairs_and_triples():
    output = " ".join(build(story_file(), story_file("empty.story", " "), "--held-out", "0").split())
    assert "Documents 1 0 0 Pairs 2 0 0 Triples 3 0 0" in output
    assert "23.00 a document, 1.50 a query, 5.33 a summary" in output
    assert "empty articles: 1" in output


def test_questions_give_the_queries_and_the_split_in_either_order():
    question_file("cnn/questions/validation/1.question")
    archive = shutil.make_archive("cnn", "gztar", base_dir="cnn/questions")
    story_file()
    for paths in [(archive, "cnn/stories"), ("cnn/stories", archive), ("cnn",)]:
        build(*paths)
        [story] = rows()["validation"]
        assert queries(story) == {"Tarvik": HIGHLIGHTS}
        assert story.queries[0].references[1].entities == ((0, 9), (26, 32))
    assert json.loads(Path("out/pairs-validation.jsonl").read_text())["reference_ids"] == [f"A.{ID}.1", f"B.{ID}.1"]


def test_a_users_rows_are_grouped_by_text_and_can_be_scored():
    own = [("ferry", ARTICLE, "It sank."), ("tides", "Tides turn.", "They turn."), ("Ferry", ARTICLE, "It was sold.")]
    build(jsonl("my-test.jsonl", *({"Query": query, "Text": text, "Summary": each} for query, text, each in own)))
    expected = {"ferry": ("It sank.", "It was sold."), "tides": ("They turn.",)}
    assert len(rows()["test"]) == 2
    assert {pair.query: pair.references for pair in read_pairs("out/pairs-test.jsonl")} == expected


def test_only_a_highlight_that_one_sentence_holds_becomes_a_rewrite():
    build(story_file(), "--held-out", "0")
    assert rows(Rewrite) == {"train": [Rewrite("Tarvik", SENTENCE, "The ferry to Tarvik sank.", "highlight")]}


def test_a_users_answer_to_a_question_becomes_a_rewrite():
    build(jsonl("train.jsonl", {"query": "Who owned it?", "text": ARTICLE, "summary": "Mara Lind sold the ferry."}))
    assert rows(Rewrite) == {"train": [Rewrite("Who owned it?", SENTENCE, "Mara Lind sold the ferry.", "highlight")]}


def test_a_held_out_sentence_is_not_trained_on_by_way_of_its_story():
    held_out = jsonl("val.jsonl", {"query": "ferry", "sentence": SENTENCE, "snippet": "The ferry sank."})
    build(story_file(), held_out, "--held-out", "0")
    assert list(rows(Rewrite)) == ["validation"]


def test_rewrites_keep_their_fields_and_mix_with_stories():
    judged = {"query": "q", "sentence": "A b.", "snippet": "A.", "limit": 60, "draft": "B.", "verdict": "broken"}
    parsed = {"query": None, "sentence": "C d.", "snippet": None, "id": 7, "drafts": [{"text": "C.", "ok": True}]}
    build(jsonl("train.jsonl", judged, *numbered(1), parsed))
    written = [json.loads(line) for line in Path("out/rewrites-train.jsonl").read_text().splitlines()]
    assert written[1:] == [judged | {"origin": "rewrite"}, parsed | {"origin": "rewrite"}]


@pytest.mark.parametrize(
    ("name", "split"),
    [
        ("cnn-val.jsonl", "validation"),
        ("validation-00000-of-00001.json", "validation"),
        ("myTest2.jsonl", "test"),
        ("test/0000.jsonl", "test"),
        ("test/train.jsonl", "train"),
        ("latest-valley.jsonl", "train"),
    ],
)
def test_a_files_name_states_its_split(name, split):
    build(jsonl(name, *numbered(3)), "--held-out", "0")
    assert list(rows()) == [split]


def test_options_and_lists_of_urls_state_splits():
    build(story_file(), "--urls", write("all_test.txt", f"{URL}\n"), "--validation", jsonl("b.jsonl", *numbered(2)))
    assert {split: len(stories) for split, stories in rows().items()} == {"validation": 2, "test": 1}


def test_a_copy_of_a_held_out_story_is_not_trained_on():
    [story] = numbered(1)
    build(jsonl("train.jsonl", story | {"id": "copy", "article": story["article"].upper()}), jsonl("test.jsonl", story))
    assert list(rows()) == ["test"]


def test_two_texts_with_one_id_stay_apart():
    build(jsonl("train.jsonl", *(story | {"id": 1} for story in numbered(2))))
    assert len({story.id for story in rows()["train"]}) == 2


def test_with_no_stated_split_a_document_keeps_its_place_as_the_corpus_grows():
    def places(stories):
        build(jsonl("all.jsonl", *stories), "--held-out", "0.2")
        return {story.id: split for split, found in rows().items() for story in found}

    few, many = places(numbered(50)), places(numbered(200)[::-1])
    assert few.items() <= many.items()
    assert 25 <= list(many.values()).count("test") <= 55


def test_the_authors_split_takes_the_lowest_hashes():
    stories = numbered(200)
    assert "overlaps the split by date" in build(jsonl("train.jsonl", *stories), "--split", "hash")
    hashes = sorted(story["id"] for story in stories)
    found = {split: [story.id for story in each] for split, each in rows().items()}
    assert found == {"validation": hashes[:3], "test": hashes[3:6], "train": hashes[6:]}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: "nowhere.jsonl", "nowhere.jsonl: no such file"),
        (lambda: ".", "would mix the dataset with its input"),
        (lambda: write("a.jsonl", "{oops}\n"), "a.jsonl, line 1: not valid JSON"),
        (lambda: jsonl("a.jsonl", {"text": "A."}), "line 1: no field 'highlights', 'summary' or 'sentence'"),
        (lambda: jsonl("a.jsonl", {"query": " ", "text": "A.", "summary": "A."}), "line 1: the query is empty"),
        (lambda: jsonl("a.jsonl", {"query": "q", "sentence": "A."}), "line 1: no field 'snippet'"),
        (lambda: jsonl("a.jsonl", {"query": "q", "sentence": "A.", "snippet": "", "limit": "x"}), "the limit 'x'"),
        (lambda: jsonl("a.jsonl", {"query": "q", "sentence": "A.", "snippet": "", "verdict": "ok"}), "verdict 'ok'"),
        (lambda: jsonl("a.jsonl", {"text": "ada rows .", "highlights": ["ada rows"]}), "lowercased documents"),
        (lambda: jsonl("a.jsonl", {"query": "", "sentence": "A.", "snippet": "", "n": 2**70}), "cannot be kept"),
        (lambda: question_file("a.question"), "questions without their story: 1"),
        (lambda: question_file("a.question", "@entity9"), "'@entity9' is not in the list of entities"),
    ],
)
def test_bad_input_is_named_and_the_old_dataset_stays(make, message):
    build(story_file(), "--held-out", "0")
    before = rows()
    assert message in build(make(), exit_code=1)
    assert rows() == before


def test_bad_rows_can_be_skipped():
    assert "Skipped 1 bad record" in build(jsonl("train.jsonl", {"text": "A."}, *numbered(2)), "--skip-bad")
    assert len(rows()["train"]) == 2
