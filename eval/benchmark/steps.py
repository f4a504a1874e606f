"""The flow by itself, in this process: the time of a page, and of each step."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from snippetizer.cli.output import progress
from snippetizer.flow import Snippetizer

from .costs import Latency, peak_mb
from .workload import Page


@dataclass(frozen=True)
class FlowFigures:
    """`steps_ms` are means for a page. `written` counts snippets by their method and fallback reason."""

    latency: Latency
    steps_ms: dict[str, float]
    written: dict[str, int]
    peak_mb: float | None


def time_flow(snippetizer: Snippetizer, pages: Sequence[Page]) -> FlowFigures:
    snippetizer.snippets(pages[0].query, pages[0].documents)
    steps: dict[str, float] = {}
    written: Counter[str] = Counter()
    seconds = []
    for page in progress(pages, "The flow", len(pages)):
        started = time.perf_counter()
        snippets = snippetizer.snippets(page.query, page.documents, timings=steps)
        seconds.append(time.perf_counter() - started)
        written.update(
            each.method + (f" ({each.fallback_reason})" if each.fallback_reason else "") for each in snippets
        )
    steps_ms = {name: 1000 * total / len(pages) for name, total in steps.items()}
    return FlowFigures(Latency.of(seconds), steps_ms, dict(written.most_common()), peak_mb(os.getpid()))
