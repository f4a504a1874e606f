import itertools
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snippetizer.runtime.beam import beam_search

END, START, SYMBOLS, STEPS = 0, 1, 4, 3


def chains(seed, count):
    """Log-probabilities `[input, step, last symbol, symbol]` of models that must end after STEPS symbols."""
    logits = np.random.default_rng(seed).normal(size=(count, STEPS + 1, SYMBOLS, SYMBOLS)) * 2
    logits[:, STEPS, :, END + 1 :] = -1e5
    return (logits - np.logaddexp.reduce(logits, axis=3, keepdims=True)).astype(np.float32)


def search(tables, **options):
    def step(last, state):
        (steps,) = state
        return tables[np.arange(len(tables))[:, None], steps, last], (steps + 1,)

    return beam_search(step, (np.zeros(len(tables), int),), start=START, end=END, max_steps=STEPS + 1, **options)


def log_prob(table, symbols):
    return sum(table[at, *pair] for at, pair in enumerate(itertools.pairwise((START, *symbols, END))))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 10_000), st.sampled_from([0, 1]))
def test_a_wide_beam_finds_what_exhaustive_search_finds(seed, penalty):
    tables = chains(seed, 1)
    every = [path for length in range(STEPS + 1) for path in itertools.product(range(1, SYMBOLS), repeat=length)]
    scores = {path: log_prob(tables[0], path) / (len(path) + 1) ** penalty for path in every}

    best = search(tables, width=64, length_penalty=penalty)[0][0]

    assert best.symbols == max(scores, key=scores.get)
    assert best.score == pytest.approx(scores[best.symbols], abs=1e-4)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 10_000))
def test_an_input_gets_the_same_result_alone_and_in_a_batch(seed):
    tables = chains(seed, 5)

    assert search(tables, width=2, margin=3) == [search(table[None], width=2, margin=3)[0] for table in tables]


def test_a_search_past_its_time_stops():
    with pytest.raises(TimeoutError):
        search(chains(0, 1), width=2, stop_at=time.monotonic() - 1)
