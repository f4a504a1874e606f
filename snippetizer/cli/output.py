"""Writing for terminals, programs and spreadsheets. Results go to stdout, and all else to stderr."""

import json
import re
import sys
import time
from collections.abc import Generator, Iterable, Iterator
from typing import TypeVar

import click

T = TypeVar("T")

# Escape sequences start with a control character, and the bidirectional overrides reorder what follows them.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SECONDS_BETWEEN_LOG_LINES = 5


def terminal_safe(text: str) -> str:
    """One line that a terminal shows and does not obey. It has the same length, so offsets still hold."""
    return _CONTROLS.sub(lambda control: " " if control[0].isspace() else "\ufffd", text)


def spreadsheet_safe(text: str) -> str:
    """A cell that a spreadsheet shows and does not run as a formula."""
    return f"'{text}" if text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@")) else text


def print_json(value: object) -> None:
    """One line of JSON Lines."""
    line = json.dumps(value, ensure_ascii=False)
    sys.stdout.write(_CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", line) + "\n")


def note(message: str) -> None:
    """Tell the user something that is not a result."""
    click.echo(terminal_safe(message), file=sys.stderr)


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Pass `items` through, showing a bar in a terminal, and elsewhere a line every few seconds."""
    if not sys.stderr.isatty():
        return _log_lines(items, description, total)
    shown = _bar(items, description, total)
    # If the command fails, the bar must give the cursor back before the error is printed.
    if context := click.get_current_context(silent=True):
        context.call_on_close(shown.close)
    return shown


def _bar(items: Iterable[T], description: str, total: int | None) -> Generator[T, None, None]:
    from rich import progress as bars
    from rich.console import Console

    count = bars.MofNCompleteColumn() if total else bars.TextColumn("{task.completed:,.0f}")
    clock = bars.TimeRemainingColumn() if total else bars.TimeElapsedColumn()
    columns = bars.TextColumn(description, markup=False), bars.BarColumn(), count, clock
    with bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task(description, total=total)
        for item in items:
            yield item
            bar.advance(task)


def _log_lines(items: Iterable[T], description: str, total: int | None) -> Iterator[T]:
    shown = time.monotonic()
    for count, item in enumerate(items, 1):
        yield item
        if time.monotonic() - shown >= _SECONDS_BETWEEN_LOG_LINES:
            shown = time.monotonic()
            note(f"{description}: {count:,}" + (f" of {total:,}" if total else ""))
