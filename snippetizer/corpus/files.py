"""From the paths that a user gives to open files: folders, archives, compression and standard input."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeVar

from .. import limits
from ..errors import SnippetizerError
from .record import BadInputError, Reading
from .source import CHUNK_BYTES, Source

T = TypeVar("T")
Paths = Sequence[str | os.PathLike[str]]

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
}
_COMPRESSED_SUFFIXES = {".gz": "", ".xz": "", ".bz2": "", ".tgz": ".tar"}
_DAMAGE = (EOFError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error)


def read_files(paths: Paths, reading: Reading, parse: Callable[[Source], Iterable[T]]) -> Iterator[T]:
    """Whatever `parse` makes of each file under `paths`, in order of name. The path `-` is standard input."""
    for path in map(Path, paths):
        if str(path) != "-" and not os.path.lexists(path):
            raise SnippetizerError(f"{path}: no such file or folder")
    for path in map(Path, paths):
        if str(path) == "-":
            with _guarded("standard input", reading):
                yield from _read_pipe("standard input", sys.stdin.buffer, reading, parse)
            continue
        absolute = Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps its own name
        folder = absolute if path.is_dir() else absolute.parent
        for file in _walk(path, reading, set()) if path.is_dir() else [path]:
            origin = absolute / file.relative_to(path)
            key = PurePosixPath(folder.name, *origin.relative_to(folder).parts)
            with _guarded(str(file), reading), io.BufferedReader(io.FileIO(file), CHUNK_BYTES) as opened:
                if not opened.seekable():
                    yield from _read_pipe(str(file), opened, reading, parse)
                    continue
                source = Source(str(file), key, str(origin), file == path, opened, reading)
                yield from _Unpacker(source.name, file.stat().st_size).read(source, parse, 0)


def _walk(folder: Path, reading: Reading, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    with _guarded(str(folder), reading):
        for path in sorted(folder.iterdir()):
            if _hidden(path.name):
                continue
            if path.is_dir():
                yield from _walk(path, reading, seen)
            elif path.is_file():
                yield path
            else:
                reading.report(f"Passed over {path}: not a regular file")


def _hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


@contextmanager
def _guarded(name: str, reading: Reading) -> Iterator[None]:
    """Make any failure to read a file a bad input that names it."""
    with reading.rejecting():
        try:
            yield
        except OSError as error:
            raise BadInputError(name, None, f"cannot be read: {error.strerror or error}") from None
        except _DAMAGE as error:
            raise BadInputError(name, None, f"damaged or cut short: {error}") from None


def _read_pipe(name: str, pipe: IO[bytes], reading: Reading, parse: Callable[[Source], Iterable[T]]) -> Iterator[T]:
    """A pipe's size is not known, so its limit grows with what has come through it."""
    unpacker = _Unpacker(name, 0)

    def count(size: int) -> None:
        unpacker.packed += size

    stream = io.BufferedReader(_Metered(pipe, count), CHUNK_BYTES)
    return unpacker.read(Source(name, PurePosixPath(name), "", True, stream, reading), parse, 0)


class _Metered(io.RawIOBase):
    """A stream that tells `count` how many bytes it gives."""

    def __init__(self, stream: Any, count: Callable[[int], None]) -> None:
        self._stream, self._count = stream, count

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._stream.readinto(buffer)
        self._count(size)
        return size


@dataclass
class _Unpacker:
    """Opens the layers of one file on disk, within one limit on all that comes out of it."""

    name: str
    packed: int
    unpacked: int = 0

    def read(self, source: Source, parse: Callable[[Source], Iterable[T]], depth: int) -> Iterator[T]:
        if depth > limits.MAX_ARCHIVE_DEPTH:
            raise source.error(None, f"packed more than {limits.MAX_ARCHIVE_DEPTH} layers deep")
        head = source.stream.peek()
        if source.suffix in _COMPRESSED_SUFFIXES:
            source = replace(source, key=source.key.with_suffix(_COMPRESSED_SUFFIXES[source.suffix]))
        decompress = next((opener for magic, opener in _DECOMPRESSORS.items() if re.match(magic, head)), None)
        if decompress:
            with decompress(source.stream) as stream:
                yield from self.read(replace(source, stream=self._metered(stream)), parse, depth + 1)
        elif source.suffix == ".tar" or head.startswith((b"ustar\0", b"ustar  \0"), 257):
            yield from self._members(source, _tar_members(source, self._expect), parse, depth)
        elif source.suffix == ".zip" or (not source.suffix and head.startswith(b"PK\3\4")):
            yield from self._members(source, _zip_members(source, self._expect), parse, depth)
        else:
            yield from parse(source)

    def _members(
        self,
        archive: Source,
        members: Iterable[tuple[str, IO[bytes]]],
        parse: Callable[[Source], Iterable[T]],
        depth: int,
    ) -> Iterator[T]:
        for name, stream in members:
            key = PurePosixPath(name)
            if key.name and not any(_hidden(part) for part in key.parts if part != ".."):
                member = replace(
                    archive, name=f"{archive.name}/{key}", key=key, named=False, stream=self._metered(stream)
                )
                with _guarded(member.name, member.reading):
                    yield from self.read(member, parse, depth + 1)

    def _metered(self, stream: IO[bytes]) -> io.BufferedReader:
        return io.BufferedReader(_Metered(stream, self._count), CHUNK_BYTES)

    def _count(self, size: int) -> None:
        self._expect(size)
        self.unpacked += size

    def _expect(self, size: int) -> None:
        limit = limits.UNPACK_ALLOWANCE_BYTES + limits.MAX_UNPACK_RATIO * self.packed
        if self.unpacked + size > limit:
            raise SnippetizerError(f"{self.name}: unpacks to more than its limit of {limit:,} bytes. Unpack it first.")


def _tar_members(source: Source, expect: Callable[[int], None]) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=source.stream, mode="r|") as archive:
        while member := archive.next():
            # The archive would keep every member's header, which for a million small files is most of the memory.
            archive.members.clear()  # type: ignore[attr-defined]
            if member.isfile() and (stream := archive.extractfile(member)):
                # A pipe's limit is not known yet.
                expect(member.size if source.origin else 0)
                yield member.name, stream
            elif not member.isdir():
                source.reading.report(f"Passed over {source.name}/{member.name}: not a regular file")
        # `tarfile` takes a damaged header for the end. A whole archive ends in blocks of zeros.
        rest: Any = archive.fileobj
        if rest.tell() < archive.offset + tarfile.BLOCKSIZE or any(
            piece.strip(b"\0") for piece in iter(lambda: rest.read(CHUNK_BYTES), b"")
        ):
            raise tarfile.ReadError("the archive does not end as it should")


def _zip_members(source: Source, expect: Callable[[int], None]) -> Iterator[tuple[str, IO[bytes]]]:
    try:
        with source.seekable() as stream, zipfile.ZipFile(stream) as archive:
            expect(sum(member.file_size for member in archive.infolist()))
            for member in sorted(archive.infolist(), key=lambda member: member.filename.split("/")):
                if not member.filename.endswith("/"):
                    with archive.open(member) as opened:
                        yield member.filename, opened
    except (RuntimeError, ValueError) as error:  # A password, an unknown method of packing, or a damaged name.
        raise source.error(None, f"cannot be unpacked: {error}") from None
