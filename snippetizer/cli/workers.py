"""Snippets for a stream of any length, on every core, in order."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from ..document import Document
from ..errors import SnippetizerError
from ..snippet import Snippet
from .options import SnippetSettings, usable_cores

if TYPE_CHECKING:
    from ..flow import Snippetizer

T = TypeVar("T")
_Page = tuple[str, Sequence[Document]]

_BATCH_DOCUMENTS = 32
_BATCH_CHARS = 1_000_000
# Each worker loads the model, which fewer batches than this would not repay.
_BATCHES_WORTH_WORKERS = 6


class Job(NamedTuple, Generic[T]):
    """A query and its documents. `subject` is the caller's own, and comes back with their snippets."""

    subject: T
    query: str
    documents: Sequence[Document]


def run_jobs(
    jobs: Iterable[Job[T]], settings: SnippetSettings, workers: int | None
) -> Iterator[tuple[T, list[Snippet]]]:
    """Each job's subject and snippets. If `jobs` fails, all that came before the failure is given first."""
    workers = workers or (usable_cores() if settings.device == "cpu" else 1)
    snippetizer = settings.build()
    failures: list[SnippetizerError] = []
    batches = _batches(jobs, failures)
    first = list(islice(batches, _BATCHES_WORTH_WORKERS if workers > 1 else 0))
    results: Iterable[tuple[list[Job[T]], list[Snippet]]]
    if len(first) < _BATCHES_WORTH_WORKERS:
        results = ((batch, _write(snippetizer, _pages(batch))) for batch in chain(first, batches))
    else:
        results = _in_workers(chain(first, batches), settings, workers)
    for batch, snippets in results:
        remaining = iter(snippets)
        for job in batch:
            yield job.subject, list(islice(remaining, len(job.documents)))
    if failures:
        raise failures[0]


def _batches(jobs: Iterable[Job[T]], failures: list[SnippetizerError]) -> Iterator[list[Job[T]]]:
    batch: list[Job[T]] = []
    documents = chars = 0
    try:
        for job in jobs:
            batch.append(job)
            documents += len(job.documents) or 1
            chars += sum(len(text) for document in job.documents for text in document.texts)
            if documents >= _BATCH_DOCUMENTS or chars >= _BATCH_CHARS:
                yield batch
                batch, documents, chars = [], 0, 0
    except SnippetizerError as error:
        failures.append(error)
    if batch:
        yield batch


def _pages(batch: list[Job[T]]) -> list[_Page]:
    """Neighbours with the same query go through the model together."""
    groups = groupby(batch, lambda job: job.query)
    return [(query, [document for job in jobs for document in job.documents]) for query, jobs in groups]


def _write(snippetizer: "Snippetizer", pages: list[_Page]) -> list[Snippet]:
    return [snippet for query, documents in pages for snippet in snippetizer.snippets(query, documents)]


def _in_workers(
    batches: Iterable[list[Job[T]]], settings: SnippetSettings, workers: int
) -> Iterator[tuple[list[Job[T]], list[Snippet]]]:
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _end_with_parent)
    pending: deque[tuple[list[Job[T]], Future[list[Snippet]]]] = deque()
    try:
        # Ctrl-C reaches the whole process group. Workers that start while it is ignored leave it to this process.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            for _ in range(workers):
                pool.submit(_work, settings, [])
        finally:
            signal.signal(signal.SIGINT, handler)
        for batch in batches:
            pending.append((batch, pool.submit(_work, settings, _pages(batch))))
            while pending and (len(pending) > 2 * workers or pending[0][1].done()):
                done, future = pending.popleft()
                yield done, future.result()
        for done, future in pending:
            yield done, future.result()
    except BrokenProcessPool:
        raise SnippetizerError("A worker was killed, perhaps for lack of memory. Try fewer --workers.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """A worker would otherwise wait for ever, with its model in memory, if the command were killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


_snippetizer = cache(SnippetSettings.build)


def _work(settings: SnippetSettings, pages: list[_Page]) -> list[Snippet]:
    return _write(_snippetizer(settings), pages)
