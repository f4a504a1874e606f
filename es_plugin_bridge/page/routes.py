"""The routes of the page, and the one for clicks. Paths are relative to /_snippetizer."""

import asyncio
import html
import time
from pathlib import Path
from string import Template

from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from snippetizer import Headliner, SnippetizerError
from snippetizer.cli.options import DEFAULT_INDEX
from snippetizer.limits import query_fault

from ..exchange import Bridge
from ..hits import hits_of, values_of
from ..proxy.messages import read_up_to
from ..wire import Json, as_object, as_text, parse_request
from .sources import Asked, PageError, Source
from .view import show_hit

MAX_BODY_BYTES = 64 * 2**10

_FOLDER = Path(__file__).parent
_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
# A click carries no credential and gives nothing back, so a page of any origin may send one.
_ANY_ORIGIN = {"access-control-allow-origin": "*", "access-control-allow-headers": "content-type"}


class Page:
    """The search page over one source of hits."""

    def __init__(self, bridge: Bridge, source: Source) -> None:
        self._settings, self._experiment, self._source = bridge.settings, bridge.experiment, source
        self._headliner = Headliner() if self._settings.headlines else None
        self._html = Template((_FOLDER / "index.html").read_text(encoding="utf-8")).substitute(
            index=html.escape(self._settings.index or DEFAULT_INDEX),
            user_header=self._experiment.user_header if self._experiment else "",
        )

    def routes(self) -> list[BaseRoute]:
        return [
            Route("/", self._show),
            Route("/search", self._search, methods=["POST"]),
            Route("/click", self._click, methods=["POST", "OPTIONS"]),
            Mount("/static", StaticFiles(directory=_FOLDER / "static")),
        ]

    async def _show(self, _: Request) -> Response:
        return HTMLResponse(self._html, headers={"content-security-policy": _POLICY, "referrer-policy": "no-referrer"})

    async def _search(self, request: Request) -> Response:
        started = time.monotonic()
        try:
            body = await _read(request)
            query, index = as_text(body.get("query")), as_text(body.get("index"))
            if fault := query_fault(query) if index.strip(".") else "no index is named":
                raise PageError(400, f"Cannot search: {fault}.")
            asked = Asked(query, index, self._settings.options_for(index), request.headers.items())
            reply = await self._source(asked)
        except SnippetizerError as error:
            return _refusal(error)
        hits = await asyncio.to_thread(self._hits, hits_of(reply), asked)
        experiment = as_object(reply.get("ext")).get("snippetizer")
        ms = round((time.monotonic() - started) * 1000)
        return JSONResponse({"hits": hits, "field": asked.field, "experiment": experiment, "ms": ms})

    def _hits(self, hits: list[Json], asked: Asked) -> list[Json]:
        shown = [show_hit(hit, asked.field, asked.options) for hit in hits]
        if self._headliner:
            untitled = [place for place, hit in enumerate(shown) if not hit["title"]]
            texts = ["\n\n".join(values_of(hits[place], asked.field)) for place in untitled]
            for place, headline in zip(untitled, self._headliner.headlines(texts), strict=True):
                shown[place]["headline"] = headline
        return shown

    async def _click(self, request: Request) -> Response:
        """Takes a User Behavior Insights event, under any content type: `sendBeacon` labels it as plain text."""
        try:
            if request.method == "POST":
                await asyncio.to_thread(self._log_click, await _read(request))
        except SnippetizerError as error:
            return _refusal(error, _ANY_ORIGIN)
        return Response(status_code=204, headers=_ANY_ORIGIN)

    def _log_click(self, event: Json) -> None:
        if self._experiment is None:
            raise PageError(404, "No experiment is running.")
        if event.get("action_name", "click") != "click":
            raise PageError(400, "The only action_name that is logged is click.")
        attributes = as_object(event.get("event_attributes"))
        hit, position = as_object(attributes.get("object")), as_object(attributes.get("position"))
        if not self._experiment.click(event.get("query_id"), hit.get("object_id"), position.get("ordinal")):
            raise PageError(503, "The click could not be written to the log.")


async def _read(request: Request) -> Json:
    try:
        raw = await read_up_to(request.stream(), MAX_BODY_BYTES)
    except ClientDisconnect:
        raise PageError(400, "The body broke off.") from None
    if not isinstance(raw, bytes):
        raise PageError(413, f"The body is over the limit of {MAX_BODY_BYTES:,} bytes.")
    if (body := parse_request(raw)) is None:
        raise PageError(400, "The body is not a JSON object.")
    return body


def _refusal(error: SnippetizerError, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": str(error)}, error.status if isinstance(error, PageError) else 400, headers)
