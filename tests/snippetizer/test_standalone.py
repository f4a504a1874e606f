import pytest

from snippetizer import Snippetizer


def snip(text, **options):
    return Snippetizer(method="extractive").snippets("ferry", [text], **options)[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("But the ferry sailed on time.", "The ferry sailed on time."),
        ("However, iPads are banned on the ferry.", "iPads are banned on the ferry."),
        ("However late it is, the ferry waits.", "However late it is, the ferry waits."),
        ("But for the ferry, we would have drowned.", "But for the ferry, we would have drowned."),
        ("So far the ferry is on time.", "So far the ferry is on time."),
        ("You can book the ferry online:\n\n```\na\nb\n```", "You can book the ferry online."),
        ("The ferry stops are:\n- Oban\n- Mull", "The ferry stops are: Oban; Mull"),
        ("- Ferry stops\n  - Oban\n  - Mull", "Ferry stops: Oban; Mull"),
        ("Finally, the ferry sailed on time.", "The ferry sailed on time."),
        ("You can book the ferry online...\n\n```\na\nb\n```", "You can book the ferry online."),
        ("You can book the ferry online, like so:\n\n```\na\nb\n```", "You can book the ferry online."),
        ("We waited for the ferry and waited...", "We waited for the ferry and waited..."),
        ("You can stop the ferry early:\n\n```\nstart()\n...\nstop()\n```", "You can stop the ferry early."),
        ("Book a cabin with...\n\n```\nferry book\n```", "Book a cabin with: ferry book"),
        ("To stop it:\n\n```\nferry start\nhalt\n```", "ferry start"),
    ],
)
def test_a_sentence_does_not_lean_on_its_neighbours(text, expected):
    assert snip(text).text == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mayor Ann Lee spoke on Monday. She wants a new ferry.", "Ann Lee wants a new ferry."),
        ("Tom Reed, 54, lives in Oban. But his ferry is for sale.", "Tom Reed's ferry is for sale."),
        (
            'Ann Lee won. "The crew is ready," Lee said. She added that the ferry is new.',
            "Ann Lee added that the ferry is new.",
        ),
        ("Ann Lee runs the port. Fog is rare. Lee said the ferry is safe.", "Ann Lee said the ferry is safe."),
    ],
)
def test_a_certain_name_is_put_in(text, expected):
    assert snip(text).text == expected


def test_evidence_covers_the_name_and_the_sentence():
    text = "Mayor Ann Lee spoke on Monday. She wants a new ferry."
    assert [text[span.start : span.end] for span in snip(text).evidence] == ["Ann Lee", "She wants a new ferry."]


@pytest.mark.parametrize(
    ("before", "sentence"),
    [
        ("Mayor Ann Lee met Jo Park on Monday.", "She wants a new ferry."),
        ("Mayor Ann Lee thanked the engineer.", "She wants a new ferry."),
        ("Mayor Tom Reed has a daughter.", "She wants a new ferry."),
        ("Mayor Tom Reed visited a florist.", "He wants a new ferry."),
        ("Mayor Tom Reed sacked the cook.", "He had sunk the ferry."),
        ("Mayor Tom Reed's deputy resigned.", "He wants a new ferry."),
        ("Mayor Tom Reed and others spoke.", "He wants a new ferry."),
        ("Mr. Tom Reed spoke on Monday.", "She wants a new ferry."),
        ("Gull Lines said so on Monday.", "She is the oldest ferry afloat."),
        ("Ann Lee won. The cook was angry, Lee said.", "She said the ferry was late."),
        ("Ann Lee and Tom Lee run the port.", "Lee said the ferry is safe."),
        ("Tom Lee runs the port with his wife, Ann.", "Lee said the ferry is safe."),
        ("Henry Ford founded the firm.", "Ford said it would build a ferry."),
        ("President George Washington slept here.", "Washington has a new ferry."),
        ("Talks were held in North Korea.", "Korea said the ferry is safe."),
        ("Jose Maria Ruiz runs the port.", "Ruiz said the ferry is safe."),
    ],
)
def test_a_doubtful_name_is_not(before, sentence):
    assert snip(f"{before} {sentence}").text == sentence


def test_a_name_is_left_out_if_the_sentence_fits_only_without_it():
    assert snip("Mayor Ann Lee spoke on Monday. She wants a new ferry.", max_chars=22).text == "She wants a new ferry."
