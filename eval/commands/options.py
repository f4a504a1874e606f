"""Options that the evaluation's commands share."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from snippetizer.cli import options
from snippetizer.cli.options import Command, SnippetSettings
from snippetizer.errors import SnippetizerError
from snippetizer.index import SearchIndex

if TYPE_CHECKING:
    from snippetizer.corpus import Reading

    from ..arms import Run
    from ..cases import Case
    from ..entailment import Judge

INPUT_FILE = click.Path(allow_dash=True)


def _writable(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """Refuse now what would fail only after all the work."""
    if path is not None:
        if not path.parent.is_dir():
            raise click.BadParameter(f"there is no folder {path.parent}")
        from .. import pages, plots  # noqa: F401  (a missing extra shows on import)

        pages.templates()
    return path


pairs_option = click.option(
    "--pairs", type=INPUT_FILE, metavar="FILE", help="Rows of query and text, with references or answers if known."
)
queries_option = click.option("--queries", type=INPUT_FILE, metavar="FILE", help="Queries to search for, one a line.")
json_option = click.option("--json", "as_json", is_flag=True, help="Write the figures as JSON.")
report_option = click.option(
    "--report",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=_writable,
    help="Also write one HTML file, with plots.",
)
entailment_option = click.option(
    "--entailment", is_flag=True, help="Ask an entailment model about each model snippet. Downloads 290 MB."
)


def judge(entailment: bool) -> "Judge | None":
    if not entailment:
        return None
    from ..entailment import Judge

    return Judge()


@dataclass(frozen=True)
class Contest:
    """Two arms, and the cases that they can be run on."""

    cases: "list[Case]"
    max_chars: int
    run: "Callable[[Sequence[Case]], tuple[Run, Run]]"


def contest_options(command: Command) -> Command:
    """Options for two arms and their cases. The command gets a `Contest`."""

    @click.option("-a", required=True, metavar="ARM", help="The arm to beat.")
    @click.option("-b", required=True, metavar="ARM", help="The challenger.")
    @pairs_option
    @queries_option
    @options.index_option
    @options.field_option
    @options.size_option
    @options.store_options
    @options.snippet_options
    @options.reader_options
    @functools.wraps(command)
    def run_command(
        *,
        a: str,
        b: str,
        pairs: str | None,
        queries: str | None,
        index_name: str,
        field: str,
        size: int,
        store: SearchIndex,
        settings: SnippetSettings,
        reading: "Reading",
        **others: Any,
    ) -> None:
        from snippetizer.corpus import read_pairs, read_queries
        from snippetizer.index.embedded import EmbeddedIndex

        from ..arms import Arms, run
        from ..cases import Case, Search

        if pairs and not queries:
            search = None
            cases = list(map(Case.of, read_pairs(pairs, reading)))
        elif queries and not pairs:
            search = Search(store, index_name, field, size)
            cases = list(search.cases(dict.fromkeys(query.text for query in read_queries(queries, reading))))
            if not cases:
                raise SnippetizerError(f"No query of {queries} has a hit in the index '{index_name}'.")
        else:
            raise click.UsageError("Give either --pairs, or --queries and an index.")
        with Arms(settings, reading, search, None if isinstance(store, EmbeddedIndex) else store) as arms:
            first, second = arms.named(a), arms.named(b)
            contest = Contest(cases, settings.max_chars, lambda chosen: (run(first, chosen), run(second, chosen)))
            command(contest=contest, **others)

    return run_command
