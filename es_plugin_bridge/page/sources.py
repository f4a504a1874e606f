"""Where the page's hits come from. Either way a search takes the bridge's whole path, like any other caller's."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from snippetizer import SnippetizerError
from snippetizer.index.embedded import EmbeddedIndex

from ..call import Call, Reply
from ..cluster import highlighter_failed, search_body
from ..connection import path_of, refusal
from ..exchange import Bridge
from ..proxy.messages import Headers, Request, read_up_to
from ..proxy.relay import Relay
from ..settings import Options
from ..wire import Json, encode, parse_reply

PAGE_SIZE = 10
_MAX_REPLY_BYTES = 64 * 2**20
_JSON = [("content-type", "application/json"), ("accept", "application/json")]


class PageError(SnippetizerError):
    """What the page shows in place of hits."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Asked:
    """One search from the page. `headers` are the browser's own, and hold the only credentials that are used."""

    query: str
    index: str
    options: Options
    headers: Headers

    @property
    def field(self) -> str:
        return self.options.fields[0]

    def body(self) -> Json:
        """Asks for the engine's fragment and for our snippet, at the same length."""
        body = search_body(self.query, self.field, self.options.title_field, PAGE_SIZE, self.options.max_chars)
        return body | {"ext": {"snippetizer": {"field": self.field, "query": self.query}}}


Source = Callable[[Asked], Awaitable[Json]]


def from_engine(relay: Relay) -> Source:
    """Searches through the proxy."""

    async def send(asked: Asked, body: Json) -> tuple[int, bytes]:
        headers = [pair for pair in asked.headers if not pair[0].startswith(("content-", "accept", "origin"))]
        request = Request("POST", f"{path_of(asked.index)}/_search", "", headers + _JSON, encode(body))
        async with AsyncExitStack() as stack:
            response = await relay.respond(request, stack)
            data = await read_up_to(response.body, _MAX_REPLY_BYTES)
        if not isinstance(data, bytes):
            raise PageError(502, "These hits are too large to show.")
        return response.status, data

    async def search(asked: Asked) -> Json:
        body = asked.body()
        status, data = await send(asked, body)
        if highlighter_failed(data):
            del body["highlight"]
            status, data = await send(asked, body)
        if status != 200 or (reply := parse_reply(data)) is None:
            raise PageError(status if status >= 400 else 502, refusal(data))
        return reply

    return search


def from_db(path: Path, bridge: Bridge) -> Source:
    """Searches the embedded index, whose hits are given to the bridge in the shape of an engine's."""
    store = EmbeddedIndex(path)
    store.counts()  # a missing or damaged file shows now, and not at the first search

    def hits(asked: Asked) -> list[Json]:
        found = store.search(
            asked.index, asked.query, field=asked.field, size=PAGE_SIZE, fragment_chars=asked.options.max_chars
        )
        return [
            {
                "_id": hit.id,
                "_source": {asked.options.title_field: hit.document.title, asked.field: hit.document.values},
                "highlight": {asked.field: [hit.fragment]},
            }
            for hit in found
        ]

    async def search(asked: Asked) -> Json:
        async def send(_: bytes) -> Reply:
            return Reply(200, {"hits": {"hits": await asyncio.to_thread(hits, asked)}})

        exchange = bridge.begin(Call(asked.index, {}, dict(asked.headers), encode(asked.body())))
        return (await (exchange.run(send) if exchange else send(b""))).data or {}

    return search
