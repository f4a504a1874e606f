"""Decodes the two papers' models, which at each step either generate a word or point at one of the source's."""

import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

import numpy as np

from ..errors import SnippetizerError
from ..language import COMMON, stem
from .beam import State, beam_search
from .folder import open_folder
from .graph import Array, Graph
from .vocabulary import END, PAD, START, UNKNOWN, Vocabulary, find_words, join_words, spell_words

MAX_QUERY_WORDS = 32
# So many of the commonest words and marks may come twice in a guarded output.
_REPEATABLE = 16
_SMALL_WORDS = (COMMON | {"'s", "says"}) - {"no", "nor", "not"}
_TINY = 1e-30


@dataclass(frozen=True, kw_only=True)
class Decoding:
    """The settings of a model folder that decoding reads.

    Attributes:
        ranking: `mixture` scores a word by its probability: the generator's and the pointer's, weighted by the switch.
            `paper` takes the most attended word when the switch is over a half, at the generator's best score.
        length_penalty: A finished output's log-probability is divided by its length to this power.
        guard: Rules out `<unk>` and repeats, and allows only the source's words, their other forms and small words.
    """

    source_words: int
    output_words: int
    beam: int
    ranking: Literal["mixture", "paper"]
    length_penalty: float
    guard: bool


@dataclass(frozen=True)
class Output:
    """What the model wrote, and how.

    Attributes:
        origins: For each word that the source has, the occurrence that was most attended.
        attention: `[words, source]`.
        switch: For each word, the probability of pointing.
    """

    words: list[str]
    origins: list[re.Match[str] | None]
    source: list[str]
    attention: Array
    switch: Array

    @property
    def text(self) -> str:
        first = [word.capitalize() if word.islower() else word for word in self.words[:1]]
        return join_words(first + self.words[1:], self.origins)


class PointerModel:
    """A folder of one of the papers' architectures. Safe to call from several threads."""

    def __init__(self, path: Path, architecture: str, *, threads: int = 1, device: str = "cpu") -> None:
        self.folder = folder = open_folder(path)
        if folder.architecture != architecture:
            raise SnippetizerError(f"{path} holds a '{folder.preset}' model, and this needs a {architecture} preset's.")
        try:
            self.decoding = Decoding(**{field.name: folder.settings[field.name] for field in fields(Decoding)})
            generated = folder.settings["generator_words"]
        except KeyError as error:
            raise folder.damaged(f"it has no setting {error}") from None
        self._vocabulary = Vocabulary.read(folder)
        self._encode = Graph(folder, "encode", threads=threads, device=device)
        self._step = Graph(folder, "step", threads=threads, device=device)
        self._needs = np.array([_needs(word) for word in self._vocabulary.words[:generated]])

    def write(self, text: str, query: str | None = None) -> Output:
        found = find_words(text, self.decoding.source_words)
        source = [word[0] for word in found]
        if not source:
            return Output([], [], [], np.zeros((0, 0)), np.zeros(0))
        numbers = np.array(self._vocabulary.encode(source, {}))
        inputs = {"source": numbers[None]}
        if query is not None:
            inputs["query"] = np.array([self._vocabulary.encode(spell_words(query, MAX_QUERY_WORDS), {}) or [UNKNOWN]])
        # A symbol is a word of the generator's or, past those, one that can only be copied.
        generated = len(self._needs)
        numbered = np.concatenate([np.arange(generated), np.unique(numbers[numbers >= generated])])
        symbols = np.searchsorted(numbered, numbers)
        banned = np.zeros(len(numbered), bool)
        if self.decoding.guard:
            banned[:generated] = ~np.isin(self._needs, ["", *(stem(word.lower()) for word in source)])
            banned[symbols], banned[END] = False, False
        banned[[PAD, START]] = True
        written, attention, switch = self._search(inputs, numbered, symbols, banned)

        origins = [
            found[np.where(symbols == symbol, row, -1).argmax()] if symbol in symbols else None
            for symbol, row in zip(written, attention, strict=True)
        ]
        words = [self._spell(numbered[symbol], origin) for symbol, origin in zip(written, origins, strict=True)]
        return Output(words, origins, source, attention, switch)

    def _search(
        self, inputs: dict[str, Array], numbered: Array, source: Array, banned: Array
    ) -> tuple[tuple[int, ...], Array, Array]:
        """The best symbols, with the attention and the switch at each."""
        decoding = self.decoding
        states, keys, first = self._encode(**inputs)
        seen: dict[tuple[int, ...], tuple[Array, float]] = {}

        def step(last: Array, state: State) -> tuple[Array, State]:
            paths = np.column_stack([state[1][0], last[0]])
            generator, attention, switch, after = self._step(
                previous=numbered[last[0]], state=state[0][0], states=states, keys=keys
            )
            seen.update(zip(map(tuple, paths[:, 1:].tolist()), zip(attention, switch, strict=True), strict=True))
            rank = _rank_as_the_paper if decoding.ranking == "paper" else _mix
            scores = np.log(rank(generator, attention, switch, source, len(numbered)) + _TINY)
            scores[:, banned] = -np.inf
            if decoding.guard:
                np.put_along_axis(scores, np.where(paths > END + _REPEATABLE, paths, PAD), -np.inf, axis=1)
            if paths.shape[1] == 1:
                scores[:, END] = -np.inf
            return scores[None], (after[None], paths[None])

        (hypotheses,) = beam_search(
            step,
            (first, np.zeros((1, 0), np.int64)),
            start=START,
            end=END,
            width=decoding.beam,
            max_steps=decoding.output_words,
            length_penalty=decoding.length_penalty,
        )
        best = hypotheses[0].symbols
        attention, switch = zip(*(seen[best[:length]] for length in range(len(best))), strict=True)
        return best, np.array(attention), np.array(switch)

    def _spell(self, number: int, origin: re.Match[str] | None) -> str:
        """A word as the source spells it, unless its capital is only there to open a sentence."""
        usual = self._vocabulary.words[number] if number < len(self._vocabulary.words) else ""
        if origin is None or (origin[0] == usual.capitalize() and _opens_sentence_alone(origin)):
            return usual
        return origin[0]


def _opens_sentence_alone(word: re.Match[str]) -> bool:
    """Whether a word is the first of a sentence, and no capital follows as it would in a name."""
    before, after = word.string[: word.start()].rstrip(' "“'), word.string[word.end() :].lstrip()
    return before[-1:] in ".!?\n" and not after[:1].isupper()


def _needs(word: str) -> str:
    """The stem that a source must have for the guard to allow a word: none, for a small word or punctuation."""
    return "" if word in _SMALL_WORDS or word in ",.:;'" else stem(word.lower())


def _mix(generator: Array, attention: Array, switch: Array, source: Array, symbols: int) -> Array:
    probabilities = np.zeros((len(generator), symbols), np.float32)
    probabilities[:, : generator.shape[1]] = generator * (1 - switch[:, None])
    np.add.at(probabilities.T, source, attention.T * switch)
    return probabilities


def _rank_as_the_paper(generator: Array, attention: Array, switch: Array, source: Array, symbols: int) -> Array:
    probabilities = np.zeros((len(generator), symbols), np.float32)
    points = switch > 0.5
    probabilities[~points, : generator.shape[1]] = generator[~points]
    probabilities[points, source[attention[points].argmax(1)]] = generator[points].max(1)
    return probabilities
