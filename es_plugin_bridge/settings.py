"""What the operator decides. The same settings serve the wrapper and the proxy."""

import tomllib
from collections.abc import Mapping
from fnmatch import fnmatchcase
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from snippetizer import SnippetizerError
from snippetizer.document import Format
from snippetizer.snippet import Method

Positive = Annotated[int, Meta(gt=0)]
_Table = TypeVar("_Table", bound=msgspec.Struct)


def checked(given: Any, kind: type[_Table], where: str) -> _Table:
    """`given` as a `kind`, or an error that starts with `where`. A path does for text."""
    if isinstance(given, Mapping):
        given = {name: fspath(value) if isinstance(value, PathLike) else value for name, value in given.items()}
    try:
        return msgspec.convert(given, kind)
    except msgspec.ValidationError as error:
        raise SnippetizerError(f"{where}: {error}") from None


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How snippets are made. Each index pattern may have its own."""

    fields: Annotated[tuple[str, ...], Meta(min_length=1)] = ("text",)
    title_field: str = "title"
    format: Format = "auto"
    method: Method = "auto"
    model: str | None = None
    strictness: Annotated[float, Meta(ge=0, le=1)] | None = None
    max_chars: Positive = 160
    max_chars_cap: Positive = 1000
    escape: bool = True
    rewrite_tags: tuple[str, str] = ("", "")
    deadline: Annotated[float, Meta(ge=0, le=3600)] = 0.5

    def but(self, changes: dict[str, Any], where: str) -> "Options":
        """These options with `changes`, which are checked."""
        own = {name: getattr(self, name) for name in Options.__struct_fields__}
        return checked(own | changes, Options, where)


class Settings(Options, frozen=True):
    """The options for indexes that no pattern names, and what holds for a whole process."""

    indexes: dict[str, dict[str, Any]] = {}
    experiment: dict[str, Any] | None = None

    device: Literal["cpu", "cuda"] = "cpu"
    threads: Positive = 1
    queue: Positive = 8
    cache_bytes: Annotated[int, Meta(ge=0)] = 16_000_000
    max_hits: Positive = 500
    max_request_bytes: Positive = 2 * 2**20
    max_reply_bytes: Positive = 16 * 2**20

    url: str | None = None
    ca_file: str | None = None
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(gt=0, lt=2**16)] = 9201
    workers: Positive = 1
    tls_cert: str | None = None
    tls_key: str | None = None

    db: str | None = None
    index: str | None = None
    headlines: bool = False

    def options_for(self, index: str) -> Options:
        """The options of the first pattern that covers every index in `index`, such as `news-1,news-2`."""
        names = [name for name in index.split(",") if name and not name.startswith("-")]
        for pattern, changes in self.indexes.items():
            if names and all(fnmatchcase(name, pattern) for name in names):
                return self.but(changes, f'indexes."{pattern}"')
        return self

    def all_options(self) -> list[Options]:
        """The general options, then each pattern's."""
        return [self, *(self.but(changes, f'indexes."{pattern}"') for pattern, changes in self.indexes.items())]


def load_settings(file: str | PathLike[str] | None = None, **given: Any) -> Settings:
    """The settings in a TOML file, with those in `given` put over them. A value of None is not given."""
    table = {}
    if file is not None:
        try:
            table = tomllib.loads(Path(file).read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise SnippetizerError(f"{file}: {getattr(error, 'strerror', error)}") from None
        _settings(table, fspath(file))
    return _settings(table | {name: value for name, value in given.items() if value is not None}, "Settings")


def _settings(table: dict[str, Any], where: str) -> Settings:
    settings = checked(table, Settings, where)
    try:
        settings.all_options()
    except SnippetizerError as error:
        raise SnippetizerError(f"{where}: {error}") from None
    return settings
