import pytest

from snippetizer.errors import SnippetizerError
from snippetizer.training.datasets.entities import capitalised_names, known_names, load_ner

DOCUMENT = "Officials in Tarvik met Okoro today. The officials said that Okoro had left. Mara Lind stayed."


def names(find, summary):
    [spans] = find([summary], DOCUMENT)
    return [summary[start:end] for start, end in spans]


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("Officials praise Okoro's plan", ["Okoro"]),
        ("Okoro leaves Tarvik on Monday", ["Okoro", "Tarvik"]),
        ("NEW: Mara Lind meets President Émile Roux", ["Mara Lind", "Émile Roux"]),
        ("Loan from the Bank of Tarvik goes to AT&T and the U.S.", ["Bank of Tarvik", "AT&T", "U.S."]),
        ('He says: "Nothing was lost"', []),
    ],
)
def test_the_quick_rule_takes_runs_of_capitals(summary, expected):
    assert names(capitalised_names, summary) == expected


def test_known_names_match_whole_words_whatever_their_spacing():
    find = known_names(["Lind", "Mara Lind", "O ' Dea"])
    assert names(find, "mara lind and O'Dea see Lindos") == ["mara lind", "O'Dea"]


def test_the_ner_model_finds_whole_names():
    find = load_ner("dslim/bert-base-NER")
    assert names(find, "Officials say Mara Lindqvist left Norway") == ["Mara Lindqvist", "Norway"]


def test_a_folder_with_no_model_is_named(tmp_path):
    with pytest.raises(SnippetizerError, match="Cannot load the entity model"):
        load_ner(str(tmp_path))
