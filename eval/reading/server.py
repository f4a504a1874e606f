"""The reading page: an item at a time, as a plain form. Nothing that it sends names an arm."""

from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from snippetizer.errors import SnippetizerError

from ..pages import render
from .study import Study
from .votes import PREFERENCE, QUESTIONS, parse_vote

_KEYS_SCRIPT = Path(__file__).parent.with_name("templates") / "reading.js"


def reading_app(study: Study) -> Starlette:
    """The page, for a server on loopback."""

    def show(request: Request) -> Response:
        reader = request.query_params.get("reader", "").strip()
        read = [ballot.item for ballot in study.ballots() if ballot.reader == reader]
        again = request.query_params.get("item")
        key = again if again in study.items else next((key for key in study.items if key not in read), None)
        page = render(
            "reading.html",
            reader=reader,
            read=len(read),
            total=len(study.items),
            previous=read[-1] if read and read[-1] != key else None,
            key=key,
            item=key and study.items[key],
            snippets=key and study.shown(key),
            questions=QUESTIONS,
            preference=PREFERENCE,
        )
        return HTMLResponse(page, headers={"Cache-Control": "no-store"})

    async def vote(request: Request) -> Response:
        if request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
            return PlainTextResponse("Votes come only from the reading page.", 403)
        form = dict(parse_qsl((await request.body()).decode(errors="replace")))
        reader, key = form.get("reader", "").strip(), form.get("item", "")
        try:
            if not reader or key not in study.items:
                raise SnippetizerError("it names no reader, or no item of this reading")
            await run_in_threadpool(study.record, reader, {key: parse_vote(form)}, by_model=False)
        except SnippetizerError as error:
            return PlainTextResponse(f"The vote was not saved: {error}", 400)
        return RedirectResponse("/?" + urlencode({"reader": reader}), 303)

    return Starlette(
        routes=[
            Route("/", show),
            Route("/vote", vote, methods=["POST"]),
            Route("/reading.js", lambda request: FileResponse(_KEYS_SCRIPT, media_type="text/javascript")),
        ],
        # Another site's name, pointed at this machine, must not read the documents.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])],
    )
