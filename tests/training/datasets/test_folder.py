import json

import pytest

from snippetizer.errors import SnippetizerError
from snippetizer.training.datasets.folder import Dataset, write_dataset
from snippetizer.training.datasets.rows import Headline, Query, Reference, Rewrite, Story

STORY = Story("s", "Ada rowed.\u2028Far.", (Query("s.1", "Ada", (Reference("Ada rows", ((0, 3),)),)),))
REWRITE = Rewrite(None, "Ada rowed.", None, limit=60, extra={"parse": [[0, "nsubj"]]})


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def failing():
    yield "train", REWRITE
    raise SnippetizerError("bad row")


def test_rows_come_back_as_they_were_written(tmp_path):
    write_dataset(tmp_path, "queries", [("train", STORY), ("test", REWRITE)])
    dataset = Dataset(tmp_path)
    assert list(dataset.read(Story, "train")) == [STORY]
    assert list(dataset.read(Rewrite, "test")) == [REWRITE]
    assert list(dataset.read(Headline, "train")) == []


def test_a_failed_run_changes_nothing(tmp_path):
    write_dataset(tmp_path, "queries", [("train", STORY)])
    before = contents(tmp_path)
    for folder in (tmp_path, tmp_path / "new"):
        with pytest.raises(SnippetizerError, match="bad row"):
            write_dataset(folder, "queries", failing())
    assert contents(tmp_path) == before


def test_a_new_dataset_replaces_the_old_one_and_nothing_else(tmp_path):
    write_dataset(tmp_path, "queries", [("test", STORY)])
    (tmp_path / "notes.txt").write_text("mine")
    write_dataset(tmp_path, "queries", [("train", REWRITE)])
    assert set(contents(tmp_path)) == {"dataset.json", "notes.txt", "rewrites-train.jsonl"}
    with pytest.raises(SnippetizerError, match="holds a dataset of queries"):
        write_dataset(tmp_path, "headlines", [])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("dataset.json", json.dumps({"format_version": 2}), "newer Snippetizer"),
        ("dataset.json", "{", "is damaged"),
        ("queries-train.jsonl", '{"id": "s"}\n', "line 1: damaged row"),
        ("queries-train.jsonl", "", "has 0 rows, not 1"),
    ],
)
def test_a_newer_or_damaged_folder_is_refused(tmp_path, name, text, message):
    write_dataset(tmp_path, "queries", [("train", STORY)])
    (tmp_path / name).write_text(text)
    with pytest.raises(SnippetizerError, match=message):
        list(Dataset(tmp_path).read(Story, "train"))
