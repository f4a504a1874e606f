"""The arrays that the rewriter's graphs read. Training builds its batches with the same code."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from .graph import Array
from .words import END, FIRST_WORD, Word, split_words, symbol_costs

MAX_WORDS = 120
MAX_QUERY_PIECES = 32
MAX_WORD_PIECES = 4
MARKS = 12
ROOMS = 14
ROLES = 12

_PAUSES = frozenset((",", ";", ":", ".", "--", "—", "–", "("))
_STEM_LENGTH = 5
_CACHED_WORDS = 20_000


@dataclass(frozen=True, slots=True)
class Reading:
    """A query and a sentence, as the encoder takes them.

    Attributes:
        tokens: `[pieces, 4]`: each word piece's id, segment, position and mark (its match with the query and its case).
        firsts: The place in `tokens` of each word's first piece.
        spacing: `[symbols, 3]`: the characters that a symbol costs, and from it to the next pause and to the end.
    """

    words: Sequence[Word]
    tokens: Array
    firsts: list[int]
    spacing: Array


class Reader:
    """Turns text into a BERT tokenizer's pieces, word by word."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._first, self._last, self._unknown = tokenizer.encode("[CLS] [SEP] [UNK]", add_special_tokens=False).ids
        self._cache: dict[str, list[int]] = {}

    def read(self, query: str, words: Sequence[Word]) -> Reading:
        """`words` are at most `MAX_WORDS`."""
        asked = [word.text.lower() for word in split_words(query)[:MAX_QUERY_PIECES]]
        exact = {text for text in asked if text[0].isalnum()}
        stems = {text[:_STEM_LENGTH] for text in exact}
        ids = [self._first, *[piece for text in asked for piece in self._pieces(text)][:MAX_QUERY_PIECES], self._last]
        query_pieces = len(ids)
        marks, firsts = [0] * query_pieces, []
        for word in words:
            lower = word.text.lower()
            pieces = self._pieces(lower)
            match = (lower in exact) + (lower[:_STEM_LENGTH] in stems)
            case = 0 if lower == word.text else 1 if word.text.istitle() else 2
            firsts.append(len(ids))
            ids += pieces
            marks += [1 + 3 * match + case if word.text[0].isalnum() else 10 + word.closes] * len(pieces)
        positions = np.arange(len(ids) + 1)
        columns = [[*ids, self._last], positions >= query_pieces, np.minimum(positions, 511), [*marks, 0]]
        return Reading(words, np.array(columns, np.int64).T, firsts, _spacing(words))

    def _pieces(self, text: str) -> list[int]:
        pieces = self._cache.get(text)
        if pieces is None:
            if len(self._cache) >= _CACHED_WORDS:
                self._cache.clear()
            ids = self._tokenizer.encode(text, add_special_tokens=False).ids
            pieces = self._cache[text] = ids[:MAX_WORD_PIECES] or [self._unknown]
        return pieces


def _spacing(words: Sequence[Word]) -> Array:
    costs = symbol_costs(words)
    to_pause, to_end = costs.copy(), costs.copy()
    pause = words[-1].end
    for symbol, word in reversed(list(enumerate(words, FIRST_WORD))):
        if word.text in _PAUSES:
            pause = word.end
        to_pause[symbol] += pause - word.end
        to_end[symbol] += words[-1].end - word.end
    return np.array([costs, to_pause, to_end], np.float32).T


def padded(rows: Sequence[Any], fill: float = 0, dtype: Any = np.int64) -> Array:
    """Stacks rows whose first axis differs in length."""
    result = np.full((len(rows), max(map(len, rows)), *np.shape(rows[0])[1:]), fill, dtype)
    for target, row in zip(result, rows, strict=True):
        target[: len(row)] = row
    return result


def encoder_inputs(readings: Sequence[Reading], limits: Sequence[int]) -> dict[str, Array]:
    """All sentences' pieces end to end, so that only attention sees any padding.

    `grid` `[batch, longest]` and `firsts` `[batch, words]` hold places in `tokens`, or -1 as padding.
    """
    lengths = np.array([len(reading.tokens) for reading in readings])
    starts = lengths.cumsum() - lengths
    places = np.arange(lengths.max())
    real = places < lengths[:, None]
    rooms = [min(ROOMS - 1, 10 * limit // each.words[-1].end) for each, limit in zip(readings, limits, strict=True)]
    return {
        "tokens": np.concatenate([reading.tokens for reading in readings]),
        "rooms": np.repeat(rooms, lengths),
        "grid": np.where(real, starts[:, None] + places, -1),
        "slots": np.flatnonzero(real),
        "firsts": padded([start + each.firsts for start, each in zip(starts, readings, strict=True)], -1),
    }


def edit_layout(symbols: Sequence[int], word_count: int) -> list[tuple[int, int]]:
    """A draft as the checker reads it: its symbols, the end, then the words that it dropped, each with its role.

    Roles: 0 is padding; 1 a function word; 2 to 7 a copied word, by how it was reached (in order, by a jump forward,
    by a jump back) and whether a jump follows; 8 to 11 a dropped word, by whether its neighbours were kept.
    """
    layout = []
    last = FIRST_WORD - 1
    for symbol, following in itertools.pairwise([*symbols, END]):
        if symbol < FIRST_WORD:
            layout.append((symbol, 1))
        else:
            arrival = 0 if symbol == last + 1 else 1 if symbol > last else 2
            layout.append((symbol, 2 + 2 * arrival + (following != symbol + 1)))
            last = symbol
    kept = {symbol for symbol in symbols if symbol >= FIRST_WORD}
    dropped = (symbol for symbol in range(FIRST_WORD, FIRST_WORD + word_count) if symbol not in kept)
    return [*layout, (END, 1), *((symbol, 8 + 2 * (symbol - 1 in kept) + (symbol + 1 in kept)) for symbol in dropped)]
