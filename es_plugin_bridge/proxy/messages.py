"""HTTP requests and responses, whose bodies are held in memory only up to a limit."""

import zlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

from ..wire import encode

Headers = list[tuple[str, str]]
Body = bytes | AsyncIterator[bytes]

_PER_CONNECTION = frozenset(
    {"connection", "expect", "keep-alive", "proxy-authenticate", "proxy-authorization", "te", "trailer", "upgrade"}
    | {"transfer-encoding"}
)


@dataclass(frozen=True)
class Request:
    """`path` and `query` are as they were sent, not decoded. Header names are in lower case."""

    method: str
    path: str
    query: str
    headers: Headers
    body: Body


@dataclass(frozen=True)
class Response:
    """Header names are in lower case, and values are bytes read as Latin-1."""

    status: int
    headers: Headers
    body: Body


def error_response(status: int, kind: str, reason: str) -> Response:
    """An error of our own, in the shape that clients know from the engine."""
    cause = {"type": kind, "reason": reason}
    body = encode({"error": {"root_cause": [cause], **cause}, "status": status})
    return Response(status, [("content-type", "application/json"), ("content-length", str(len(body)))], body)


def header(headers: Headers, name: str) -> str:
    """The header's value, or an empty string."""
    return ", ".join(value for key, value in headers if key == name)


def without(headers: Headers, *names: str) -> Headers:
    return [pair for pair in headers if pair[0] not in names]


def end_to_end(headers: Headers) -> Headers:
    """The headers that a proxy passes on."""
    listed = (name.strip() for name in header(headers, "connection").lower().split(","))
    return without(headers, *_PER_CONNECTION, *listed)


async def read_up_to(body: Body, limit: int) -> Body:
    """All of `body` as bytes if it is within `limit`, else a stream that still gives all of it."""
    if isinstance(body, bytes):
        return body
    chunks, size = [], 0
    async for chunk in body:
        chunks.append(chunk)
        size += len(chunk)
        if size > limit:
            return _resumed(chunks, body)
    return b"".join(chunks)


async def _resumed(read: list[bytes], rest: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    while read:
        yield read.pop(0)
    async for chunk in rest:
        yield chunk


def decoded(body: Body, headers: Headers, limit: int) -> bytes | None:
    """The body, inflated if need be. None if it is not JSON by its type, is damaged, or runs past `limit`."""
    if not isinstance(body, bytes) or "json" not in header(headers, "content-type").lower():
        return None
    encoding = header(headers, "content-encoding").lower()
    if encoding in ("", "identity"):
        return body
    if encoding not in ("gzip", "deflate"):
        return None
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # either header
    try:
        inflated = inflater.decompress(body, limit)
    except zlib.error:
        return None
    return inflated if inflater.eof and not inflater.unused_data else None
