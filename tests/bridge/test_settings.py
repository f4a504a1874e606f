import pytest

from es_plugin_bridge.settings import load_settings
from snippetizer import SnippetizerError

FILE = """
fields = ["body"]
max_chars = 120
deadline = 1

[indexes."news-*"]
fields = ["story"]
escape = false
"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "settings.toml"
    path.write_text(FILE)
    return path


def test_what_is_given_wins_over_the_file(file):
    settings = load_settings(file, max_chars=90, fields=None)
    assert (settings.fields, settings.max_chars, settings.deadline) == (("body",), 90, 1)


def test_a_pattern_changes_only_what_it_names(file):
    options = load_settings(file).options_for("news-1,news-2,-news-3")
    assert (options.fields, options.escape, options.max_chars) == (("story",), False, 120)


@pytest.mark.parametrize("index", ["", "staff", "news-1,staff"])
def test_a_pattern_must_cover_every_index_of_a_search(file, index):
    assert load_settings(file).options_for(index).fields == ("body",)


def test_a_file_saved_on_windows_is_the_same(file):
    clean = load_settings(file)
    file.write_text(FILE, encoding="utf-8-sig", newline="\r\n")
    assert load_settings(file) == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("max_char = 5", "max_char"),
        ("max_chars = -1", "max_chars"),
        ('fields = "body"', "fields"),
        ("\nfields = [", "end of document"),
        ("[indexes.news]\nport = 1", 'indexes."news".*port'),
    ],
)
def test_a_fault_names_the_file_and_the_cause(file, text, cause):
    file.write_text(text)
    with pytest.raises(SnippetizerError, match=rf"settings\.toml: .*{cause}"):
        load_settings(file)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SnippetizerError, match=r"gone\.toml: No such file"):
        load_settings(tmp_path / "gone.toml")
