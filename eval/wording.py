"""How figures are written, the same in terminals and on pages."""

import math
from collections.abc import Iterable, Sequence

from snippetizer.cli.output import terminal_safe

from .resampling import Difference


def number(value: float | None, signed: bool = False) -> str:
    return "–" if value is None or math.isnan(value) else format(value, "+z,.1f" if signed else "z,.1f")


def interval(bounds: Sequence[float], signed: bool = False) -> str:
    return " to ".join(number(bound, signed) for bound in bounds)


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def difference(found: Difference) -> list[str]:
    """Three cells: the difference, its interval and p."""
    return [number(found.difference, signed=True), interval(found.interval, signed=True), p_value(found.p)]


def table(rows: Iterable[Sequence[str]]) -> str:
    """Rows of equal length as lines for a terminal: the first column to the left, the rest to the right."""
    cells = [[terminal_safe(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])] for first, *rest in cells)
    return "\n".join("   ".join(line).rstrip() for line in lines)
