"""One call to `_search` or `_msearch`, as the wrapper and the proxy both see it."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from .wire import Json

_SIGNATURE_HEADERS = {"signature", "content-digest", "content-md5", "digest"}
_IDENTIFYING = re.compile("auth|cookie|key|token|user|role|tenant|impersonate")
_OTHER_FORMATS = re.compile("yaml|cbor|smile", re.IGNORECASE)


@dataclass(frozen=True)
class Call:
    """`headers` have lower-case names. `body` is not compressed. `multi` is true of `_msearch`."""

    index: str
    params: Mapping[str, str]
    headers: Mapping[str, str]
    body: bytes
    multi: bool = False

    @property
    def signed(self) -> bool:
        """Whether a change to the request would break its signature."""
        return (
            self.headers.get("authorization", "").startswith("AWS4-")
            or "X-Amz-Signature" in self.params
            or not _SIGNATURE_HEADERS.isdisjoint(self.headers)
        )

    @property
    def editable(self) -> bool:
        """Whether an edit could be taken out of the reply again. A scroll would carry it into its later pages."""
        reply_format = self.params.get("format") or self.headers.get("accept", "")
        return not (self.signed or "scroll" in self.params or _OTHER_FORMATS.search(reply_format))

    @property
    def caller(self) -> str:
        """All that may tell the engine who is asking. Drafts are cached apart for each value of this."""
        return repr(sorted(header for header in self.headers.items() if _IDENTIFYING.search(header[0])))


@dataclass(frozen=True)
class Reply:
    """`data` is None if the body could not be read. `native` is the reply as its transport gave it."""

    status: int
    data: Json | None
    native: Any = None


Send = Callable[[bytes], Awaitable[Reply]]


def route(raw_path: str) -> tuple[str, bool] | None:
    """The index that a path searches and whether by `_msearch`, or None if it is no search.

    The path is split before it is decoded, since date math puts `%2F` in an index's name.
    """
    *before, last = raw_path.strip("/").split("/")
    if last not in ("_search", "_msearch") or len(before) > 2:
        return None
    if any(part.startswith("_") and part != "_all" for part in before):  # such as a document whose id is _search
        return None
    return unquote(before[0]) if before else "", last == "_msearch"
