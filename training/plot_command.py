"""`snippetizer plot`."""

from pathlib import Path

import click

from snippetizer.cli.output import terminal_safe
from snippetizer.headline import opening
from snippetizer.runtime.folder import BUNDLED, open_folder

from .train_command import FOLDER, needs_train_extra

out_option = click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="PNG, SVG or PDF."
)


@click.group()
def plot() -> None:
    """Draw a training run's losses, or where a model looks."""


@plot.command()
@click.argument("folders", nargs=-1, required=True, type=FOLDER)
@click.option("--against", type=click.Choice(["epoch", "step", "seconds"]), default="epoch", show_default=True)
@out_option
def losses(folders: tuple[Path, ...], against: str, out: Path) -> None:
    """Draw the training and validation losses of the runs in FOLDERS."""
    with needs_train_extra("Drawing"):
        from . import pictures

    pictures.save(pictures.draw_losses(folders, against), out)


@plot.command()
@click.argument("text")
@click.option("--model", type=FOLDER, help="A `paper` or headline model.  [default: the bundled headline model]")
@click.option("--query", help="For a `paper` model.")
@out_option
def attention(text: str, model: Path | None, query: str | None, out: Path) -> None:
    """Draw the attention over TEXT and the pointer's switch at each word that the model writes, and print the words."""
    from snippetizer.runtime.pointing import PointerModel

    with needs_train_extra("Drawing"):
        from . import pictures

    folder = open_folder(model or BUNDLED / "headline")
    if folder.architecture not in ("paper", "headline"):
        raise click.UsageError(f"{folder.path} holds a '{folder.preset}' model, not a `paper` or headline model.")
    if (query is not None) != (folder.architecture == "paper"):
        raise click.UsageError("A `paper` model needs --query, and a headline model takes none.")
    source = opening(text, folder.settings["sentences"]) if query is None else text
    output = PointerModel(folder.path, folder.architecture).write(source, query)
    pictures.save(pictures.draw_attention(output), out)
    click.echo(terminal_safe(output.text))
