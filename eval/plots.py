"""Plots for the pages. Each is returned as a `data:` URL of an SVG picture, in which a label can only be text."""

import base64
import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from snippetizer.errors import MissingExtraError

from .resampling import Estimate

try:
    import matplotlib
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
except ImportError:
    raise MissingExtraError("A report", "eval") from None

# Told apart with any kind of colour blindness. The pages give the arms the same colours.
COLOURS = ("#b45309", "#0369a1", "#047857", "#a21caf", "#57534e")
_INK = "#1c1917"
_WIDTH_INCHES = 6.4
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.hashsalt": "snippetizer",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def intervals(series: Mapping[str, Mapping[str, Estimate]], axis: str, *, line_at: float | None = None) -> str:
    """A row for each label, and in it a dot and a bar for each series: `series[name][label]`."""
    labels = list(dict.fromkeys(label for points in series.values() for label in points))
    with _axes(0.9 + len(labels) * (0.2 + 0.13 * len(series))) as (figure, axes):
        for place, points in enumerate(series.values()):
            colour = COLOURS[place % len(COLOURS)] if len(series) > 1 else _INK
            rows = [labels.index(label) + 0.6 * ((place + 0.5) / len(series) - 0.5) for label in points]
            lows, highs = zip(*(point.interval for point in points.values()), strict=True)
            axes.hlines(rows, lows, highs, color=colour, linewidth=2)
            axes.plot([point.value for point in points.values()], rows, "o", color=colour)
        if len(series) > 1:
            figure.legend(axes.lines, list(series), loc="outside upper center", ncols=len(series))
        if line_at is not None:
            axes.axvline(line_at, color="#78716c", linewidth=1, linestyle="--")
        axes.set_yticks(range(len(labels)), labels)
        axes.set_ylim(len(labels) - 0.5, -0.5)
        axes.set_xlabel(axis)
        axes.grid(axis="x", color="#e7e5e4")
        return _url(figure)


def histograms(series: Mapping[str, Sequence[float]], axis: str, counted: str) -> str:
    """Each series' values on common bins. The last bin also holds the highest hundredth, however far out."""
    every = np.concatenate(list(series.values()))
    top = np.quantile(every, 0.99, method="higher")
    bins = np.histogram_bin_edges(np.minimum(every, top), bins=30).tolist()
    with _axes(2.6) as (figure, axes):
        for place, values in enumerate(series.values()):
            colour = COLOURS[place % len(COLOURS)] if len(series) > 1 else "#78716c"
            axes.hist(np.minimum(values, top), bins, histtype="stepfilled", color=colour, alpha=0.55)
        if len(series) > 1:
            figure.legend(axes.patches, list(series), loc="outside upper center", ncols=len(series))
        axes.locator_params(axis="y", integer=True)
        axes.set_xlabel(axis)
        axes.set_ylabel(counted)
        return _url(figure)


@contextmanager
def _axes(height_inches: float) -> Iterator[tuple[Figure, Axes]]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure((_WIDTH_INCHES, height_inches), layout="constrained")
        yield figure, figure.subplots()


def _url(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
