"""`snippetizer serve`."""

from typing import Any

import click
from click.core import ParameterSource

from snippetizer.cli.options import DEFAULT_INDEX, Decorator, SnippetSettings, snippet_options

from ..settings import Settings, load_settings

_DEFAULTS = Settings()


def _option(*names: str, help: str, **more: Any) -> Decorator:
    """The default is the settings', so that a flag left out does not hide the file's value."""
    default = getattr(_DEFAULTS, names[0].removeprefix("--").replace("-", "_"), None)
    return click.option(
        *names, help=f"{help} [default: {default}]" if default and not isinstance(default, tuple) else help, **more
    )


def chosen(settings: SnippetSettings) -> dict[str, Any]:
    """Those of the snippet options that the user gave, and that so win over the settings file."""
    source = click.get_current_context().get_parameter_source
    return {name: value for name, value in vars(settings).items() if source(name) is not ParameterSource.DEFAULT}


@click.command(context_settings={"auto_envvar_prefix": "SNIPPETIZER"})
@_option("--url", metavar="URL", help="The Elasticsearch or OpenSearch server.")
@_option("--ca-file", metavar="FILE", help="The certificate authority that signed the engine's certificate.")
@_option("--field", multiple=True, metavar="F", help="A field that may be snippeted. Repeatable. [default: text]")
@_option("--settings", "file", envvar="SNIPPETIZER_SETTINGS", metavar="FILE", help="A TOML file of settings.")
@snippet_options
@click.option("--escape/--no-escape", default=None, help="Escape &, < and > in highlights. [default: escape]")
@_option("--rewrite-tags", nargs=2, metavar="OPEN CLOSE", help="Put round a highlight that the model rewrote.")
@_option("--deadline", type=float, metavar="SECONDS", help="After this long, hits get the fallback.")
@_option("--host", metavar="ADDRESS", help="Where to listen.")
@_option("--port", type=int, metavar="N", help="The port to listen on.")
@_option("--workers", type=int, metavar="N", help="Processes, each with its own model.")
@_option("--threads", type=int, metavar="N", help="The model's threads in each worker.")
@_option("--cache-bytes", type=int, metavar="N", help="Each model's cache of drafts. 0 turns it off.")
@_option("--tls-cert", metavar="FILE", help="Serve HTTPS with this certificate.")
@_option("--tls-key", metavar="FILE", help="Its key.")
@_option("--db", metavar="FILE", help="In place of a proxy, serve the search page over this embedded index.")
@_option("--index", metavar="NAME", help=f"The index that the search page starts with. [default: {DEFAULT_INDEX}]")
@click.option("--headlines", is_flag=True, default=None, help="On the search page, generate the titles that hits lack.")
def serve(file: str | None, field: tuple[str, ...], settings: SnippetSettings, **given: Any) -> None:
    """Run a proxy that puts snippets into an engine's searches, with a search page at /_snippetizer/.

    Each flag is also a variable, such as SNIPPETIZER_MAX_CHARS, and a key of the settings file, such as max_chars.
    A flag wins over the variable, and the variable over the file.
    """
    from .server import run

    run(load_settings(file, fields=field or None, **given, **chosen(settings)))
