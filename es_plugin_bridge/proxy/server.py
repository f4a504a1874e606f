"""Runs the proxy under uvicorn, in one process or several."""

import logging
import os
import signal
import socket
import ssl
import sys
import tempfile
from typing import Any

import msgspec
import uvicorn

from snippetizer import SnippetizerError

from ..metrics import log
from ..settings import Settings
from .app import METRICS_VARIABLE, PREFIX, Proxy

_SETTINGS_VARIABLE = "_SNIPPETIZER_WORKER_SETTINGS"
_GRACEFUL_SECONDS = 25  # within the 30 that Kubernetes gives
_KEEP_ALIVE_SECONDS = 75  # above the 60 of common load balancers, so that they close an idle connection first


def run(settings: Settings) -> None:
    """Serves until SIGTERM or Ctrl-C, and then finishes the requests in hand."""
    _check_certificate(settings)
    _check_address(settings.host, settings.port)
    proxy = _start(settings)  # with workers too, so that a fault is one message and not a loop of restarts
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # uvicorn raises the signal again once it has stopped
    address = f"{'https' if settings.tls_cert else 'http'}://{settings.host}:{settings.port}"
    log.info("Serving on %s, with snippets for: %s", address, ", ".join(settings.fields))
    log.info("The search page is at %s%s/", address, PREFIX)
    server: dict[str, Any] = {
        "host": settings.host,
        "port": settings.port,
        "workers": settings.workers,
        "ssl_certfile": settings.tls_cert,
        "ssl_keyfile": settings.tls_key,
        "timeout_graceful_shutdown": _GRACEFUL_SECONDS,
        "timeout_keep_alive": _KEEP_ALIVE_SECONDS,
        "lifespan": "on",
        "http": "h11",  # httptools loses the body of a request that offers an upgrade, as Java's client does
        "ws": "none",
        "log_config": None,
        "access_log": False,  # a URL may hold a query or a signature
        "proxy_headers": False,
        "server_header": False,
        "date_header": False,
    }
    if settings.workers == 1:
        uvicorn.run(proxy, **server)
        return
    del proxy
    with tempfile.TemporaryDirectory(prefix="snippetizer-metrics-") as folder:
        os.environ[METRICS_VARIABLE] = folder
        os.environ[_SETTINGS_VARIABLE] = msgspec.json.encode(settings).decode()
        uvicorn.run(f"{__name__}:{worker.__name__}", factory=True, **server)


def worker() -> Proxy:
    """What each new process runs."""
    return _start(msgspec.json.decode(os.environ[_SETTINGS_VARIABLE], type=Settings))


def _start(settings: Settings) -> Proxy:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    logging.getLogger("uvicorn.error").setLevel(logging.ERROR)  # it warns of each offer to upgrade
    return Proxy(settings)


def _check_address(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise SnippetizerError(f"Cannot listen on {host}, port {port}: {error.strerror}") from None


def _check_certificate(settings: Settings) -> None:
    if settings.tls_cert is None:
        if settings.tls_key is not None:
            raise SnippetizerError("--tls-key needs --tls-cert")
        return
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.tls_cert, settings.tls_key)
    except OSError as error:
        files = " and ".join(filter(None, [settings.tls_cert, settings.tls_key]))
        raise SnippetizerError(f"{files}: not a readable PEM certificate with its key ({error.strerror})") from None
