"""`compare`."""

from dataclasses import asdict
from pathlib import Path

import click

from snippetizer.cli.output import note, print_json

from . import options

REGRESSION_EXIT_CODE = 3


@click.command()
@options.contest_options
@options.entailment_option
@options.json_option
@options.report_option
@click.option("--fail-on-regression", is_flag=True, help=f"Exit with {REGRESSION_EXIT_CODE} if b is the worse arm.")
def compare(
    contest: options.Contest, entailment: bool, as_json: bool, report: Path | None, fail_on_regression: bool
) -> None:
    """Compare two arms on the same pairs, or on the hits of some queries.

    An ARM is a method, a model folder, a file of outputs, `window` (a plain cut, as a control) or `engine` (the
    engine's own highlighter). --model applies to a method, and --method to a model folder.
    """
    from .. import scores, tables
    from ..measures import Measurer

    measurer = Measurer(contest.cases, contest.max_chars, options.judge(entailment))
    a, b = contest.run(contest.cases)
    measured = measurer.measure(a), measurer.measure(b)
    comparison = scores.compare(contest.cases, *measured)
    if report:
        from ..report import comparison_page

        report.write_text(comparison_page(comparison, contest.cases, *measured), encoding="utf-8")
    if as_json:
        print_json(asdict(comparison))
    else:
        click.echo(tables.comparison(comparison))
    if fail_on_regression and comparison.regressions:
        note(f"Regression: b is worse on {', '.join(comparison.regressions)}.")
        raise SystemExit(REGRESSION_EXIT_CODE)
