"""Rewrite: the trained model shortens a sentence for a query, and says how far it trusts each draft."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from .errors import SnippetizerError
from .runtime.beam import Hypothesis, State, beam_search
from .runtime.folder import BUNDLED, TOKENIZER, ModelFolder, open_folder
from .runtime.graph import Array, Graph
from .runtime.inputs import MAX_WORDS, Reader, Reading, edit_layout, encoder_inputs, padded
from .runtime.words import END, FIRST_WORD, START, render, split_words

ARCHITECTURE = "rewriter"
VERDICTS = ("good", "unhelpful", "broken", "misleading")

# Room for a usual page. ONNX Runtime keeps the memory that its largest batch took, and larger ones are no faster.
_BATCH_PLACES = 384
_MARGIN = 8.0  # in log-probability: the beam gives up on drafts this far behind the best
_FEAR_OF_MISLEADING = 4.0  # how much worse a misleading draft is than a broken one
_LIKELIHOOD_POWER = 0.1  # the decoder's say in ranking drafts, beside the checker's 1


@dataclass(frozen=True, slots=True)
class Draft:
    """One way to shorten a sentence.

    Attributes:
        sources: The `[start, end)` span in the sentence of each run of copied words, in the draft's order.
        trust: From 0 to 1, how sure the learnt check is that the draft is whole and true.
    """

    text: str
    sources: tuple[tuple[int, int], ...]
    trust: float


@dataclass(frozen=True, slots=True)
class Encoded:
    """A sentence after the one encoder pass that serves for selecting, writing and checking.

    Attributes:
        relevance: The log-odds that the sentence answers the query.
        complete: False if the sentence is empty or too long to be read whole. It then gets no draft.
        memory: `[symbols, size]`, what the decoder points at.
        syntax: `[words, size]`, what the checker knows of each word.
        heads: `[words, words]`, the probability that one word depends on another.
    """

    sentence: str
    limit: int
    relevance: float
    complete: bool
    reading: Reading
    memory: Array
    syntax: Array
    heads: Array


class _Spelt(NamedTuple):
    text: str
    sources: tuple[tuple[int, int], ...]
    hypothesis: Hypothesis


class Writer:
    """A `rewriter` model folder, loaded. Safe to call from several threads."""

    def __init__(self, folder: ModelFolder, *, threads: int = 1, device: str = "cpu") -> None:
        if folder.architecture != ARCHITECTURE:
            raise SnippetizerError(f"{folder.path} holds a '{folder.preset}' model, which does not write snippets.")
        self.id = folder.id
        # ONNX Runtime loads a graph without the GIL, so the graphs load beside the tokenizer.
        with ThreadPoolExecutor(threads) as pool:
            # Large products take most of these two graphs' time, so optimising them only doubles the time of loading.
            encoder, checker = (
                pool.submit(Graph, folder, name, threads=threads, device=device, optimize=False)
                for name in ("encoder", "checker")
            )
            # A decoding step is too small to gain from a second thread.
            decoder = pool.submit(Graph, folder, "decoder", device=device)
            try:
                self.strictness = float(folder.settings["strictness"])
                self._width, self._drafts = int(folder.settings["beam"]), int(folder.settings["drafts"])
                self._reader = Reader(Tokenizer.from_file(str(folder.path / TOKENIZER)))
            except Exception as error:  # `tokenizers` raises nothing narrower
                raise folder.damaged(f"its settings or tokenizer cannot be read: {error}") from None
        self._encoder, self._decoder, self._checker = encoder.result(), decoder.result(), checker.result()

    def encode(self, pairs: Sequence[tuple[str, str]], limit: int) -> list[Encoded]:
        """Reads pairs of a query and a sentence, in one batch unless they are many or long."""
        sentences = [sentence for _, sentence in pairs]
        split = [split_words(sentence) for sentence in sentences]
        readings = [
            self._reader.read(query, words[:MAX_WORDS] or split_words("."))
            for (query, _), words in zip(pairs, split, strict=True)
        ]
        encoded = {}
        for batch in _batches([len(reading.tokens) for reading in readings]):
            outputs = self._encoder(**encoder_inputs([readings[at] for at in batch], [limit] * len(batch)))
            for at, memory, syntax, heads, relevance in zip(batch, *outputs, strict=True):
                count = len(readings[at].words)
                arrays = memory[: FIRST_WORD + count], syntax[:count], heads[:count, :count]
                complete = len(split[at]) == count
                encoded[at] = Encoded(sentences[at], limit, float(relevance), complete, readings[at], *arrays)
        return [encoded[at] for at in range(len(pairs))]

    def write(self, encoded: Sequence[Encoded], *, stop_at: float | None = None) -> list[list[Draft]]:
        """Each sentence's drafts, best first, all within its limit.

        Raises:
            TimeoutError: `time.monotonic()` passed `stop_at`.
        """
        if not encoded:
            return []
        found = [self._spell(each, best) for each, best in zip(encoded, self._search(encoded, stop_at), strict=True)]
        verdicts = iter(self.judge(encoded, [[each.hypothesis.symbols for each in drafts] for drafts in found]))
        ranked = []
        for drafts in found:
            scored = [_scored(spelt, next(verdicts)) for spelt in drafts]
            ranked.append([draft for _, draft in sorted(scored, key=lambda pair: -pair[0])])
        return ranked

    def judge(self, encoded: Sequence[Encoded], drafts: Sequence[Sequence[Sequence[int]]]) -> Array:
        """`[drafts, VERDICTS]`: the checker's probabilities for each sentence's drafts, which are given as symbols."""
        owners = [row for row, own in enumerate(drafts) for _ in own]
        layouts = [edit_layout(symbols, len(encoded[row].syntax)) for row, own in enumerate(drafts) for symbols in own]
        verdicts = np.zeros((len(owners), len(VERDICTS)))
        for batch in _batches([len(layout) for layout in layouts]):
            rows, local = np.unique([owners[at] for at in batch], return_inverse=True)
            syntax = padded([encoded[row].syntax for row in rows], dtype=np.float32)
            heads = np.zeros((len(rows), syntax.shape[1], syntax.shape[1]), np.float32)
            for square, row in zip(heads, rows, strict=True):
                count = len(encoded[row].heads)
                square[:count, :count] = encoded[row].heads
            layout = padded([layouts[at] for at in batch])
            verdicts[batch] = self._checker(syntax=syntax, heads=heads, owners=local, layout=layout)[0]
        return verdicts

    def _search(self, encoded: Sequence[Encoded], stop_at: float | None) -> list[list[Hypothesis]]:
        memory = padded([each.memory for each in encoded], dtype=np.float32)
        # Padding costs more characters than there are, which rules it out.
        spacing = padded([each.reading.spacing for each in encoded], np.inf, np.float32).clip(max=1e6)
        limits = np.array([each.limit for each in encoded], np.float32).clip(max=1e5)

        def step(last: Array, state: State) -> tuple[Array, State]:
            hidden, place, used = state
            log_probs, *after = self._decoder(
                memory=memory, spacing=spacing, last=last, hidden=hidden, place=place, used=used
            )
            return log_probs, tuple(after)

        place = np.stack([np.full_like(limits, FIRST_WORD - 1), limits + 1], axis=1)
        state = (np.zeros_like(memory[:, 0]), place, np.zeros_like(memory[:, :, 0]))
        return beam_search(
            step, state, start=START, end=END, width=self._width, max_steps=MAX_WORDS, margin=_MARGIN, stop_at=stop_at
        )

    def _spell(self, encoded: Encoded, hypotheses: Sequence[Hypothesis]) -> list[_Spelt]:
        """The likeliest hypotheses that fit and differ in their text."""
        spelt: dict[str, _Spelt] = {}
        for hypothesis in hypotheses if encoded.complete else ():
            text, sources = render(encoded.sentence, encoded.reading.words, hypothesis.symbols)
            if sources and len(text) <= encoded.limit:
                spelt.setdefault(text, _Spelt(text, sources, hypothesis))
            if len(spelt) == self._drafts:
                break
        return list(spelt.values())


def _batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """The places of inputs of like length, in batches whose size with padding is bounded."""
    batch: list[int] = []
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[at] > _BATCH_PLACES:
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch


def _scored(spelt: _Spelt, verdicts: Array) -> tuple[float, Draft]:
    """A draft's merit, which ranks it among the others, and the draft with its trust."""
    good, unhelpful, _, misleading = verdicts.tolist()
    caution = 1 / (1 + _FEAR_OF_MISLEADING * misleading)
    merit = good * caution * math.exp(_LIKELIHOOD_POWER * spelt.hypothesis.score)
    return merit, Draft(spelt.text, spelt.sources, (good + unhelpful) * caution)


def load_writer(folder: Path | None, *, threads: int = 1, device: str = "cpu") -> Writer:
    """Loads a model folder, or the bundled model."""
    return Writer(open_folder(folder or BUNDLED / "default"), threads=threads, device=device)
