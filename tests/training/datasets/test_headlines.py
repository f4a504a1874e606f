import gzip
import json

import pytest
from click.testing import CliRunner

from snippetizer.cli import main
from snippetizer.training.datasets.folder import Dataset
from snippetizer.training.datasets.rows import SPLITS, Headline

LEAD = "The harbour board raised its fees on Monday."
GIGAWORD = """<DOC id="XYZ_ENG_19990102.0001" type="story" >
<HEADLINE>
Smith &amp; Sons sells
its fleet
</HEADLINE>
<DATELINE>
TARVIK, Jan 2
</DATELINE>
<TEXT>
<P>
Smith &amp; Sons sold its
fleet. It had nine boats.
</P>
<P>
All were old. None sank.
</P>
</TEXT>
</DOC>
<DOC id="XYZ_ENG_19990102.0002" type="advis" >
<HEADLINE>
Stories on the fleet
</HEADLINE>
<TEXT>
These stories on the fleet have moved.
</TEXT>
</DOC>
"""


def pair(number, **fields):
    return {"id": str(number), "headline": f"Harbour fees up {number}", "lead": f"{LEAD} Case {number}.", **fields}


@pytest.fixture
def build(tmp_path):
    def build(*rows, name="news.jsonl", content=None):
        (tmp_path / name).write_bytes(content or "".join(json.dumps(row) + "\n" for row in rows).encode())
        out = tmp_path / "out"
        result = CliRunner().invoke(main, ["dataset", "headlines", str(tmp_path / name), "--out", str(out)])
        found = {} if result.exit_code else {split: list(Dataset(out).read(Headline, split)) for split in SPLITS}
        return found, result.output

    return build


def test_gigaword_gives_its_stories_first_three_sentences(build):
    found, output = build(name="xyz_eng_199901.gz", content=gzip.compress(GIGAWORD.encode()))
    lead = "Smith & Sons sold its fleet. It had nine boats. All were old."
    assert found["train"] == [Headline("XYZ_ENG_19990102.0001", lead, "Smith & Sons sells its fleet")]
    assert "listings and advisories: 1" in output


def test_a_cut_gigaword_file_is_named(build):
    assert "xyz, line 19: this <DOC> is never closed" in build(name="xyz", content=GIGAWORD[:-20].encode())[1]


def test_the_latest_days_are_held_out_whole(build):
    forms = ["202401{:02}", "2024-01-{:02}T09:00:00Z", "2024/1/{}"]
    found, _ = build(*(pair(n, date=forms[n % 3].format(n % 20 + 1)) for n in range(100)))
    days = {split: {int(row.id) % 20 + 1 for row in rows} for split, rows in found.items()}
    assert days == {"train": set(range(1, 19)), "validation": {19}, "test": {20}}


def test_a_story_told_twice_is_kept_on_the_held_out_side_only(build):
    early = [pair(1), pair(2, headline=pair(9)["headline"]), pair(3, lead=pair(9)["lead"].upper()), pair(1, id="copy")]
    found, output = build(*(row | {"date": "2024-01-01"} for row in early), pair(9, date="2024-01-02"))
    assert [[row.id for row in found[split]] for split in SPLITS] == [["1"], [], ["9"]]
    assert "repeats of a story: 3" in output


def test_undated_pairs_get_a_share_held_out(build):
    found, _ = build(*map(pair, range(300)))
    assert all(5 <= len(found[split]) <= 28 for split in ("validation", "test"))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"headline": "CORRECTED: Harbour fees up"}, "corrections"),
        ({"headline": "FACTBOX-Harbour fees by port"}, "listings and advisories"),
        ({"headline": "On Language"}, "column names"),
        ({"headline": "fees " * 26}, "pairs that are too long"),
        ({"lead": "Harbour " + "fees " * 50}, "pairs that are too long"),
        ({"lead": ""}, "pairs with no headline or no lead"),
    ],
)
def test_malformed_pairs_are_left_out_and_counted(build, fields, cause):
    found, output = build(pair(1), pair(2, **fields), name="train.jsonl")
    assert [row.id for row in found["train"]] == ["1"]
    assert f"{cause}: 1" in output


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("RPT-UPDATE 2-Harbour fees up", "Harbour fees up"),
        ("Exclusive: Harbour fees up", "Harbour fees up"),
        ("Correction in harbour fees looms", "Correction in harbour fees looms"),
        ("Table-top model of harbour sold", "Table-top model of harbour sold"),
        ("Sailors must now pay much more", "Sailors must now pay much more"),
    ],
)
def test_real_headlines_stay_without_their_wire_labels(build, given, kept):
    found, _ = build({"title": given, "body": LEAD}, name="train.jsonl")
    assert [row.headline for row in found["train"]] == [kept]


def test_an_ambiguous_date_is_refused(build):
    assert "line 1: cannot read the date '01/02/2024'" in build(pair(1, date="01/02/2024"))[1]
