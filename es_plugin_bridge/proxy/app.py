"""The ASGI application: our own routes under /_snippetizer/, and the relay for every other path."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette import responses
from starlette.applications import Starlette
from starlette.routing import Mount, Route
from starlette.types import Lifespan, Receive, Scope, Send

from snippetizer import SnippetizerError

from ..call import route
from ..edit import OPENSEARCH_CAP
from ..exchange import Bridge
from ..metrics import REQUESTS, failed
from ..page.routes import Page
from ..page.sources import from_db, from_engine
from ..settings import Settings
from .engine import Engine, EngineError
from .messages import Request, Response, header
from .relay import Relay

PREFIX = "/_snippetizer"
# prometheus_client keeps its counts in this folder if it is set at import, so that any worker can report all of them.
METRICS_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"


class Proxy:
    """Building it checks the settings and loads the models. With `settings.db` it serves the search page alone."""

    def __init__(self, settings: Settings) -> None:
        if settings.url and settings.db:
            raise SnippetizerError("Give --db or --url, not both.")
        self._page_only = bool(settings.db)
        if settings.db:
            self._bridge = Bridge(settings)
            self._own = _own_routes(Page(self._bridge, from_db(Path(settings.db), self._bridge)))
            self._own.add_route("/", lambda _: responses.RedirectResponse(f".{PREFIX}/"))
        elif settings.url:
            self._engine = Engine(settings.url, settings.ca_file)
            self._bridge = Bridge(settings)
            self._relay = Relay(self._engine, self._bridge)
            self._own = _own_routes(Page(self._bridge, from_engine(self._relay)), self._lifespan)
        else:
            raise SnippetizerError("Name the engine with --url, such as --url http://localhost:9200, or give --db FILE")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._page_only or scope["type"] != "http" or f"{scope['path']}/".startswith(f"{PREFIX}/"):
            await self._own(scope, receive, send)
            return
        caller = _Caller(scope, receive)
        serving = asyncio.create_task(self._serve(caller.request, send))
        hanging_up = asyncio.create_task(caller.gone())
        try:
            await asyncio.wait((serving, hanging_up), return_when=asyncio.FIRST_COMPLETED)
        finally:
            hanging_up.cancel()
            serving.cancel()  # closes the connection to the engine, which then stops the search
        if serving.done() and not serving.cancelled():
            serving.result()

    @asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncIterator[None]:
        async with self._engine:
            if await self._engine.is_opensearch():
                self._bridge.cap = OPENSEARCH_CAP
            yield

    async def _serve(self, request: Request, send: Send) -> None:
        async with AsyncExitStack() as stack:
            response = await self._relay.respond(request, stack)
            REQUESTS.labels("search" if route(request.path) else "other", response.status).inc()
            try:
                await _write(response, send)
            except EngineError:  # the server drops the caller's connection, so the part cannot pass for the whole
                failed("engine", "its reply broke off")


class _Caller:
    """The request as it arrives, and word of when the caller hangs up."""

    def __init__(self, scope: Scope, receive: Receive) -> None:
        self._receive = receive
        self._read = asyncio.Event()
        headers = [(name.decode(), value.decode(errors="replace")) for name, value in scope["headers"]]
        has_body = header(headers, "content-length") not in ("", "0") or header(headers, "transfer-encoding")
        if not has_body:
            self._read.set()
        path, query = (scope[key].decode(errors="replace") for key in ("raw_path", "query_string"))
        self.request = Request(scope["method"], path, query, headers, self._chunks() if has_body else b"")

    async def _chunks(self) -> AsyncIterator[bytes]:
        while not self._read.is_set():
            message = await self._receive()
            if not message.get("more_body"):
                self._read.set()
            if message["type"] == "http.disconnect":
                raise asyncio.CancelledError  # half a body must not reach the engine as a whole one
            yield message["body"]

    async def gone(self) -> None:
        await self._read.wait()
        while (await self._receive())["type"] != "http.disconnect":
            pass


async def _write(response: Response, send: Send) -> None:
    headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in response.headers]
    await send({"type": "http.response.start", "status": response.status, "headers": headers})
    if isinstance(response.body, bytes):
        await send({"type": "http.response.body", "body": response.body})
        return
    async for chunk in response.body:
        await send({"type": "http.response.body", "body": chunk, "more_body": True})
    await send({"type": "http.response.body"})


def _own_routes(page: Page, lifespan: Lifespan[Starlette] | None = None) -> Starlette:
    routes = [Route("/health", _health), Route("/metrics", _metrics), *page.routes()]
    return Starlette(routes=[Mount(PREFIX, routes=routes)], lifespan=lifespan)


async def _health(_: object) -> responses.Response:
    """Says nothing of the engine: if it is down, callers are better served by a 502 than by no proxy."""
    return responses.JSONResponse({"status": "ok"})


def _metrics(_: object) -> responses.Response:
    registry = REGISTRY
    if METRICS_VARIABLE in os.environ:
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return responses.Response(generate_latest(registry), headers={"content-type": CONTENT_TYPE_LATEST})
