"""A row of a corpus, how to read one, and what happens to a bad one."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..errors import SnippetizerError

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class BadInputError(SnippetizerError):
    """A record, or a whole file, that cannot be read."""

    def __init__(self, file: str, line: int | None, cause: str) -> None:
        super().__init__(f"{file}: {cause}" if line is None else f"{file}, line {line}: {cause}")


@dataclass
class Reading:
    """The options of one pass over a corpus, and the count of what it left out.

    Attributes:
        encoding: Of files that have no byte order mark.
        format: The suffix to read every file by, in place of its own.
        skip_bad: Whether a bad record is reported and counted, rather than raised.
        report: Told of everything that is left out.
    """

    encoding: str = "utf-8"
    format: str | None = None
    skip_bad: bool = False
    report: Callable[[str], None] = lambda message: None
    skipped: int = 0

    def reject(self, error: BadInputError) -> None:
        """Stop at a bad record, or count it."""
        if not self.skip_bad:
            raise error
        self.skipped += 1
        self.report(f"Skipped {error}")

    @contextmanager
    def rejecting(self) -> Iterator[None]:
        """Pass a `BadInputError` raised in the block to `reject`."""
        try:
            yield
        except BadInputError as error:
            self.reject(error)


@dataclass(frozen=True, slots=True)
class Record:
    """One row of a table, one JSON object, or one file of prose.

    Attributes:
        file: Its file, as messages name it.
        line: Where it starts (in Parquet, its row), or None if it is the whole file.
        origin: The absolute path of the file or archive that holds it.
    """

    fields: dict[str, Any]
    file: str
    line: int | None = None
    origin: str = ""

    def error(self, cause: str) -> BadInputError:
        return BadInputError(self.file, self.line, cause)

    def find(self, names: Sequence[str]) -> list[str]:
        """Those of `names` that the record has."""
        return [name for name in names if _lookup(self.fields, name)]

    def get(self, *names: str) -> Any:
        """The first of these fields that is not empty, else None. Letter case is ignored, and `a.b` is `b` in `a`."""
        values = (value for name in names for value in _lookup(self.fields, name))
        return next((value for value in values if value not in (None, "", [])), None)

    def texts(self, *names: str) -> list[str]:
        """The same field as a list of strings, whether it holds one or several."""
        found = self.get(*names)
        values = [value for value in (found if isinstance(found, list) else [found]) if value is not None]
        if any(isinstance(value, dict | list | bytes) for value in values):
            raise self.error(f"the field '{self.find(names)[0]}' is not text")
        return [_as_text(value) for value in values]

    def text(self, *names: str) -> str:
        """The same field as one string, empty if there is none. Several values become paragraphs."""
        return "\n\n".join(self.texts(*names))

    def require(self, name: str) -> str:
        """A field that must be there, as one string."""
        if not self.find([name]):
            raise self.error(f"no field '{name}'. {self.describe_fields()}")
        return self.text(name)

    def describe_fields(self) -> str:
        return f"The fields are: {', '.join(self.fields)[:500] or 'none'}."


@lru_cache(maxsize=1024)
def field_key(name: str) -> str:
    """What two spellings of a field's name have in common."""
    return "_".join(name.casefold().replace("-", " ").split())


def _lookup(fields: dict[str, Any], name: str) -> list[Any]:
    if name in fields:
        return [fields[name]]
    wanted = field_key(name)
    found = [value for key, value in fields.items() if field_key(key) == wanted]
    if found or "." not in name:
        return found
    outer, inner = name.split(".", 1)
    return [value for nested in _lookup(fields, outer) if isinstance(nested, dict) for value in _lookup(nested, inner)]


def _as_text(value: object) -> str:
    # A data frame with a gap in it saves the id 7 as 7.0.
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    # JSON can spell half of an emoji, as in a post cut to length, and no encoding can write one.
    text = str(value)
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)
