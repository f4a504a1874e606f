"""The benchmark's figures, as a terminal shows them."""

from ..wording import number, table
from .run import Figures, Target
from .scaling import FACTOR
from .searches import CLIENTS, Load


def as_text(figures: Figures) -> str:
    flow = figures.flow
    total = sum(flow.written.values())
    parts = [
        f"{flow.latency.pages:,} pages of {figures.hits_a_page:.3g} hits, uncached, by {figures.method}"
        f"{f' ({figures.model})' if figures.model else ''}, on {figures.machine}",
        f"A page: median {number(flow.latency.median_ms)} ms, 99th percentile {number(flow.latency.p99_ms)} ms\n"
        f"Steps, mean ms: {', '.join(f'{step} {number(ms)}' for step, ms in flow.steps_ms.items())}\n"
        f"Snippets: {', '.join(f'{what} {count / total:.0%}' for what, count in flow.written.items())}\n"
        f"Peak memory: {number(flow.peak_mb)} MB",
    ]
    if figures.start_up:
        parts += [
            _arms(figures),
            _corpus(figures),
            f"Start to exit: `search` {number(figures.start_up.search_ms)} ms, "
            f"importing ONNX Runtime and NumPy {number(figures.start_up.imports_ms)} ms",
            table([["", "measured", "target", ""], *map(_target, figures.targets)]),
        ]
    return "\n\n".join(parts)


def _arms(figures: Figures) -> str:
    rows = [["A search", "pages", "median ms", "p99 ms", *(f"pages/s at {clients}" for clients in CLIENTS), "peak MB"]]
    for name, arm in figures.arms.items():
        times = f"{arm.latency.pages:,}", number(arm.latency.median_ms), number(arm.latency.p99_ms)
        rows.append([name, *times, *(_load(arm.load.get(clients)) for clients in CLIENTS), number(arm.peak_mb)])
    return (
        table(rows)
        + "\nPages a second are for 1, 8 and 32 clients, with the model's share of the snippets in brackets."
    )


def _load(load: Load | None) -> str:
    if load is None:
        return "–"
    rate = f"{load.pages_a_second:.2f}" if load.pages_a_second < 1 else number(load.pages_a_second)
    return f"{rate} ({load.from_model_percent:.0f}%)" if load.from_model_percent is not None else rate


def _corpus(figures: Figures) -> str:
    rows = [["A corpus", "documents", "seconds", "peak MB"]]
    for command, growth in figures.corpus.items():
        for documents, cost in ((growth.documents, growth.small), (FACTOR * growth.documents, growth.large)):
            rows.append([command, f"{documents:,}", number(cost.seconds), number(cost.peak_mb)])
    return table(rows)


def _target(target: Target) -> list[str]:
    return [
        target.name,
        "–" if target.value is None else f"{target.value:,.2f}",
        f"{target.bound:g} at {'least' if target.at_least else 'most'}",
        {True: "met", False: "MISSED", None: "not measured"}[target.met],
    ]
