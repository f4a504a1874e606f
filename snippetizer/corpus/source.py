"""One file's bytes, as text."""

import io
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import PurePosixPath
from typing import IO, Any

import webencodings

from .. import limits
from ..errors import SnippetizerError
from .record import BadInputError, Reading, Record

CHUNK_BYTES = 1 << 16

# Decoding leaves a lone surrogate for each byte that it cannot read, so that the record which holds it can be named.
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Source:
    """A file, unpacked and open.

    Attributes:
        name: As messages name it.
        key: Its path from the folder or archive that was given, without `.gz` and the like.
        origin: The absolute path of the file on disk. A pipe has none.
        named: Whether the user named it, rather than the folder or archive that holds it.
    """

    name: str
    key: PurePosixPath
    origin: str
    named: bool
    stream: "io.BufferedReader[Any]"
    reading: Reading

    @property
    def suffix(self) -> str:
        return self.key.suffix.lower()

    def record(self, fields: dict[str, object], line: int | None = None) -> Record:
        return Record(fields, self.name, line, self.origin)

    def error(self, line: int | None, cause: str) -> BadInputError:
        return BadInputError(self.name, line, cause)

    def head(self) -> str:
        """The start of the text, without consuming it."""
        return webencodings.decode(self.stream.peek(), self._encoding())[0]  # type: ignore[no-any-return]

    def chunks(self) -> Iterator[str]:
        """The text in pieces, with every line ending as `\\n`. Pass what is used of it to `check`."""
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        try:
            pieces, _ = webencodings.iter_decode(iter(self.stream.read1, b""), self._encoding(), "surrogateescape")
            yield from map(newlines.decode, pieces)
        except UnicodeDecodeError:
            raise self._undecoded(None) from None
        yield newlines.decode("", final=True)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number and its line break. Pass what is used of them to `check`."""
        number, pending, size = 1, list[str](), 0
        for chunk in chain(self.chunks(), ["\n"]):
            # Blank lines pack to almost nothing, so there may be millions, and they are no use one by one.
            if chunk.isspace() and (blanks := chunk.count("\n") - 1) > 100:
                ended, rest = [chunk.partition("\n")[0]], chunk.rpartition("\n")[2]
            else:
                blanks, (*ended, rest) = 0, chunk.split("\n")
            for end in ended:
                if size <= limits.MAX_RECORD_CHARS:
                    yield number, "".join([*pending, end, "\n"])
                number, pending, size = number + 1 + blanks, [], 0
            if size <= limits.MAX_RECORD_CHARS:
                pending.append(rest)
                size += len(rest)
                with self.reading.rejecting():
                    self.check_size(size, number)

    def text(self) -> str:
        """The whole file, checked."""
        return self.check("".join(self._bounded(self.chunks())), 1)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The bytes, for a format that is read from its end. A pipe or a packed file is copied to disk first."""
        if self.stream.seekable():
            yield self.stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(self.stream, copy)
            yield copy

    def check(self, text: str, line: int) -> str:
        """Refuse text, starting at `line`, that did not decode."""
        if not text.isascii() and (byte := _UNDECODED.search(text)):
            raise self._undecoded(line + text.count("\n", 0, byte.start()))
        # UTF-16 without a byte order mark is valid UTF-8, with a NUL beside every letter.
        if text.count("\0") * 4 > len(text):
            raise self._undecoded(line)
        return text

    def check_size(self, size: int, line: int | None) -> None:
        if size > limits.MAX_RECORD_CHARS:
            raise self.error(line, f"the record is over the limit of {limits.MAX_RECORD_CHARS:,} characters")

    def _bounded(self, chunks: Iterable[str]) -> Iterator[str]:
        size = 0
        for chunk in chunks:
            size += len(chunk)
            self.check_size(size, None)
            yield chunk

    def _encoding(self) -> object:
        encoding = webencodings.lookup(self.reading.encoding)
        if encoding is None:
            raise SnippetizerError(f"Unknown --encoding '{self.reading.encoding}'. Try windows-1252 or shift_jis.")
        return encoding

    def _undecoded(self, line: int | None) -> BadInputError:
        advice = "Name its encoding with --encoding, such as windows-1252 or utf-16le."
        return self.error(line, f"this is not {self.reading.encoding} text. {advice}")
