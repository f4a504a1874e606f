"""`snippetizer dataset`."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import click

from snippetizer.cli.options import Command, paths_argument, reader_options, text_field_option
from snippetizer.cli.output import note, progress
from snippetizer.corpus import Reading, Record, read_files
from snippetizer.errors import SnippetizerError
from snippetizer.scratch import scratch_database

from .entities import capitalised_names, load_ner
from .folder import Kind, Row, write_dataset
from .headlines import headline_rows, read_headline_records
from .inputs import read_query_records, read_url_list, stage
from .queries import query_rows
from .rows import Split
from .splits import HELD_OUT_SHARE, stated_split
from .staging import SCHEMA, Staging
from .statistics import Statistics


@click.group()
def dataset() -> None:
    """Make a dataset to train on."""


def _shared_options(command: Command) -> Command:
    for option in (
        reader_options,
        text_field_option,
        click.option(
            "--held-out",
            type=click.FloatRange(0, 0.5, max_open=True),
            default=HELD_OUT_SHARE,
            show_default=True,
            help="The share that validation and test each take of the rows with no stated split.",
        ),
        click.option("--test", multiple=True, metavar="PATH", help="More input, all for testing."),
        click.option("--validation", multiple=True, metavar="PATH", help="More input, all for validation."),
        click.option(
            "--out", required=True, type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="The dataset."
        ),
        paths_argument,
    ):
        command = option(command)
    return command


@dataset.command()
@_shared_options
@click.option(
    "--split",
    type=click.Choice(["date", "hash"]),
    default="date",
    show_default=True,
    help="The usual split, as file names and lists of URLs state it, or the paper's, which pools all stories.",
)
@click.option("--urls", multiple=True, metavar="PATH", help="Lists of story URLs, each named after its split.")
@click.option("--ner", metavar="MODEL", help="Find entities with this model, such as dslim/bert-base-NER.")
def build(
    paths: Sequence[str],
    out: Path,
    validation: Sequence[str],
    test: Sequence[str],
    held_out: float,
    split: str,
    urls: Sequence[str],
    ner: str | None,
    text_field: str | None,
    reading: Reading,
) -> None:
    """The query dataset: from stories and their questions, rows of query, text and summary, and rewrites."""
    left_out: Counter[str] = Counter()

    def rows() -> Iterator[tuple[Split, Row]]:
        records = _records(paths, validation, test, out, lambda path: read_query_records(path, reading, text_field))
        find = load_ner(ner) if ner else capitalised_names
        with scratch_database(SCHEMA) as db:
            staging = Staging(db)
            for story_id, listed in read_files(urls, reading, read_url_list):
                staging.state(story_id, listed)
            for record, stated in records:
                with reading.rejecting():
                    stage(record, stated, staging, left_out, text_field)
            yield from query_rows(staging, find, left_out, by_hash=split == "hash", held_out=held_out)

    _write(out, "queries", rows(), left_out)
    if split == "hash":
        note("The hash split overlaps the split by date: score a model trained on it on this folder's pairs alone.")


@dataset.command()
@_shared_options
def headlines(
    paths: Sequence[str],
    out: Path,
    validation: Sequence[str],
    test: Sequence[str],
    held_out: float,
    text_field: str | None,
    reading: Reading,
) -> None:
    """The headline dataset: from rows of headline and lead, and from Gigaword's files."""
    left_out: Counter[str] = Counter()
    records = _records(paths, validation, test, out, lambda path: read_headline_records(path, reading))
    _write(
        out, "headlines", headline_rows(records, reading, left_out, text_field=text_field, held_out=held_out), left_out
    )


def _records(
    paths: Sequence[str],
    validation: Sequence[str],
    test: Sequence[str],
    out: Path,
    read: Callable[[str], Iterator[Record]],
) -> Iterator[tuple[Record, Split | None]]:
    """Every record, with the split that an option, the record or its file states."""
    groups: dict[Split | None, Sequence[str]] = {None: paths, "validation": validation, "test": test}
    inputs = [(path, split) for split, group in groups.items() for path in group]
    for path, _ in inputs:
        if path != "-" and not Path(path).exists():
            raise SnippetizerError(f"{path}: no such file or folder")
        if out.resolve().is_relative_to(Path(path).resolve()) or Path(path).resolve().parent == out.resolve():
            raise SnippetizerError(f"--out {out} would mix the dataset with its input, {path}. Choose another folder.")
    records = ((record, split or stated_split(record)) for path, split in inputs for record in read(path))
    return progress(records, "Reading")


def _write(out: Path, kind: Kind, rows: Iterable[tuple[Split, Row]], left_out: Counter[str]) -> None:
    statistics = Statistics()

    def counted() -> Iterator[tuple[Split, Row]]:
        yield from progress(statistics.counting(rows), "Writing")
        if not statistics.splits():
            raise SnippetizerError(f"The input gives no rows. {_describe(left_out)}".strip())

    write_dataset(out, kind, counted())
    click.echo(statistics.table())
    if left_out := +left_out:
        click.echo(_describe(left_out))
    if missing := {"train", "validation"}.difference(statistics.splits()):
        note(f"There are no rows for {' or '.join(sorted(missing))}.")


def _describe(left_out: Counter[str]) -> str:
    causes = "; ".join(f"{cause}: {count:,}" for cause, count in (+left_out).most_common())
    return f"Left out: {causes}." if causes else ""
