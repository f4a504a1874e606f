"""Answers one request: a search goes through the bridge, and all else straight to the engine."""

import gzip
import re
from contextlib import AsyncExitStack
from dataclasses import replace
from urllib.parse import parse_qsl, urlencode

import msgspec

from snippetizer import SnippetizerError

from ..call import Call, Reply, route
from ..exchange import Bridge, Exchange
from ..metrics import failed
from ..wire import encode, parse_reply
from .engine import Engine, EngineError
from .messages import Request, Response, decoded, end_to_end, error_response, header, read_up_to, without

_ACCEPTS_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))")


class Relay:
    """Responses may be streams, which last until the `stack` that was passed in closes."""

    def __init__(self, engine: Engine, bridge: Bridge) -> None:
        self._engine, self._bridge, self._settings = engine, bridge, bridge.settings

    async def respond(self, request: Request, stack: AsyncExitStack) -> Response:
        """The engine's response, with snippets if they were asked for, or a 502."""
        call = Call("", dict(parse_qsl(request.query, keep_blank_values=True)), dict(request.headers), b"")
        headers = end_to_end(request.headers)
        request = replace(request, headers=headers if call.signed else without(headers, "host"))
        try:
            if request.method in ("GET", "POST") and (searched := route(request.path)):
                return await self._search(request, replace(call, index=searched[0], multi=searched[1]), stack)
            return await self._engine.send(request, stack)
        except EngineError as error:
            failed("engine", f"no answer ({type(error).__name__}: {getattr(error, 'os_error', 'connection lost')})")
            return error_response(502, "snippetizer_bad_gateway", "The proxy got no answer from the search engine.")

    async def _search(self, request: Request, call: Call, stack: AsyncExitStack) -> Response:
        limit = self._settings.max_request_bytes
        request = replace(request, body=await read_up_to(request.body, limit))
        readable = request if call.signed else _source_as_body(request, call)
        body = decoded(readable.body, readable.headers, limit)
        try:
            exchange = self._bridge.begin(replace(call, body=body)) if body else None
        except SnippetizerError as error:
            return error_response(400, "illegal_argument_exception", str(error))
        if exchange is None:
            return await self._engine.send(request, stack)
        reply = await self._exchange(exchange, readable, call.signed, stack)
        return _finished(reply, pretty=call.params.get("pretty") in ("", "true"), request=request)

    async def _exchange(self, exchange: Exchange, request: Request, signed: bool, stack: AsyncExitStack) -> Reply:
        limit = self._settings.max_reply_bytes
        # The engine is spared compressing a reply that we would only inflate.
        headers = without(request.headers, "content-length", "content-encoding", "accept-encoding")

        async def send(body: bytes) -> Reply:
            outgoing = request if signed else replace(request, headers=headers, body=body)
            response = await self._engine.send(outgoing, stack)
            if int(header(response.headers, "content-length") or 0) <= limit:
                response = replace(response, body=await read_up_to(response.body, limit))
            raw = decoded(response.body, response.headers, limit)
            return Reply(response.status, parse_reply(raw) if raw else None, response)

        return await exchange.run(send)


def _source_as_body(request: Request, call: Call) -> Request:
    """A search may carry its body in the URL. Once edited it might be too long for that."""
    params = dict(call.params)
    if request.body or not {"source", "source_content_type"} <= params.keys():
        return request
    body, kind = params.pop("source"), params.pop("source_content_type")
    if not kind.isprintable():
        return request
    headers = [*without(request.headers, "content-type", "content-encoding"), ("content-type", kind)]
    return replace(request, query=urlencode(params), headers=headers, body=body.encode())


def _finished(reply: Reply, *, pretty: bool, request: Request) -> Response:
    response: Response = reply.native
    if reply.status != 200 or reply.data is None:
        return response
    body = msgspec.json.format(encode(reply.data)) + b"\n" if pretty else encode(reply.data)
    headers = without(response.headers, "content-length", "content-encoding")
    if _ACCEPTS_GZIP.search(header(request.headers, "accept-encoding")):
        body = gzip.compress(body, compresslevel=1)
        headers.append(("content-encoding", "gzip"))
    return Response(200, [*headers, ("content-length", str(len(body)))], body)
