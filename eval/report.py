"""A comparison as one HTML page: the figures, plots, and the examples that differ most."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import plots, tables
from .cases import Case, Output
from .measures import MEASURES, Measured
from .pages import render
from .resampling import LEVEL, Estimate
from .scores import Comparison
from .sources import source

MOST_EXAMPLES = 200


@dataclass(frozen=True)
class _Example:
    case: Case
    outputs: tuple[Output, Output]
    values: tuple[float, float]
    source: str


def comparison_page(comparison: Comparison, cases: Sequence[Case], a: Measured, b: Measured) -> str:
    leading = next((name for name in comparison.deciding if name != "entailed"), "chars")
    outputs = list(zip(a.run.outputs, b.run.outputs, strict=True))
    gaps = b.values[leading] - a.values[leading]
    differing = [number for number, (first, second) in enumerate(outputs) if first.text != second.text]
    differing.sort(key=lambda number: -np.nan_to_num(abs(gaps[number])))
    examples = [
        _Example(
            cases[number],
            outputs[number],
            (a.values[leading][number], b.values[leading][number]),
            source(cases[number], outputs[number], context=True),
        )
        for number in differing[:MOST_EXAMPLES]
    ]
    return render(
        "comparison.html",
        comparison=comparison,
        size=tables.size(comparison),
        verdict=tables.verdict(comparison),
        behaviour=tables.behaviour,
        measures=MEASURES,
        level=LEVEL,
        plots=_plots(comparison, a, b, leading),
        leading=MEASURES[leading].label,
        examples=examples,
        differing=len(differing),
    )


def _plots(comparison: Comparison, a: Measured, b: Measured, leading: str) -> dict[str, str]:
    """Each plot, by its caption."""
    found = {}
    quality = {
        MEASURES[name].label: Estimate(gap.difference, gap.interval, comparison.pairs)
        for name, gap in comparison.metrics.items()
        if MEASURES[name].kind == "quality"
    }
    if quality:
        axis = "b − a, with 95% interval. To the right, b is better."
        found["The differences"] = plots.intervals({"": quality}, axis, line_at=0)
    gaps = b.values[leading] - a.values[leading]
    if changed := [gap for gap in gaps if gap and not np.isnan(gap)]:
        axis = f"b − a in {MEASURES[leading].label}"
        found[f"The {len(changed):,} pairs that score differently"] = plots.histograms({"": changed}, axis, "Pairs")
    for caption, name in (("Length", "chars"), ("Latency", "latency_ms")):
        if name in comparison.metrics:
            series = {f"a: {a.run.name}": a.values[name].tolist(), f"b: {b.run.name}": b.values[name].tolist()}
            found[caption] = plots.histograms(series, MEASURES[name].label, "Snippets")
    return found
