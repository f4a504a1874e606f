"""The proxy's connections to the one engine that it serves."""

import asyncio
import ssl
from contextlib import AsyncExitStack, suppress

import aiohttp
from yarl import URL

from snippetizer import SnippetizerError

from .messages import Request, Response, end_to_end, read_up_to

EngineError = aiohttp.ClientError
_CONNECT_SECONDS = 10
_GREETING_SECONDS = 2


class Engine:
    """Sends what it is given and no more: no credentials of its own, no cookies, and it follows no redirect."""

    def __init__(self, url: str, ca_file: str | None) -> None:
        try:
            self._url = URL(url)
        except ValueError:
            self._url = URL()
        if self._url.scheme not in ("http", "https") or not self._url.host or self._url.query_string:
            raise SnippetizerError("--url must be the engine's address, such as http://localhost:9200")
        if self._url.user is not None or self._url.password is not None:
            raise SnippetizerError("--url must hold no credentials: the proxy forwards each caller's own")
        try:
            self._tls = ssl.create_default_context(cafile=ca_file) if self._url.scheme == "https" else None
        except OSError as error:
            raise SnippetizerError(f"{ca_file}: not a readable PEM file of certificates ({error.strerror})") from None

    async def __aenter__(self) -> "Engine":
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self._tls or True),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            # The caller decides how long to wait. When it hangs up, so do we.
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS),
        )
        # aiohttp has no public switch for sending a GET or PUT again, which it would do with a stream half spent.
        self._session._retry_connection = False
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def send(self, request: Request, stack: AsyncExitStack) -> Response:
        """The engine's response, whose body can be streamed until `stack` closes."""
        url = URL.build(
            scheme=self._url.scheme,
            authority=self._url.raw_authority,
            path=f"{self._url.raw_path.rstrip('/')}/{request.path.removeprefix('/')}",
            query_string=request.query,
            encoded=True,
        )
        response = await stack.enter_async_context(
            self._session.request(
                request.method, url, headers=request.headers, data=request.body or None, allow_redirects=False
            )
        )
        headers = [(name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in response.raw_headers]
        return Response(response.status, end_to_end(headers), response.content.iter_any())

    async def is_opensearch(self) -> bool:
        """What its greeting says, even one that asks for credentials. False if there is none."""
        with suppress(EngineError, TimeoutError):
            async with asyncio.timeout(_GREETING_SECONDS), AsyncExitStack() as stack:
                response = await self.send(Request("GET", "/", "", [], b""), stack)
                return "opensearch" in repr((response.headers, await read_up_to(response.body, 2**16))).lower()
        return False
