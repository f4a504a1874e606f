"""`snippetizer experiment`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from snippetizer.cli.output import note, print_json, progress
from snippetizer.corpus import Reading

from ..commands.options import json_option, report_option


@click.command()
@click.argument("logs", nargs=-1, required=True, type=click.Path(allow_dash=True), metavar="LOG...")
@click.option("--name", help="The experiment, if the logs hold several.")
@click.option(
    "--effect",
    type=click.FloatRange(0.001, 100),
    default=2,
    show_default=True,
    help="The least change in click rate, in points, that is worth finding.",
)
@click.option("--skip-bad", is_flag=True, help="Name and count bad lines, and go on.")
@json_option
@report_option
def experiment(
    logs: Sequence[str], name: str | None, effect: float, skip_bad: bool, as_json: bool, report: Path | None
) -> None:
    """Compare the arms of a live experiment, from the log files or folders of all its replicas."""
    from .analysis import analyse
    from .logs import read_logs
    from .report import as_page, as_text
    from .users import gather

    reading, counts = Reading(skip_bad=skip_bad, report=note), Counter[str]()
    traffic = gather(progress(read_logs(logs, reading, counts), "Reading"), name, counts)
    counts["bad_lines"] = reading.skipped
    analysis = analyse(traffic, effect)
    if as_json:
        print_json(asdict(analysis))
    else:
        click.echo(as_text(analysis))
    if report:
        report.write_text(as_page(analysis), encoding="utf-8")
