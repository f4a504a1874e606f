"""`eval`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from snippetizer.cli.options import SnippetSettings, reader_options, snippet_options
from snippetizer.cli.output import print_json

from . import options

if TYPE_CHECKING:
    from snippetizer.corpus import Reading


@click.command("eval")
@options.pairs_option
@click.option("--headlines", type=options.INPUT_FILE, metavar="FILE", help="Rows of lead and headline, instead.")
@options.entailment_option
@options.json_option
@snippet_options
@reader_options
def evaluate(
    pairs: str | None,
    headlines: str | None,
    entailment: bool,
    as_json: bool,
    settings: SnippetSettings,
    reading: "Reading",
) -> None:
    """Score one method's snippets, or a headline model."""
    from .. import tables

    if pairs and not headlines:
        from snippetizer.corpus import read_pairs

        from ..arms import method_arm, run
        from ..cases import Case
        from ..measures import Measurer
        from ..scores import score

        cases = list(map(Case.of, read_pairs(pairs, reading)))
        measurer = Measurer(cases, settings.max_chars, options.judge(entailment))
        written = run(method_arm(settings.method, settings), cases)
        scores = score(cases, measurer.measure(written))
        figures, text = asdict(scores), tables.scores(scores)
    elif headlines and not pairs:
        from ..headlines import read_headlines, score_headlines

        headline_scores = score_headlines(read_headlines(headlines, reading), settings.model)
        figures, text = asdict(headline_scores), tables.headline_scores(headline_scores)
    else:
        raise click.UsageError("Give either --pairs or --headlines.")
    if as_json:
        print_json(figures)
    else:
        click.echo(text)
