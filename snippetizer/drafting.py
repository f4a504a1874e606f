"""The flow's side of the model: loading it once, asking it for as little as possible, and remembering its answers."""

import logging
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .cache import Cache, cache_key
from .errors import SnippetizerError
from .snippet import FallbackReason

if TYPE_CHECKING:
    from .rewrite import Draft, Writer
    from .runtime.summarizer import Summarizer

# A sentence's share of the best word score counts this much beside the model's relevance, which is a logit.
WORD_SCORE_WEIGHT = 6.0
# What a sentence loses, in the same units, for needing a draft, which takes time and may be refused.
REWRITE_COST = 2.0
_OBJECT_BYTES = 100

logger = logging.getLogger("snippetizer")


class Contender(NamedTuple):
    """A sentence that could be a hit's snippet, its word score, and whether it needs drafts if it is chosen."""

    sentence: str
    score: float
    rewrite: bool


class Request(NamedTuple):
    """One hit's contenders, and the query with any words that the engine matched in that hit."""

    query: str
    contenders: Sequence[Contender]


@dataclass(frozen=True, slots=True)
class Outcome:
    """Which contender won, and its drafts, best first."""

    winner: int
    drafts: Sequence["Draft"]

    @property
    def size(self) -> int:
        """About how many bytes it takes."""
        return sum(sys.getsizeof(each.text) + _OBJECT_BYTES * (len(each.sources) + 2) for each in self.drafts)


class Drafter:
    """One model, loaded when it is first needed."""

    def __init__(self, folder: Path | None, *, threads: int, device: str, cache_bytes: int) -> None:
        self._folder, self._threads, self._device = folder, threads, device
        self._cache: Cache[Outcome] = Cache(cache_bytes)
        self._lock = threading.Lock()
        self._writer: Writer | None = None
        self._summarizer: Summarizer | None = None
        self._failed = False

    def load(self) -> "Writer | Summarizer | None":
        """The model. If it cannot be loaded: an error when the user named it or its device, and otherwise None."""
        with self._lock:
            if not (self._writer or self._summarizer or self._failed):
                try:
                    self._open()
                except Exception as error:
                    if self._folder or self._device != "cpu":
                        raise
                    self._report(error)
        return self._writer or self._summarizer

    def writer(self) -> "Writer | None":
        """The model, if it rewrites sentences."""
        self.load()
        return self._writer

    def summarizer(self) -> "Summarizer | None":
        """The model, if it reads whole documents. The bundled one does not, and is not loaded to find that out."""
        if self._folder:
            self.load()
        return self._summarizer

    def draft(
        self, hits: Sequence[Request], *, limit: int, scope: str, stop_at: float | None
    ) -> list[Outcome | FallbackReason]:
        """From one batch, an outcome for each hit's contenders, or why there is none."""
        if _is_past(stop_at) and not self._writer:
            return ["deadline"] * len(hits)
        if not (writer := self.writer()):
            return ["error"] * len(hits)
        keys = [cache_key(writer.id, scope, limit, hit) for hit in hits]
        outcomes = {key: outcome for key in keys if (outcome := self._cache.get(key))}
        missing = {key: hit for key, hit in zip(keys, hits, strict=True) if key not in outcomes}
        reason: FallbackReason = "deadline"
        try:
            if missing and not _is_past(stop_at):
                for key, outcome in _run(writer, missing, limit, stop_at):
                    outcomes[key] = outcome
                    self._cache.put(key, outcome, outcome.size)
        except TimeoutError:
            pass
        except Exception as error:
            self._report(error)
            reason = "error"
        return [outcomes.get(key, reason) for key in keys]

    def _open(self) -> None:
        from .runtime.folder import open_folder

        architecture = open_folder(self._folder).architecture if self._folder else "rewriter"
        if self._folder and architecture == "paper":
            from .runtime.summarizer import Summarizer

            self._summarizer = Summarizer(self._folder, threads=self._threads, device=self._device)
        elif architecture == "rewriter":
            from .rewrite import load_writer

            self._writer = load_writer(self._folder, threads=self._threads, device=self._device)
        else:
            raise SnippetizerError(f"{self._folder} holds a {architecture} model, which does not write snippets.")

    def _report(self, error: Exception) -> None:
        """Logs only the first failure: the next page is likely to fail in the same way."""
        if not self._failed:
            detail = logger.isEnabledFor(logging.DEBUG)
            logger.warning("The model failed, so snippets are extractive: %s", error, exc_info=detail)
        self._failed = True


def _is_past(stop_at: float | None) -> bool:
    return stop_at is not None and time.monotonic() >= stop_at


def _run(
    writer: "Writer", hits: dict[bytes, Request], limit: int, stop_at: float | None
) -> Iterator[tuple[bytes, Outcome]]:
    """Encodes each sentence once, both to choose among contenders and to write from the winners."""
    pairs = list(dict.fromkeys((hit.query, each.sentence) for hit in hits.values() for each in hit.contenders))
    encoded = dict(zip(pairs, writer.encode(pairs, limit), strict=True))
    winners, sources = {}, []
    for key, (query, contenders) in hits.items():
        merits = [
            encoded[query, each.sentence].relevance + WORD_SCORE_WEIGHT * each.score - REWRITE_COST * each.rewrite
            for each in contenders
        ]
        winner = merits.index(max(merits))
        if contenders[winner].rewrite:
            winners[key] = winner
            sources.append(encoded[query, contenders[winner].sentence])
        else:
            yield key, Outcome(winner, ())
    if winners:
        written = writer.write(sources, stop_at=stop_at)
        yield from ((key, Outcome(winners[key], drafts)) for key, drafts in zip(winners, written, strict=True))
