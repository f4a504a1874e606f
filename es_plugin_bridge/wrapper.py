"""Snippets inside the application: round its own client, or for hits that it already has."""

import copy
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Any, TypeVar

from snippetizer import Snippetizer, SnippetizerError
from snippetizer.document import Format

from .call import Call, Reply, route
from .edit import OPENSEARCH_CAP
from .exchange import Bridge
from .reply import enrich
from .request import Search, Target
from .settings import Options, load_settings
from .wire import Json

Client = TypeVar("Client")


def with_snippets(
    client: Client, fields: Iterable[str] | None = None, *, settings: str | PathLike[str] | None = None, **options: Any
) -> Client:
    """A copy of `client` whose `search` and `msearch` return snippets. The two share their connections.

    Args:
        client: An `elasticsearch` or `opensearch-py` client, sync or async.
        fields: The fields that may be snippeted.
        settings: A settings file, as for `snippetizer serve`.
        options: Any setting of that file, such as `method` or `max_chars`. These win over the file's.
    """
    if not hasattr(client, "transport"):
        raise SnippetizerError(
            f"with_snippets needs an Elasticsearch or OpenSearch client, not {type(client).__name__}"
        )
    names = None if fields is None else [fields] if isinstance(fields, str) else list(fields)
    bridge = Bridge(load_settings(settings, fields=names, **options))
    wrap = _wrap_elasticsearch if hasattr(client, "options") else _wrap_opensearch
    wrapped: Client = wrap(client, bridge)
    return wrapped


def add_snippets(
    hits: Iterable[Json],
    query: str,
    *,
    field: str,
    snippetizer: Snippetizer | None = None,
    title_field: str = "title",
    format: Format = "auto",
) -> list[Json]:
    """Gives each hit that has text in `field` a `snippet`, in place, and returns the hits as a list.

    The text comes from `_source` or `fields`. What the engine marked with `<em>` in `highlight` counts as a match.
    """
    listed = hits if isinstance(hits, list) else list(hits)
    writer = snippetizer or _default_snippetizer()
    search = Search((Target(field, query),), Options(title_field=title_field, format=format), len(listed))
    enrich({"hits": {"hits": listed}}, search, lambda _, documents: writer.snippets(query, documents))
    return listed


@functools.cache
def _default_snippetizer() -> Snippetizer:
    return Snippetizer()


def _wrap_elasticsearch(client: Any, bridge: Bridge) -> Any:
    """`options()` builds a new client of the same class, so the class is what must change."""
    base = type(client)

    def perform_request(self: Any, method: str, path: str, *, body: Any = None, **more: Any) -> Any:
        def perform(content: Any) -> Any:
            return base.perform_request(self, method, path, body=content, **more)

        headers = {**self._headers, **(more.get("headers") or {})}
        serialize = functools.partial(self.transport.serializers.dumps, mimetype=_content_type(headers))
        return _request(bridge, base.perform_request, perform, serialize, path, more.get("params"), headers, body)

    wrapped = client.options()
    wrapped.__class__ = type(base.__name__, (base,), {"perform_request": perform_request})
    return wrapped


def _content_type(headers: Mapping[str, str]) -> str | None:
    return next((value for name, value in headers.items() if name.lower() == "content-type"), None)


def _wrap_opensearch(client: Any, bridge: Bridge) -> Any:
    bridge.cap = OPENSEARCH_CAP
    wrapped = copy.copy(client)
    wrapped.transport = _OpenSearchTransport(client.transport, bridge)
    return wrapped


class _OpenSearchTransport:
    """Every method of that client goes through its transport's `perform_request`."""

    def __init__(self, transport: Any, bridge: Bridge) -> None:
        self._transport, self._bridge = transport, bridge

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def perform_request(
        self, method: str, url: str, params: Any = None, body: Any = None, *rest: Any, **more: Any
    ) -> Any:
        original = self._transport.perform_request

        def perform(content: Any) -> Any:
            # The transport pops its own options from `params`, and a search may be sent twice.
            return original(method, url, copy.copy(params), content, *rest, **more)

        serialize = self._transport.serializer.dumps
        return _request(self._bridge, original, perform, serialize, url, params, more.get("headers"), body)


def _request(
    bridge: Bridge,
    original: Callable[..., Any],
    perform: Callable[[Any], Any],
    serialize: Callable[[Any], str | bytes],
    path: str,
    params: Mapping[str, Any] | None,
    headers: Mapping[str, str] | None,
    body: Any,
) -> Any:
    """What `perform(body)` gives or raises, with snippets. A coroutine, if the client's `original` method is one."""
    if body is None or not (searched := route(path)):
        return perform(body)
    index, multi = searched
    raw = body if isinstance(body, bytes) else serialize(body)
    call = Call(
        index,
        {name: value.decode() if isinstance(value, bytes) else str(value) for name, value in (params or {}).items()},
        {name.lower(): value for name, value in (headers or {}).items()},
        raw if isinstance(raw, bytes) else raw.encode(errors="surrogatepass"),
        multi,
    )
    if (exchange := bridge.begin(call)) is None:
        return perform(call.body)

    def send(content: bytes) -> Reply:
        try:
            return _reply(perform(content))
        except Exception as error:
            return _error_reply(error)

    async def send_async(content: bytes) -> Reply:
        try:
            return _reply(await perform(content))
        except Exception as error:
            return _error_reply(error)

    async def run() -> Any:
        return _outcome(await exchange.run(send_async))

    return run() if inspect.iscoroutinefunction(original) else _outcome(exchange.run_sync(send))


def _reply(response: Any) -> Reply:
    """A client that was told to ignore a status returns the error's body."""
    data = getattr(response, "body", response)
    if not isinstance(data, dict):
        return Reply(200, None, response)
    return Reply(data.get("status", 500) if "error" in data else 200, data, response)


def _error_reply(error: Exception) -> Reply:
    """Both clients give an error from the engine a `status_code`, and its body as `info`."""
    status = getattr(error, "status_code", None)
    if not isinstance(status, int):
        raise error
    info = getattr(error, "info", None)
    return Reply(status, info if isinstance(info, dict) else None, error)


def _outcome(reply: Reply) -> Any:
    if isinstance(reply.native, Exception):
        raise reply.native
    return reply.native
