"""The beam search that decodes every architecture."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .graph import Array

State = tuple[Array, ...]
"""What a decoder carries between steps. Each array is `[batch, beams, ...]`."""

Step = Callable[[Array, State], tuple[Array, State]]
"""The last symbols `[batch, beams]` and the state give log-probabilities `[batch, beams, symbols]` and a new state."""

FORBIDDEN = -1e4
"""A log-probability at or below this rules a symbol out."""


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """A finished sequence, without its start and end symbols."""

    symbols: tuple[int, ...]
    score: float


def beam_search(
    step: Step,
    state: State,
    *,
    start: int,
    end: int,
    width: int,
    max_steps: int,
    length_penalty: float = 0.0,
    margin: float = np.inf,
    stop_at: float | None = None,
) -> list[list[Hypothesis]]:
    """Finds each input's likeliest sequences, best first. An input's result does not depend on the others.

    Args:
        state: The first state, without its beam axis: each array is `[batch, ...]`.
        max_steps: The longest sequence. One that has not ended by then is taken as it stands.
        length_penalty: A finished sequence's score is its log-probability over its length to this power.
        margin: Sequences whose log-probability is this far below the best finished one's are given up.
        stop_at: The `time.monotonic()` at which to raise `TimeoutError`.
    """
    batch = len(state[0])
    rows = np.arange(batch)[:, None]
    state = tuple(array[:, None] for array in state)
    last = np.full((batch, 1), start, np.int64)
    scores = np.zeros((batch, 1), np.float32)
    paths = np.zeros((batch, 1, 0), np.int64)
    finished: list[list[Hypothesis]] = [[] for _ in range(batch)]
    totals: list[list[float]] = [[] for _ in range(batch)]
    floor = np.full((batch, 1), FORBIDDEN / 2, np.float32)

    def finish(item: int, beam: int, total: float) -> None:
        symbols = tuple(paths[item, beam].tolist())
        finished[item].append(Hypothesis(symbols, total / (len(symbols) + 1) ** length_penalty))
        totals[item] = best = sorted([*totals[item], total], reverse=True)[:width]
        floor[item] = max(floor[item, 0], best[0] - margin, best[-1] if len(best) == width else -np.inf)

    for _ in range(max_steps):
        if stop_at is not None and time.monotonic() > stop_at:
            raise TimeoutError
        log_probs, state = step(last, state)
        candidates = log_probs + scores[:, :, None]
        ended = candidates[:, :, end].copy()
        candidates[:, :, end] = -np.inf
        flat = candidates.reshape(batch, -1)
        kept = min(width, flat.shape[1])
        top = flat.argpartition(-kept, axis=1)[:, -kept:]
        scores = flat[rows, top]
        # An ending counts when it would have won a place in the beam.
        for item, beam in zip(*np.nonzero(ended > np.maximum(scores.min(axis=1, keepdims=True), floor)), strict=True):
            finish(item, beam, float(ended[item, beam]))
        scores[scores <= floor] = -np.inf
        if scores.max() == -np.inf:
            break
        parents, last = np.divmod(top, candidates.shape[2])
        paths = np.concatenate([paths[rows, parents], last[:, :, None]], axis=2)
        state = tuple(array[rows, parents] for array in state)
    for item, beam in zip(*np.nonzero(scores > floor), strict=True):
        finish(item, beam, float(scores[item, beam]))
    return [sorted(found, key=lambda hypothesis: -hypothesis.score) for found in finished]
