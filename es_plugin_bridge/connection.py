"""The commands' own connection to an engine.

It uses `elastic-transport` and not a client, which would refuse any server but its own product and version.
"""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import quote

import orjson
from elastic_transport import HttpHeaders, TlsError, TransportError, Urllib3HttpNode
from elastic_transport.client_utils import basic_auth_to_header, url_to_node_config

from snippetizer.errors import SnippetizerError
from snippetizer.index import Connection

TIMEOUT_SECONDS = 120
RETRY_SECONDS = (0.1, 0.5, 1, 2, 4, 8, 16, 30)


class RefusedError(SnippetizerError):
    """The engine answered with an error."""

    def __init__(self, status: int, data: bytes) -> None:
        self.status = status
        hint = " Check --api-key or --user." if status in (401, 403) else ""
        super().__init__(f"The engine answered {status}: {refusal(data)}{hint}")


def refusal(data: bytes) -> str:
    """The cause that an error reply gives."""
    try:
        return cause(orjson.loads(data)["error"])
    except (orjson.JSONDecodeError, KeyError, TypeError):
        return (data[:200].decode(errors="replace").strip() or "no reason given").rstrip(".") + "."


def cause(error: Any) -> str:
    """An engine's `error` object, in words."""
    if isinstance(error, dict):
        root = (error.get("root_cause") or [error])[0]
        error = root.get("reason") or root.get("type")
    return str(error).rstrip(".;") + "."


def path_of(index: str) -> str:
    """An index's name or pattern, as the start of a URL's path."""
    return "/" + quote(index, safe="*,")


def attempts() -> Iterator[None]:
    """Yields once for each try at an overloaded engine, waiting longer each time."""
    for seconds in (0, *RETRY_SECONDS):
        time.sleep(seconds)
        yield


class Engine:
    """One server, with the user's credentials."""

    def __init__(self, connection: Connection) -> None:
        try:
            config = url_to_node_config(connection.url, use_default_ports_for_scheme=True)
        except ValueError:
            config = None  # its message would show a password in the URL
        if config is None or config.scheme not in ("http", "https"):
            raise SnippetizerError("--url must be like http://localhost:9200 or https://example.org:9243")
        headers = HttpHeaders(config.headers)
        if connection.api_key:
            if not (connection.api_key.isascii() and connection.api_key.strip().isprintable()):
                raise SnippetizerError("The API key must be the encoded one, on one line")
            headers["authorization"] = f"ApiKey {connection.api_key.strip()}"
        elif connection.basic_auth:
            headers["authorization"] = basic_auth_to_header(connection.basic_auth)
        ca_certs = str(connection.ca_file) if connection.ca_file and config.scheme == "https" else None
        self._node = Urllib3HttpNode(
            replace(config, headers=headers, ca_certs=ca_certs, request_timeout=TIMEOUT_SECONDS)
        )

    def send(self, method: str, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        """The reply's status and body, after as many tries as a 429 calls for."""
        kind = "application/x-ndjson" if "/_bulk" in path else "application/json"
        headers = HttpHeaders({"accept": "application/json", "content-type": kind})
        for _ in attempts():
            try:
                meta, data = self._node.perform_request(method, path, body, headers)
            except TransportError as error:
                hint = " If its certificate is your own, give --ca-file." if isinstance(error, TlsError) else ""
                raise SnippetizerError(f"Cannot reach {self._node.base_url}: {_first_cause(error)}.{hint}") from error
            if meta.status != 429:
                break
        return meta.status, data

    def call(self, method: str, path: str, body: dict[str, Any] | bytes | None = None) -> Any:
        """The parsed reply. Raises `RefusedError` unless it is a success."""
        return self.parse(*self.send(method, path, orjson.dumps(body) if isinstance(body, dict) else body))

    def parse(self, status: int, data: bytes) -> Any:
        """What `call` makes of a reply."""
        if status >= 300:
            raise RefusedError(status, data)
        try:
            return orjson.loads(data)
        except orjson.JSONDecodeError:
            raise SnippetizerError(f"{self._node.base_url} does not answer in JSON. Is it a search engine?") from None

    def document_counts(self) -> dict[str, int]:
        """For each index but the engine's own."""
        rows = self.call("GET", "/_cat/indices?format=json&h=index,docs.count&s=index")
        return {row["index"]: int(row["docs.count"] or 0) for row in rows if not row["index"].startswith(".")}

    def field_kinds(self, index: str) -> dict[str, set[str]]:
        """Each field's types: it may have several, where `index` is a pattern."""
        fields = self.call("GET", f"{path_of(index)}/_field_caps?fields=*")["fields"]
        return {name: set(kinds) for name, kinds in fields.items()}

    def close(self) -> None:
        self._node.close()


def _first_cause(error: BaseException) -> str:
    """The system's own words, which the HTTP libraries wrap several times over."""
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    return str(getattr(error, "strerror", None) or error)
