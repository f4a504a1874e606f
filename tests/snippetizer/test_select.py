import pytest

from snippetizer import Document, Snippetizer


def snip(query, document, **options):
    return Snippetizer(method="extractive").snippets(query, [document], **options)[0].text


@pytest.mark.parametrize(
    "passed_over",
    [
        "- Night ferry",
        "To book the night ferry:\n\n```\nopen()\nbook()\n```",
        "[Night ferry times](/times) - [Fares and other charges](/fares)",
        "(The night ferry is older.)",
        "In this case the night ferry waits.",
        "For more information, see Night ferry.",
        "Will print the night ferry's fare.",
        "Night ferry aside, it has no cabins.",
    ],
)
@pytest.mark.parametrize("query", ["night ferry", "is there a night ferry?"])
def test_a_statement_that_stands_alone_is_preferred(query, passed_over):
    text = f"Boats are blue.\n\n{passed_over}\n\nThe night ferry leaves at nine."
    assert snip(query, text) == "The night ferry leaves at nine."


@pytest.mark.parametrize("first", ["It is known that the ferry is slow.", "This report says the ferry is slow."])
def test_a_pronoun_that_points_at_nothing_earlier_is_no_fault(first):
    assert snip("ferry", f"Boats are blue. {first} The ferry is red.") == first


def test_of_equal_answers_the_one_that_fits_wins():
    long = "The night ferry has cabins " + "and decks " * 12 + "for all."
    text = f"{long} The night ferry has six cabins."
    assert snip("does the night ferry have cabins?", text, max_chars=80) == "The night ferry has six cabins."
    assert snip("does the night ferry have cabins?", text, max_chars=300) == long


def test_words_that_frame_a_question_count_for_less():
    text = "Just ask the purser at the desk. The lockers are on deck two. All lockers are free."
    assert snip("can I just take a locker", text) == "The lockers are on deck two."


def test_each_sentence_of_a_long_title_is_passed_over():
    title = "The wear of ferry ramps in winter. Part two."
    assert snip("ferry ramps", Document(f"{title} Salt eats ferry ramps.", title=title)) == "Salt eats ferry ramps."


@pytest.mark.parametrize("line", ["A timetable for the ferry.", "Shows the times of the ferry."])
def test_a_line_without_a_subject_takes_its_heading(line):
    assert snip("ferry", f"## Tidewatch\n\n[Source](/s) - [Manual](/m)\n\n{line}") == f"Tidewatch: {line}"
    assert snip("ferry", Document(f"# Tidewatch\n\n{line}", title="Tidewatch")) == line


@pytest.mark.parametrize(
    ("query", "expected"),
    [("Heron", "There are two boats: The Heron is the older."), ("bicycles", "Bicycles go on the upper deck.")],
)
def test_a_list_introduces_only_the_first_sentence_of_an_item(query, expected):
    text = "There are two boats:\n\n- The Heron is the older. Bicycles go on the upper deck.\n- The Tern is new."
    assert snip(query, text) == expected


@pytest.mark.parametrize(
    ("query", "sentence"),
    [
        ("wifi", "The Wi-Fi is free on board."),
        ("e-mail", "Send an email to book a cabin."),
        ("u.s.", "The boat was built in the US last year."),
        ("US", "The boat was built in the U.S. last year."),
        ("uk", "The boat was built in the United Kingdom."),
        ("dot", "The Department of Transport owns the boat."),
        ("nigerian", "The boat was built in Nigeria."),
    ],
)
def test_with_no_match_a_near_form_chooses_the_sentence_and_is_not_marked(query, sentence):
    [snippet] = Snippetizer().snippets(query, [f"Boats are blue. Una King runs them. {sentence}"])
    assert (snippet.text, snippet.highlights) == (sentence, ())


def test_a_match_comes_before_a_near_form_and_a_cut_keeps_either():
    assert snip("wifi", "The Wi-Fi is free. Ask for the wifi code.") == "Ask for the wifi code."
    assert "Wi-Fi" in snip("wifi", "Cabins have " + "beds and " * 20 + "free Wi-Fi for all.", max_chars=60)


def test_initials_are_not_sought_across_a_long_run_of_small_words():
    assert snip("ab", "Boats are blue. It is the Atlas of the of the Bay.") == "Boats are blue."
    assert snip("aooob", "Boats are blue. Atlas " + "of " * 7000) == "Boats are blue."


def test_a_rare_word_in_code_does_not_hide_the_sentence_with_the_other_words():
    filler = "Boats are blue, and most of them are kept in the bay behind the old fish market all winter. " * 4
    text = (
        f"A night stop is extra.\n\n```\nprint(night.ferry)\n```\n\n{filler}\n\nThe night ferry leaves at nine.\n\n"
        + f"{filler}One ferry is red. {filler}It rains at night. " * 3
    )
    assert snip("print night ferry", text) == "The night ferry leaves at nine."


@pytest.mark.parametrize("note", ["[3]", "[a][12]", "[citation needed]", "[further explanation needed]", "[who?]"])
def test_a_footnote_neither_joins_sentences_nor_shows(note):
    text = f"The port shut in May.{note} After that, ferries used the pier.{note} Dogs go free."
    assert [snip(query, text) for query in ("port", "pier")] == [
        "The port shut in May.",
        "After that, ferries used the pier.",
    ]


@pytest.mark.parametrize("code", ["fares(day)[0]", "`fares(day)[i]`"])
def test_an_index_in_code_is_no_footnote(code):
    assert snip("cheapest", f"Take {code} for the cheapest.") == f"Take {code.strip('`')} for the cheapest."


def test_advice_to_see_someone_is_no_cross_reference():
    assert snip("fever", "See a doctor if the fever lasts. A fever is common.") == "See a doctor if the fever lasts."
