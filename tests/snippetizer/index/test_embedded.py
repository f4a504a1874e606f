import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snippetizer import SnippetizerError
from snippetizer.corpus import Entry
from snippetizer.index import Changes
from snippetizer.index.database import FORMAT_VERSION
from snippetizer.index.embedded import EmbeddedIndex
from snippetizer.index.terms import terms

TEXTS = {
    "c": "C is a small language.",
    "cpp": "We moved to C++17 and g++.",
    "csharp": "The tools are in C#.",
    "japanese": "東京都は新しい地下鉄の駅を作る。",
    "kyoto": "京都の寺",
    "korean": "서울에서 만나요",
    "hindi": "किताब मेज़ पर है",
    "hindi-other": "कातिब",
    "folded": "Señora Weiß of Łódź likes the ﬁne Ørsted™ cafe\u0301🤔.",
    "greek": "Η ΟΔΌΣ",
    "stems": "The ferries were running late, and the WHO was told.",
    "html": '<div class="story"><p>Cr&egrave;me and <b>jam</b></p></div>',
    "phrase": "A flood barrier.",
    "apart": "A barrier to the flood of who knows what.",
}


@pytest.fixture(scope="module")
def languages(tmp_path_factory):
    store = EmbeddedIndex(tmp_path_factory.mktemp("index") / "odd ?#% name.db")
    store.add("all", [Entry(key, None, text) for key, text in TEXTS.items()])
    return store


@pytest.fixture
def store(tmp_path):
    store = EmbeddedIndex(tmp_path / "index.db")
    store.add("news", [Entry("1", "Ferry", "The boat was late.", "/a/1"), Entry("2", None, "A ferry sank.", "/ab/2")])
    return store


def found(store, query, name="news", **options):
    return [hit.id for hit in store.search(name, query, **options)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("C", "c"),
        ("c++", "cpp"),
        ("C#", "csharp"),
        ("地下鉄", "japanese"),
        ("駅", "japanese"),
        ("寺", "kyoto"),
        ('"東京都"', "japanese"),
        ("서울", "korean"),
        ("किताब", "hindi"),
        *((word, "folded") for word in ("senora", "WEISS", "lodz", "fine", "orsted", "café", "ＣＡＦＥ")),
        ("οδος", "greek"),
        ("ferry", "stems"),
        ("who is the runs", "stems"),
        ("crème", "html"),
        ("div class", ""),
        ('"flood barrier"', "phrase"),
        ("“flood barriers”", "phrase"),
        ("nothing flood", "phrase apart"),
        ("what", "apart"),
        ('flood NOT barrier* ^text: NEAR("', "phrase apart"),
        ("?!", ""),
    ],
)
def test_a_query_finds_its_words(languages, query, expected):
    assert found(languages, query, "all") == expected.split()


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.text() | st.lists(st.sampled_from([*'"*^:(){}-+,\0 ', "AND", "OR", "NOT", "NEAR", "text", "駅"])).map("".join)
)
def test_no_query_is_syntax(languages, query):
    assert set(found(languages, query, "all", fragment_chars=40)) <= set(TEXTS)


def test_the_terms_of_format_1_never_change():
    assert FORMAT_VERSION == 1
    assert terms("<p>C++ &amp; F#</p> [Straße](a/b) Éｘ™ 東京都").split() == [
        *("C\ue000", "&", "F\ue001", "[Strasse", "Ex", "東京", "京都", "都")
    ]


def test_a_title_counts_for_more_and_can_be_searched_alone(store):
    assert found(store, "ferry") == ["1", "2"]
    assert found(store, "ferry", size=1) == ["1"]
    [hit] = store.search("news", "ferry", field="title")
    assert hit.document.values == "Ferry"
    with pytest.raises(SnippetizerError, match="no field 'body'"):
        store.search("news", "ferry", field="body")


def test_a_pasted_page_is_searched_for_by_its_first_words(store):
    assert found(store, " ".join(["boat", *(f"w{number}" for number in range(1000)), "sank"])) == ["1"]


def test_the_engines_fragment_is_escaped(languages):
    [hit] = languages.search("all", "jam", fragment_chars=160)
    assert "&lt;b&gt;<em>jam</em>&lt;/b&gt;" in hit.fragment


def test_the_same_id_replaces_a_document(store):
    assert store.add("news", [Entry("1", None, "A train."), Entry("3", None, "A bus.")]) == Changes(1, 1, 0)
    assert (found(store, "boat"), found(store, "train"), store.counts()) == ([], ["1"], {"news": 3})


def test_pruning_removes_only_what_came_from_those_paths(store):
    assert store.add("news", [Entry("3", None, "A ferry.", "/a/3")], prune=[Path("/a")]) == Changes(1, 0, 1)
    assert sorted(found(store, "ferry")) == ["2", "3"]


def test_indexes_are_listed_and_dropped_apart(store):
    store.add("more; --", [Entry("1", None, "Another ferry.")])
    assert store.counts() == {"more; --": 1, "news": 2}
    store.drop("news")
    assert found(store, "ferry", "more; --") == ["1"]
    with pytest.raises(SnippetizerError, match=r"has no index 'news'\. It has: more"):
        store.drop("news")


@pytest.mark.parametrize("name", ["news", "new"])
def test_a_failed_run_changes_nothing(store, name):
    def entries():
        yield Entry("1", None, "A train.")
        raise SnippetizerError("bad line")

    with pytest.raises(SnippetizerError, match="bad line"):
        store.add(name, entries())
    assert (store.counts(), found(store, "boat")) == ({"news": 2}, ["1"])


def test_searching_does_not_make_a_file(tmp_path):
    with pytest.raises(SnippetizerError, match="there is no index here"):
        found(EmbeddedIndex(tmp_path / "none.db"), "a")
    assert not list(tmp_path.iterdir())


def test_a_newer_format_is_refused(store):
    with closing(sqlite3.connect(store.path)) as db:
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    with pytest.raises(SnippetizerError, match="Upgrade"):
        found(store, "ferry")


def test_another_programs_file_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE accounts (name)")
    (tmp_path / "notes.txt").write_text("Not a database at all.\n" * 50)
    for path in tmp_path.iterdir():
        before = path.read_bytes()
        with pytest.raises(SnippetizerError, match="not a Snippetizer index"):
            EmbeddedIndex(path).add("news", [Entry("1", None, "a")])
        assert path.read_bytes() == before
