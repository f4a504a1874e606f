"""`reading` and its subcommands."""

import random
import socket
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from snippetizer.cli.options import reader_options
from snippetizer.cli.output import note, print_json
from snippetizer.errors import SnippetizerError

from ..reading import exchange
from ..reading.study import Item, Side, Study
from ..reading.votes import INSTRUCTIONS
from . import options

if TYPE_CHECKING:
    from snippetizer.corpus import Reading

_STUDY = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group()
def reading() -> None:
    """Have people, or a model, judge two arms' snippets blind."""


@reading.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@options.contest_options
@click.option("--sample", type=click.IntRange(min=1), default=100, show_default=True, help="How many pairs to draw.")
@click.option("--seed", type=int, default=0, show_default=True, help="The same seed draws the same pairs.")
def new(file: Path, contest: options.Contest, sample: int, seed: int) -> None:
    """Draw pairs at random, and store them in FILE with both arms' snippets. The arms are those of `compare`."""
    from ..sources import source

    if file.exists():
        raise SnippetizerError(f"{file} exists, and may hold votes. Choose another name, or delete it.")
    cases = random.Random(seed).sample(contest.cases, min(sample, len(contest.cases)))
    a, b = contest.run(cases)
    items = [
        Item(
            case.id,
            case.doc,
            case.query,
            case.document.title,
            source(case, outputs, context=True),
            case.text,
            [output.text for output in outputs],
        )
        for case, *outputs in zip(cases, a.outputs, b.outputs, strict=True)
    ]
    Study.create(file, [Side(a.name, a.signature), Side(b.name, b.signature)], items)
    note(f"Items to read: {len(items):,}. Next: snippetizer reading serve {file}")


@reading.command()
@click.argument("file", type=_STUDY)
@click.option("--port", type=click.IntRange(0, 65535), default=8400, show_default=True, help="0 takes any free one.")
def serve(file: Path, port: int) -> None:
    """Serve the reading page on this machine. Each vote is saved as it is given."""
    import uvicorn

    from ..pages import templates
    from ..reading.server import reading_app

    templates()
    app = reading_app(Study(file))
    with socket.create_server(("127.0.0.1", port)) as listener:
        note(f"Read at http://127.0.0.1:{listener.getsockname()[1]}/ and stop with Ctrl-C.")
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


@reading.command()
def instructions() -> None:
    """Print what to tell a reader of exported items."""
    click.echo(INSTRUCTIONS)


@reading.command()
@click.argument("file", type=_STUDY)
@click.option("--votes", is_flag=True, help="Write the votes instead, with their snippets and the arms named.")
def export(file: Path, votes: bool) -> None:
    """Write the items as JSON Lines, blind, for a reader who does not use the page."""
    for row in (exchange.named_votes if votes else exchange.blind_items)(Study(file)):
        print_json(row)


@reading.command("import")
@click.argument("file", type=_STUDY)
@click.argument("votes", nargs=-1, required=True, type=options.INPUT_FILE)
@click.option("--reader", required=True, metavar="NAME", help="Whose votes they are.")
@click.option("--person", is_flag=True, help="The reader is a person. Otherwise the results say model-labelled.")
@reader_options
def import_votes(file: Path, votes: tuple[str, ...], reader: str, person: bool, reading: "Reading") -> None:
    """Add a reader's VOTES on exported items, replacing that reader's earlier ones."""
    study = Study(file)
    found = exchange.read_votes(study, votes, reading)
    study.record(reader.strip(), found, by_model=not person)
    note(f"Imported votes on {len(found):,} of {len(study.items):,} items.")


@reading.command("report")
@click.argument("files", nargs=-1, required=True, type=_STUDY)
@options.json_option
@options.report_option
def report_results(files: tuple[Path, ...], as_json: bool, report: Path | None) -> None:
    """Give each arm's rates, the win rate and the readers' agreement. Several FILES of the same arms are pooled."""
    from ..reading.report import as_page, as_text
    from ..reading.results import results

    found = results([Study(file) for file in {file.resolve(): file for file in files}.values()])
    if report:
        report.write_text(as_page(found), encoding="utf-8")
    if as_json:
        print_json(asdict(found))
    else:
        click.echo(as_text(found))
