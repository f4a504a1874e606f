import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snippetizer.runtime.vocabulary import Vocabulary, find_words, join_words, spell_words


def test_names_numbers_and_abbreviations_stay_whole():
    text = "AT&T's U.S. third-quarter sales -- $1,250.5 million -- don’t please Jose\u0301."
    assert (
        " ".join(spell_words(text, 99))
        == "AT&T 's U.S. third-quarter sales -- $ 1,250.5 million -- don’t please Jose\u0301 ."
    )


@pytest.mark.parametrize("text", ['Bank\'s chief calls $5 fee "fair", (mostly): IMF/EU', "Up 3%; so what?"])
def test_generated_words_are_spaced_as_english_is(text):
    words = spell_words(text, 99)
    assert join_words(words, [None] * len(words)) == text


@given(st.text())
@settings(derandomize=True)
def test_words_copied_in_a_run_stand_as_they_stood(text):
    found = find_words(text, 10_000)
    assert join_words([word[0] for word in found], found) == " ".join(text.split())


def test_a_word_has_one_number_and_its_usual_spelling():
    vocabulary = Vocabulary.count([spell_words("The end of the U.S. and THE U.S. or u.s. U.S. U.S.", 99)], 6)
    assert vocabulary.words[4:] == ["U.S.", "the"]
    extra = {}
    assert vocabulary.encode(["THE", "Yak", "gnu", "yak"], extra) == [5, 6, 7, 6]
    assert vocabulary.encode(["Gnu"], extra) == [7]
