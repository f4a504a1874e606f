import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snippetizer.runtime.words import CLOSE_QUOTE, FIRST_WORD, FUNCTION_WORDS, OPEN_QUOTE, render, split_words

STOP = FUNCTION_WORDS.index(".")


def copied(*places):
    return [FIRST_WORD + place for place in places]


def test_numbers_versions_and_contractions_are_single_words():
    words = split_words("The U.S. port's fee isn't 1,200.50 in v2.3.1, see a/b_c.")

    assert [word.text for word in words] == [
        *("The", "U.S.", "port", "'s", "fee", "isn't", "1,200.50", "in", "v2.3.1", ",", "see", "a/b_c", "."),
    ]


@settings(derandomize=True)
@given(st.text())
def test_copying_every_word_gives_the_sentence_back(sentence):
    words = split_words(sentence)

    text, sources = render(sentence, words, copied(*range(len(words))))

    assert text == sentence.strip()
    assert [sentence[start:end] for start, end in sources] == [text] * bool(words)


@pytest.mark.parametrize(
    ("sentence", "symbols", "expected"),
    [
        ("At nine, the ferry (a blue one) sails.", copied(3, 4, 10, 11), "The ferry sails."),
        ("at nine , the ferry sails .", copied(3, 4, 5, 6), "the ferry sails ."),
        ("At nine, iPads go dark.", copied(3, 4, 5, 6), "iPads go dark."),
        ("The port shut, she said.", [*copied(4, 5, 0, 1, 2), STOP], "She said the port shut."),
        (
            '"It sank fast," he said.',
            [*copied(6, 7), OPEN_QUOTE, *copied(1, 2), STOP, CLOSE_QUOTE],
            'He said "It sank."',
        ),
        ("It costs about $5 now.", [*copied(0, 1, 3, 4), STOP], "It costs $5."),
    ],
)
def test_a_draft_is_spaced_and_capitalised_like_its_source(sentence, symbols, expected):
    assert render(sentence, split_words(sentence), symbols)[0] == expected


def test_the_model_has_no_way_to_write_a_negation():
    assert not {"not", "no", "never", "n't"} & set(FUNCTION_WORDS)
