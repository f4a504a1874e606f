"""`snippetizer headline`."""

from pathlib import Path

import click

from ..corpus import Reading, read_documents
from ..headline import Headliner
from .options import id_field_option, json_option, paths_argument, reader_options, text_field_option
from .output import print_json, terminal_safe


@click.command()
@paths_argument
@text_field_option
@id_field_option
@reader_options
@click.option("--model", type=click.Path(path_type=Path), help="A headline model's folder.  [default: the bundled one]")
@json_option
def headline(
    paths: tuple[str, ...],
    text_field: str | None,
    id_field: str | None,
    reading: Reading,
    model: Path | None,
    as_json: bool,
) -> None:
    """Write a headline for each document: its id, a tab and the headline, or JSON of id, headline and model."""
    headliner = Headliner(model)
    for entry in read_documents(paths, reading, text_field=text_field, id_field=id_field):
        (text,) = headliner.headlines([entry.text])
        if as_json:
            print_json({"id": entry.id, "headline": text, "model": headliner.model_id})
        else:
            click.echo(f"{terminal_safe(entry.id)}\t{terminal_safe(text)}")
