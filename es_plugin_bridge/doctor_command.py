"""`snippetizer doctor`."""

from contextlib import closing
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from snippetizer import SnippetizerError
from snippetizer.cli.options import SnippetSettings, connection_options, snippet_options
from snippetizer.cli.output import terminal_safe
from snippetizer.index import Connection

from .proxy.command import chosen
from .settings import load_settings

if TYPE_CHECKING:
    from .doctor import Findings

_MAX_DIFFERENCES_SHOWN = 20


@click.command()
@connection_options
@click.option("--index", metavar="NAME", help="An index, alias or pattern. [default: the largest index]")
@click.option("--field", metavar="F", help="The field to make snippets of. [default: the one with the most text]")
@click.option("--query", "queries", multiple=True, help="Words to search for. Repeatable. [default: from the index]")
@click.option(
    "--body",
    "bodies",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A JSON file with a search that your application sends. Repeatable.",
)
@click.option("--settings", "file", metavar="FILE", help="The TOML file of settings that you serve with.")
@snippet_options
def doctor(
    connection: Connection | None,
    index: str | None,
    field: str | None,
    queries: tuple[str, ...],
    bodies: tuple[Path, ...],
    file: str | None,
    settings: SnippetSettings,
) -> None:
    """Try snippets on your own cluster, without changing it.

    Runs searches with and without snippets, and reports any other difference between the replies, the time added and
    the share of snippets that the model wrote. Exits with 1 if there is a difference.
    """
    from . import doctor as checks
    from .connection import Engine
    from .exchange import Bridge

    if connection is None:
        raise click.UsageError("Name the engine with --url.")
    searches = {str(path): checks.read_body(path) for path in bodies}
    with closing(Engine(connection)) as engine:
        _row("Engine", checks.engine_name(engine))
        index = index or checks.largest_index(engine)
        if field is None and file is None:
            field = checks.longest_field(engine, index)
        # The checks must not enter an experiment's log.
        served = replace(load_settings(file, fields=[field] if field else None, **chosen(settings)), experiment=None)
        field = served.options_for(index).fields[0]
        _row("Index", f"{index}, field {field}")
        for query in queries or ([] if bodies else checks.sample_queries(engine, index, field)):
            searches |= {f"{query!r} ({kind})": body for kind, body in checks.usual_searches(query, field).items()}
        findings = checks.examine(engine, Bridge(served), index, searches)
    _report(findings)
    if findings.differences:
        raise click.exceptions.Exit(1)
    if findings.unsteady == len(searches):
        raise SnippetizerError("Nothing could be compared: the engine's own replies kept changing.")
    if not findings.snippets:
        raise SnippetizerError(f"No hit got a snippet. Try a --query that matches, or another --field than '{field}'.")


def _report(findings: "Findings") -> None:
    _row("Searches", f"{len(findings.direct)}, each with and without snippets")
    _row("Time", f"{median(findings.direct) * 1000:.0f} ms without snippets (median)")
    _row("", f"{median(findings.added) * 1000:+.0f} ms with them, {max(findings.added) * 1000:+.0f} ms at worst")
    if total := findings.snippets.total():
        written = sum(count for (method, _), count in findings.snippets.items() if method == "abstractive")
        _row("Snippets", f"{total}, {written / total:.0%} from the model")
        for (method, reason), count in findings.snippets.most_common():
            _row("", f"{count / total:4.0%} {method}{reason and f' ({reason})'}")
    if findings.resent:
        _row("Sent twice", f"{findings.resent}: the engine refused our edit, so their marks are not the engine's")
    if findings.unsteady:
        _row("Not compared", f"{findings.unsteady}: the engine's own reply changed between two tries")
    _row("Differences", str(len(findings.differences) or "none, apart from the snippets"))
    for difference in findings.differences[:_MAX_DIFFERENCES_SHOWN]:
        _row("", difference)


def _row(label: str, text: str) -> None:
    click.echo(f"{label:<14}{terminal_safe(text)}")
