"""The `snippetizer` command."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from ..errors import SnippetizerError
from .output import terminal_safe

# Named here, not in entry points, because reading those would take a good part of a search's time.
_OWN_COMMANDS = {
    "drop": ".index",
    "headline": ".headline",
    "index": ".index",
    "indexes": ".index",
    "search": ".search",
    "snippet": ".snippet",
}
_PLUGIN_GROUP = "snippetizer.commands"


class _Commands(click.Group):
    """Imports a command only when it is run, and ends every expected failure without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        from importlib.metadata import entry_points

        return sorted({*_OWN_COMMANDS, *entry_points(group=_PLUGIN_GROUP).names})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _OWN_COMMANDS:
            command: click.Command = getattr(import_module(_OWN_COMMANDS[cmd_name], __name__), cmd_name)
            return command
        from importlib.metadata import entry_points

        return next((plugin.load() for plugin in entry_points(group=_PLUGIN_GROUP, name=cmd_name)), None)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except SnippetizerError as error:
            raise click.ClickException(terminal_safe(str(error))) from None
        except KeyboardInterrupt:
            ctx.exit(130)
        except OSError as error:
            _discard_unwritten_output()
            if isinstance(error, BrokenPipeError):
                ctx.exit(141)
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(terminal_safe(f"{where}{error.strerror or error}")) from None
        return result


def _discard_unwritten_output() -> None:
    """Keep Python from failing again, aloud, when it flushes standard output on its way out."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group("snippetizer", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="snippetizer", message="%(prog)s %(version)s")
def main() -> None:
    """One short, whole, true sentence for each search hit, written for the query."""
    # Python's last search for garbage would take a tenth of a short command's time.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Files and pipes get UTF-8 whatever the locale. A terminal keeps its own encoding.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
