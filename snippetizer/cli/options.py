"""Options that several commands share. Each decorator hands its command one object, in place of the raw values."""

import functools
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import SnippetizerError
from ..index import Connection, SearchIndex
from ..limits import query_fault
from ..snippet import METHODS, Method
from .output import note

if TYPE_CHECKING:
    from ..corpus import Reading
    from ..flow import Snippetizer

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

DEFAULT_DB = Path("snippetizer.db")
DEFAULT_INDEX = "documents"
INPUT_FORMATS = ("jsonl", "json", "csv", "tsv", "parquet", "txt", "md", "html", "story")


@dataclass(frozen=True)
class SnippetSettings:
    """How to make snippets."""

    model: Path | None
    method: Method
    max_chars: int
    strictness: float | None
    device: str

    def build(self, **overrides: Any) -> "Snippetizer":
        """A `Snippetizer` with these settings. A model that the user named is loaded now, so that a fault shows."""
        from ..flow import Snippetizer

        chosen = {name: value for name, value in {**asdict(self), **overrides}.items() if value is not None}
        snippetizer = Snippetizer(**chosen)
        if "model" in chosen or chosen["device"] != "cpu":
            snippetizer.load()
        return snippetizer


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def checked_query(query: str) -> str:
    if fault := query_fault(query):
        raise SnippetizerError(f"{fault[0].upper()}{fault[1:]}.")
    return query


def _bundle(argument: str, make: Callable[..., Any], **options: Decorator) -> Decorator:
    """Add `options` to a command, and pass it what the context manager `make` gives for their values."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(*args: Any, **values: Any) -> Any:
            with make(**{name: values.pop(name) for name in options}) as made:
                return command(*args, **values, **{argument: made})

        decorated: Command = run
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate


@contextmanager
def _reading(encoding: str, input_format: str | None, skip_bad: bool) -> Iterator["Reading"]:
    from ..corpus import Reading

    reading = Reading(encoding, input_format, skip_bad, report=note)
    yield reading
    if reading.skipped:
        note(f"Skipped {reading.skipped:,} bad record{'s' * (reading.skipped != 1)}.")


@contextmanager
def _settings(**values: Any) -> Iterator[SnippetSettings]:
    yield SnippetSettings(**values)


@contextmanager
def _connection(
    url: str | None, api_key: str | None, user: str | None, ca_file: Path | None
) -> Iterator[Connection | None]:
    if url is None:
        yield None
        return
    if api_key and user:
        raise click.UsageError("Give --api-key or --user, not both.")
    basic_auth = None
    if user:
        name, colon, password = user.partition(":")
        basic_auth = name, password if colon else click.prompt(f"Password for {name}", hide_input=True, err=True)
    yield Connection(url, api_key, basic_auth, ca_file)


def open_index(db: Path | None, connection: Connection | None) -> SearchIndex:
    """The engine, if there is a connection to one, else the embedded index."""
    if connection is None:
        from ..index.embedded import EmbeddedIndex

        return EmbeddedIndex(db or DEFAULT_DB)
    if db is not None:
        raise click.UsageError("Give --db or --url, not both.")
    from importlib.metadata import entry_points

    engine: SearchIndex = entry_points(group="snippetizer.engines")["engine"].load()(connection)
    return engine


@contextmanager
def _store(db: Path | None, **engine: Any) -> Iterator[SearchIndex]:
    with _connection(**engine) as connection, closing(open_index(db, connection)) as store:
        yield store


reader_options = _bundle(
    "reading",
    _reading,
    encoding=click.option("--encoding", default="utf-8", show_default=True, help="Of files with no byte order mark."),
    input_format=click.option(
        "--input-format", type=click.Choice(INPUT_FORMATS), help="Read every file as this, whatever its name."
    ),
    skip_bad=click.option("--skip-bad", is_flag=True, help="Name and count bad records, and go on."),
)

snippet_options = _bundle(
    "settings",
    _settings,
    method=click.option(
        "--method", type=click.Choice(METHODS), default="auto", show_default=True, help="What writes the snippets."
    ),
    max_chars=click.option(
        "--max-chars", type=click.IntRange(min=1), default=160, show_default=True, help="The longest snippet."
    ),
    model=click.option(
        "--model", type=click.Path(path_type=Path), metavar="DIR", help="A model folder, in place of the bundled one."
    ),
    strictness=click.option(
        "--strictness",
        type=click.FloatRange(0, 1),
        help="How sure the check must be of a draft. [default: the model's]",
    ),
    device=click.option(
        "--device", type=click.Choice(["cpu", "cuda"]), default="cpu", show_default=True, help="Where the model runs."
    ),
)

_ENGINE_OPTIONS: dict[str, Decorator] = {
    "url": click.option("--url", metavar="URL", help="An Elasticsearch or OpenSearch server."),
    "api_key": click.option("--api-key", envvar="SNIPPETIZER_API_KEY", show_envvar=True, help="The engine's API key."),
    "user": click.option(
        "--user", envvar="SNIPPETIZER_USER", show_envvar=True, metavar="NAME[:PASSWORD]", help="For basic auth."
    ),
    "ca_file": click.option(
        "--ca-file",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="The certificate authority that signed the engine's certificate.",
    ),
}

connection_options = _bundle("connection", _connection, **_ENGINE_OPTIONS)

store_options = _bundle(
    "store",
    _store,
    db=click.option(
        "--db", type=click.Path(dir_okay=False, path_type=Path), help=f"The embedded index. [default: {DEFAULT_DB}]"
    ),
    **_ENGINE_OPTIONS,
)

index_option = click.option(
    "--index", "index_name", default=DEFAULT_INDEX, show_default=True, metavar="NAME", help="The index's name."
)
field_option = click.option("--field", default="text", show_default=True, metavar="F", help="The field to search.")
size_option = click.option(
    "--size",
    type=click.IntRange(1, 10_000),
    default=10,
    show_default=True,
    metavar="N",
    help="The most hits to return.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Write JSON Lines.")
text_field_option = click.option("--text-field", metavar="F", help="The field that holds the text.")
id_field_option = click.option("--id-field", metavar="F", help="The field that holds the id.")
paths_argument = click.argument("paths", nargs=-1, required=True, type=click.Path(allow_dash=True), metavar="PATH...")
