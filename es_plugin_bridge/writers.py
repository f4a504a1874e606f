"""Keeps the model's work within bounds: one page at a time, a short queue, and a deadline."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial

from snippetizer import Document, Snippet, Snippetizer
from snippetizer.snippet import FallbackReason

from .metrics import SNIPPETS, failed
from .request import Target
from .settings import Options, Settings

_MODEL_METHODS = ("auto", "abstractive")
# The model stops itself at the deadline, and keeps what it has finished. This is its time to hand that over.
_GRACE_SECONDS = 0.05


class Writers:
    """The models that `choices` name, loaded now so that a damaged one shows at once. Thread-safe."""

    def __init__(self, settings: Settings, choices: Iterable[Options]) -> None:
        self._snippetizers: dict[str | None, Snippetizer] = {}
        for options in choices:
            if options.model not in self._snippetizers:
                self._snippetizers[options.model] = Snippetizer(
                    options.model, threads=settings.threads, device=settings.device, cache_bytes=settings.cache_bytes
                )
            if options.model or options.method in _MODEL_METHODS:
                self._snippetizers[options.model].load()
        # One for each process id: the application may fork, and a thread does not come along.
        self._lanes: dict[int, ThreadPoolExecutor] = defaultdict(partial(ThreadPoolExecutor, 1, "snippetizer-model"))
        self._places = threading.Semaphore(settings.queue)

    def write(
        self, target: Target, documents: list[Document], *, options: Options, stop_at: float, caller: str
    ) -> list[Snippet]:
        """A snippet for each document, by `stop_at` on the monotonic clock or just after."""
        make = partial(
            self._snippetizers[options.model].snippets,
            target.query,
            documents,
            max_chars=target.max_chars,
            strictness=options.strictness,
            prefix=target.prefix,
            cache_scope=caller,
        )
        if target.method in _MODEL_METHODS and not target.prefix:
            outcome = self._in_lane(partial(make, method=target.method), stop_at)
        else:
            outcome = make(method=target.method)
        if isinstance(outcome, str):
            outcome = [replace(snippet, fallback_reason=outcome) for snippet in make(method="extractive")]
        for snippet in outcome:
            SNIPPETS.labels(snippet.method, snippet.fallback_reason or "").inc()
        return outcome

    def _in_lane(self, make: partial[list[Snippet]], stop_at: float) -> list[Snippet] | FallbackReason:
        if not self._places.acquire(blocking=False):
            return "overload"
        job = self._lanes[os.getpid()].submit(lambda: make(deadline=_left(stop_at)))
        job.add_done_callback(lambda _: self._places.release())
        # Were pages to start with their time nearly gone, a busy model would begin them all and finish none.
        wait([job], _left(stop_at) / 2 + _GRACE_SECONDS)
        if job.cancel():
            return "overload"
        try:
            return job.result(_left(stop_at + _GRACE_SECONDS))
        except TimeoutError:
            return "deadline"
        except Exception:
            failed("model", "the fallback serves instead", trace=True)
            return "error"


def _left(stop_at: float) -> float:
    return max(stop_at - time.monotonic(), 0)
