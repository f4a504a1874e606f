"""The flow: read, select, rewrite, check and mark, with the fallback beside it."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from .check import broken_rule
from .document import Document, Format
from .drafting import Contender, Drafter, Outcome, Request
from .errors import ArgumentError, SnippetizerError
from .hit import Hit
from .passage import Passage
from .query import Query
from .select import LONGEST_NAME
from .snippet import METHODS, FallbackReason, Method, Snippet
from .standalone import leans

if TYPE_CHECKING:
    from .rewrite import Writer

# The model chooses among at most this many sentences: those with at least this share of the best word score.
MOST_CONTENDERS = 3
CLOSE_SCORE = 0.75
_BATCH = 16  # hits


@dataclass(frozen=True)
class _Options:
    method: Method
    max_chars: int
    strictness: float | None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise ArgumentError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}.")
        _require_count("max_chars", self.max_chars, least=1)
        if self.strictness is not None and not (isinstance(self.strictness, int | float) and 0 <= self.strictness <= 1):
            raise ArgumentError(f"strictness must be a number from 0 to 1, not {self.strictness!r}.")


@dataclass(frozen=True)
class _Call:
    query: Query
    options: _Options
    prefix: bool
    stop_at: float | None
    cache_scope: str
    timings: dict[str, float]

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.timings[name] = self.timings.get(name, 0.0) + time.perf_counter() - start


@dataclass
class _Work:
    """A hit's passages, best first, and what is decided about them: the model has its turn while `reason` is None."""

    hit: Hit
    passages: list[Passage]
    contenders: list[Contender]
    reason: FallbackReason | None = None
    snippet: Snippet | None = None


class Snippetizer:
    """Makes snippets. One instance can serve many threads.

    Args:
        model: A model folder. None: the bundled model.
        method: `auto`, `abstractive`, `extractive` or `first-query-sentence`.
        max_chars: The longest snippet, in code points.
        strictness: The trust, from 0 to 1, that `auto` needs in a draft. None: the model's own default.
        threads: How many threads the model uses for one call.
        device: `cpu` or `cuda`.
        cache_bytes: The size of the cache of drafts. 0 turns it off.
    """

    def __init__(
        self,
        model: str | PathLike[str] | None = None,
        *,
        method: Method = "auto",
        max_chars: int = 160,
        strictness: float | None = None,
        threads: int = 1,
        device: str = "cpu",
        cache_bytes: int = 16_000_000,
    ) -> None:
        self._options = _Options(method, max_chars, strictness)
        _require_count("threads", threads, least=1)
        _require_count("cache_bytes", cache_bytes, least=0)
        if device not in ("cpu", "cuda"):
            raise ArgumentError(f"device must be cpu or cuda, not {device!r}.")
        folder = None if model is None else Path(model)
        self._drafter = Drafter(folder, threads=threads, device=device, cache_bytes=cache_bytes)

    def load(self) -> None:
        """Loads the model now, and not on first need. Raises `SnippetizerError` if a named folder cannot be used."""
        self._drafter.load()

    @property
    def model_id(self) -> str | None:
        """The model's id, which loads it. None if the bundled model cannot be loaded."""
        model = self._drafter.load()
        return model.id if model else None

    def snippets(
        self,
        query: str,
        documents: Iterable[str | Document],
        *,
        method: Method | None = None,
        max_chars: int | None = None,
        strictness: float | None = None,
        deadline: float | None = None,
        prefix: bool = False,
        cache_scope: str = "",
        timings: dict[str, float] | None = None,
    ) -> list[Snippet]:
        """One snippet for each document, in order.

        Args:
            query: The user's words. "Quoted words" are a phrase. With no words, a snippet is its document's opening.
            deadline: Seconds from now, after which the remaining hits get the fallback.
            prefix: Whether the query's last word is unfinished. The model is not used.
            cache_scope: Calls share cached drafts only if this is equal. Give the caller's credential.
            timings: Gains the seconds spent in each step.
        """
        if not isinstance(query, str):
            raise ArgumentError(f"The query must be a string, not {type(query).__name__}.")
        if isinstance(documents, str | Document):
            raise ArgumentError("documents must be a list of documents. Put a single one in a list.")
        overrides = {"method": method, "max_chars": max_chars, "strictness": strictness}
        options = replace(self._options, **{name: value for name, value in overrides.items() if value is not None})  # type: ignore[arg-type]
        stop_at = None if deadline is None else time.monotonic() + deadline
        parsed = Query.parse(query, prefix=prefix)
        call = _Call(parsed, options, prefix, stop_at, cache_scope, {} if timings is None else timings)
        snippets, remaining = [], iter(documents)
        while batch := list(islice(remaining, _BATCH)):
            with call.step("read"):
                hits = [Hit(call.query, _document(document), options.max_chars) for document in batch]
            snippets += self._batch(call, hits)
        return snippets

    def _batch(self, call: _Call, hits: list[Hit]) -> list[Snippet]:
        method = call.options.method
        if method == "first-query-sentence":
            with call.step("select"):
                return [hit.baseline() for hit in hits]
        if method != "extractive" and (summarizer := self._drafter.summarizer()):
            if method == "auto":
                raise SnippetizerError(
                    "A `paper` model's output cannot be checked. Use it with the method abstractive."
                )
            with call.step("rewrite"):
                return [hit.summarized(summarizer) for hit in hits]
        with call.step("select"):
            works = [_plan(call, hit) for hit in hits]
        if waiting := [work for work in works if work.contenders]:
            self._rewrite(call, waiting)
        with call.step("mark"):
            return [work.snippet or work.hit.extract(next(iter(work.passages), None), work.reason) for work in works]

    def _rewrite(self, call: _Call, works: list[_Work]) -> None:
        with call.step("rewrite"):
            hits, limit = [Request(work.hit.query.text, work.contenders) for work in works], call.options.max_chars
            outcomes = self._drafter.draft(hits, limit=limit, scope=call.cache_scope, stop_at=call.stop_at)
        with call.step("check"):
            for work, outcome in zip(works, outcomes, strict=True):
                if isinstance(outcome, str):
                    work.reason = outcome
                elif writer := self._drafter.writer():
                    _accept(call.options, work, outcome, writer)


def _plan(call: _Call, hit: Hit) -> _Work:
    """Selects a hit's passages, and decides whether the model is needed to choose among them or to rewrite one."""
    options, choices = call.options, hit.choices()
    passages = [hit.passage(choice) for choice in choices[:1]]
    if options.method == "extractive":
        return _Work(hit, passages, [])
    if not choices:
        return _Work(hit, passages, [], "empty")
    if call.prefix:
        return _Work(hit, passages, [], "prefix")
    if not hit.is_english(choices[0]):
        return _Work(hit, passages, [], "language")
    scores = [choices[0].score]
    # A name has no meaning to go by.
    by_meaning = passages[0].is_prose and (hit.query.is_question or len(hit.query.terms) > LONGEST_NAME)
    for choice in choices[1:MOST_CONTENDERS] if by_meaning else ():
        if choice.score >= CLOSE_SCORE and (passage := hit.passage(choice)).is_prose and not leans(passage.text):
            passages.append(passage)
            scores.append(choice.score)
    contenders = [
        Contender(
            passage.text, score, passage.is_prose and (options.method != "auto" or not passage.fits(options.max_chars))
        )
        for passage, score in zip(passages, scores, strict=True)
    ]
    if len(contenders) == 1 and not contenders[0].rewrite:
        return _Work(hit, passages, [], "fits" if passages[0].fits(options.max_chars) else "unsuitable")
    return _Work(hit, passages, contenders)


def _accept(options: _Options, work: _Work, outcome: Outcome, writer: "Writer") -> None:
    """Takes the first draft that passes the check."""
    passage = work.passages[outcome.winner]
    work.passages = [passage]
    work.reason = "check" if work.contenders[outcome.winner].rewrite else "fits"
    strictness = writer.strictness if options.strictness is None else options.strictness
    for draft in outcome.drafts:
        if options.method == "abstractive" or (
            draft.trust >= strictness
            and not broken_rule(
                work.hit.query, passage.text, draft.text, draft.sources, limit=options.max_chars, code=passage.code
            )
        ):
            work.snippet = work.hit.rewritten(passage, draft.text, draft.sources, writer.id)
            return


def _document(document: str | Document) -> Document:
    if isinstance(document, str):
        return Document(document)
    if not isinstance(document, Document):
        raise ArgumentError(f"A document must be a string or a Document, not {type(document).__name__}.")
    if not isinstance(document.values, Iterable) or not all(isinstance(text, str) for text in document.texts):
        raise ArgumentError("A Document's values must be a string or a list of strings.")
    if document.format not in get_args(Format):
        raise ArgumentError(f"A Document's format must be auto, text or html, not {document.format!r}.")
    return document


def _require_count(name: str, value: int, *, least: int) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value < least:
        raise ArgumentError(f"{name} must be a whole number of at least {least}, not {value!r}.")
