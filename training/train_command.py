"""`snippetizer train`."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from snippetizer.cli.output import note
from snippetizer.errors import MissingExtraError

from .presets import PRESETS, bundled_for, plan_for, settings_for, signature

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def _pairs(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"'{value}' is not NAME=VALUE.")
    return {name.replace("-", "_"): text for name, _, text in (value.partition("=") for value in values)}


@contextmanager
def needs_train_extra(feature: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(f"{feature} ({error.name} is missing)", "train") from error


@click.command()
@click.option("--preset", type=click.Choice(list(PRESETS)), required=True, help="The architecture and its recipe.")
@click.option("--data", type=FOLDER, required=True, help="A folder made by `snippetizer dataset`.")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="The model folder to write."
)
@click.option("--init", metavar="DIR|bundled", help="Start from this model's weights, sizes and vocabulary.")
@click.option("--set", "overrides", metavar="NAME=VALUE", multiple=True, callback=_pairs, help="Change a setting.")
@click.option("--max-steps", type=click.IntRange(1), help="Fit the schedule into this many steps.")
@click.option("--max-minutes", type=click.FloatRange(0, min_open=True), help="Fit the schedule into this much time.")
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", show_default=True)
@click.option("--workers", type=click.IntRange(0), help="Processes that make batches.  [default: 4 on a GPU, else 0]")
@click.option("--checkpoint-minutes", type=click.FloatRange(0), default=5, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def train(
    preset: str,
    data: Path,
    out: Path,
    init: str | None,
    overrides: dict[str, str],
    max_steps: int | None,
    max_minutes: float | None,
    device: str,
    workers: int | None,
    checkpoint_minutes: float,
    seed: int,
) -> None:
    """Train a model and leave its folder in --out. Run the same command again to resume."""
    with needs_train_extra("Training"):
        from . import devices, loop

        settings = settings_for(preset, overrides)
    with devices.join(device) as team:
        if workers is None:
            workers = min(4, os.cpu_count() or 1) if team.device.type == "cuda" else 0
        team.seed(seed)
        start = bundled_for(preset) if init == "bundled" else Path(init) if init else None
        if team.rank == 0:
            note(f"{'Resuming' if (out / loop.CHECKPOINT).exists() else 'Training'} on {team.device}. Reading {data}")
        with needs_train_extra("Training"):
            plan = plan_for(preset, settings, data, start)
        run = loop.Run(
            out=out,
            signature=signature(preset, settings, data, start),
            seed=seed,
            max_steps=max_steps,
            max_seconds=max_minutes and max_minutes * 60,
            workers=workers,
            checkpoint_seconds=checkpoint_minutes * 60,
        )
        with _progress() as report:
            loop.train(plan, run, team, report)
    if team.rank == 0:
        plan.export(out)
        note(f"Wrote the model to {out}")


@contextmanager
def _progress() -> Iterator[Callable[[dict[str, Any]], None]]:
    """A line for each validation and, in a terminal, a bar for each stage."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

    bars: dict[str, TaskID] = {}
    with Progress(console=Console(stderr=True), disable=not sys.stderr.isatty()) as progress:

        def report(row: dict[str, Any]) -> None:
            stage, losses = row["stage"], row["losses"]
            if stage not in bars:
                bars[stage] = progress.add_task(stage, total=1)
            if row["split"] == "train":
                progress.update(
                    bars[stage], completed=row["progress"], description=f"{stage}, loss {losses['loss']:.3f}"
                )
            else:
                place = f"{stage} {row['progress']:.0%}, step {row['step']}, epoch {row['epoch']:.1f}"
                values = ", ".join(f"{name} {loss:.3f}" for name, loss in losses.items())
                progress.console.out(f"{place}, {row['seconds']:.0f} s: validation {values}", highlight=False)

        yield report
