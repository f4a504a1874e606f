import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snippetizer.runtime.words import FIRST_WORD, render, split_words
from snippetizer.training.rewriter.align import align
from snippetizer.training.rewriter.syntax import Tree
from snippetizer.training.rewriter.synthetic import corrupt, prune

SENTENCE = "The ferry, a blue ship, will not sail today if the wind rises, because the pier is damaged."
WORDS = split_words(SENTENCE)
ARCS = (
    "1 det, 9 nsubj, 1 punct, 5 det, 5 amod, 1 appos, 1 punct, 9 aux, 9 neg, 9 ROOT, 9 npadvmod, 14 mark, 13 det, "
    "14 nsubj, 9 advcl, 9 punct, 20 mark, 18 det, 20 nsubjpass, 20 auxpass, 9 advcl, 9 punct"
)
PARSE = [[word.start, int(arc.split()[0]), arc.split()[1]] for word, arc in zip(WORDS, ARCS.split(", "), strict=True)]
TREE = Tree(WORDS, PARSE)


def spelt(symbols):
    return render(SENTENCE, WORDS, symbols)[0]


def test_alignment_takes_the_fewest_jumps():
    symbols = align(WORDS, "The pier is damaged.")

    assert symbols == tuple(range(FIRST_WORD + 17, FIRST_WORD + 22))


@pytest.mark.parametrize("snippet", ["The ferry is a blue ship.", "If the wind rises, the ferry will not sail."])
def test_an_aligned_snippet_is_spelt_as_it_was_given(snippet):
    assert spelt(align(WORDS, snippet)) == snippet


@pytest.mark.parametrize("snippet", ["The boat will not sail.", "The ferry will not not sail.", ""])
def test_a_snippet_that_the_model_could_not_write_has_no_alignment(snippet):
    assert align(WORDS, snippet) is None


@pytest.mark.parametrize(
    ("draft", "verdicts"),
    [
        ("The ferry will not sail if the wind rises.", set()),
        ("The ferry, a blue ship, will sail if the wind rises.", {"misleading"}),
        ("The ferry will not sail today.", {"misleading"}),
        ("The ferry will not sail if the wind.", {"misleading", "broken"}),
        ("The ferry, a blue ship.", {"broken"}),
    ],
)
def test_the_tree_finds_a_drafts_faults(draft, verdicts):
    kept = {symbol - FIRST_WORD for symbol in align(WORDS, draft) if symbol >= FIRST_WORD}

    assert {verdict for _, verdict in TREE.faults(kept)} == verdicts


@settings(derandomize=True)
@given(st.integers())
def test_pruning_keeps_the_query_the_negation_and_the_condition(seed):
    generator = random.Random(seed)

    query, symbols = prune(TREE, generator)
    faulty = corrupt(TREE, symbols, generator)

    assert all(words in spelt(symbols) for words in (query, "will not sail", "if the wind rises"))
    assert spelt(symbols).endswith(".")
    assert faulty is None or len(faulty[0]) < len(symbols)
