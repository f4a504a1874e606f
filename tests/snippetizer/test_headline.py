"""The bundled headline model, and its command."""

import json

import pytest
from click.testing import CliRunner

from snippetizer import Headliner
from snippetizer.cli import main
from snippetizer.headline import opening
from snippetizer.runtime.folder import BUNDLED

LEAD = "Orvane said on Monday it would close two yards and cut 400 jobs because orders have dried up."
OTHER = "Pilots at Marlowe Air voted on Friday to strike over pay, threatening flights during the holidays."


@pytest.fixture(scope="module")
def headliner():
    return Headliner()


def test_a_headline_is_short_and_copies_a_name_that_the_model_has_never_seen(headliner):
    (headline,) = headliner.headlines([LEAD])
    assert "Orvane" in headline
    assert "jobs" in headline or "yards" in headline
    assert len(headline) < len(LEAD) * 0.6


def test_a_headline_does_not_depend_on_its_neighbours(headliner):
    assert headliner.headlines([LEAD, OTHER]) == headliner.headlines([OTHER, LEAD])[::-1]


@pytest.mark.parametrize(
    "text",
    [
        f"OSLO (Reuters) - {LEAD}",
        f"# Business\n\n{LEAD} The shares fell.",
        f"<html><body><h1>Business</h1><p>{LEAD}</p><p>The shares fell.</p></body></html>",
        f"\ufeff{LEAD}\r\n\r\n" + "More follows here. " * 100_000,
    ],
    ids=["dateline", "markdown", "html", "long"],
)
def test_the_opening_is_the_first_prose(text):
    assert opening(text, 1) == LEAD


@pytest.mark.parametrize(
    "text",
    ["", " \n", "12 + 34", "Die Werft will zwei Standorte schließen, und das ist nicht alles.", "造船所は閉鎖される。"],
)
def test_a_text_with_no_english_gets_no_headline(headliner, text):
    assert headliner.headlines([text]) == [""]


def test_one_text_is_not_taken_for_a_list_of_letters(headliner):
    with pytest.raises(TypeError, match="list of texts"):
        headliner.headlines(LEAD)


def test_the_command_writes_a_line_for_each_document(headliner, tmp_path):
    path = tmp_path / "news.csv"
    path.write_text(f'id,body\na,"{LEAD}"\nb,"{OTHER}"\n')
    first, second = headliner.headlines([LEAD, OTHER])
    assert CliRunner().invoke(main, ["headline", str(path)]).stdout == f"a\t{first}\nb\t{second}\n"
    lines = CliRunner().invoke(main, ["headline", str(path), "--json"]).stdout.splitlines()
    assert json.loads(lines[1]) == {"id": "b", "headline": second, "model": headliner.model_id}


def test_the_bundled_model_stays_within_ten_megabytes():
    assert sum(file.stat().st_size for file in (BUNDLED / "headline").iterdir()) <= 10_000_000
