"""One run of the benchmark, and its figures beside the targets."""

import os
import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from snippetizer.cli.options import SnippetSettings, open_index
from snippetizer.cli.output import progress
from snippetizer.corpus import Entry
from snippetizer.errors import SnippetizerError
from snippetizer.index import Connection

from ..scratch_index import scratch_index
from . import references, scaling
from .references import Reference
from .scaling import Growth, StartUp
from .searches import ENGINE, EXTRACTIVE, MODEL, ArmFigures, Searches, time_arms
from .steps import FlowFigures, time_flow
from .workload import find_pages

# Two runs of one command differ by a few per cent, so "the same memory" needs some room.
_SAME_MEMORY = 1.1


@dataclass(frozen=True)
class Plan:
    """`corpus` reads the documents. `seconds` is the length of each load."""

    corpus: Callable[[], Iterator[Entry]]
    queries: Sequence[str]
    pages: int
    seconds: float
    references: bool


@dataclass(frozen=True)
class Target:
    """`value` is None if it was not measured."""

    name: str
    value: float | None
    bound: float
    at_least: bool = False
    met: bool | None = field(init=False)

    def __post_init__(self) -> None:
        met = None if self.value is None else self.value >= self.bound if self.at_least else self.value <= self.bound
        object.__setattr__(self, "met", met)


@dataclass(frozen=True)
class Figures:
    """All after `flow` needs an engine."""

    machine: str
    method: str
    model: str | None
    hits_a_page: float
    flow: FlowFigures
    arms: dict[str, ArmFigures] = field(default_factory=dict)
    corpus: dict[str, Growth] = field(default_factory=dict)
    start_up: StartUp | None = None
    targets: list[Target] = field(default_factory=list)


def benchmark(plan: Plan, settings: SnippetSettings, engine: Connection | None) -> Figures:
    snippetizer = settings.build(cache_bytes=0)
    uses_model = settings.method in ("auto", "abstractive")
    if uses_model and snippetizer.model_id is None:
        raise SnippetizerError("The model cannot be loaded, so only the fallback would be timed.")
    with ExitStack() as stack:
        slow = [stack.enter_context(Reference(name)) for name in references.NAMES if engine and plan.references]
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="snippetizer-")))
        store = stack.enter_context(closing(open_index(None if engine else folder / "corpus.db", engine)))
        index = stack.enter_context(scratch_index(store))
        store.add(index, progress(plan.corpus(), "Indexing"))
        pages = find_pages(store, index, plan.queries, plan.pages)
        alone = Figures(
            f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}",
            settings.method,
            snippetizer.model_id if uses_model else None,
            sum(len(page.documents) for page in pages) / len(pages),
            time_flow(snippetizer, pages),
        )
        if engine is None:
            return alone
        arms = time_arms(Searches(index, pages, settings.max_chars), engine, settings, slow, plan.seconds)
        methods = dict.fromkeys((settings.method, "extractive"))
        longer = {method: scaling.long_documents(snippetizer, method, pages) for method in methods}
        entries = list(islice(plan.corpus(), scaling.CORPUS_DOCUMENTS))
        corpus = scaling.large_corpus(entries, pages[0].query, settings, folder)
        start_up = scaling.start_up(entries, pages, settings, folder)
    targets = [
        *_search_targets(arms, settings.method),
        *(
            Target(f"A document 10 times as long, {method}: time", ratio, scaling.FACTOR)
            for method, ratio in longer.items()
        ),
        *_corpus_targets(corpus),
        Target("A worker's memory, MB", arms[MODEL.format(settings.method)].peak_mb, 250),
        Target("`search`, over importing ONNX Runtime and NumPy", start_up.search_ms / start_up.imports_ms, 3),
    ]
    return replace(alone, arms=arms, corpus=corpus, start_up=start_up, targets=targets)


def _search_targets(arms: dict[str, ArmFigures], method: str) -> Iterator[Target]:
    medians = {name: arm.latency.median_ms for name, arm in arms.items()}
    ours, engine, bert = medians[MODEL.format(method)], medians[ENGINE], medians.get(references.BERT)
    yield Target(f"The proxy with {method}, over the engine", ours / engine, 4)
    cheaper = bert / (ours - engine) if bert and ours > engine else None
    yield Target("The BERT-base pass, over the time we add", cheaper, 200, at_least=True)
    yield Target("The proxy with extractive, over the engine", medians[EXTRACTIVE] / engine, 1.5)


def _corpus_targets(corpus: dict[str, Growth]) -> Iterator[Target]:
    for command, growth in corpus.items():
        small, large, name = growth.small, growth.large, f"A corpus 10 times as large, `{command}`"
        yield Target(f"{name}: time", large.seconds / small.seconds, scaling.FACTOR)
        yield Target(f"{name}: memory", large.peak_mb and small.peak_mb and large.peak_mb / small.peak_mb, _SAME_MEMORY)
