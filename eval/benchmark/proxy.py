"""A real `snippetizer serve`, with one worker and no cache, for as long as the benchmark needs it."""

import os
import socket
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace

from prometheus_client.parser import text_string_to_metric_families

from es_plugin_bridge.connection import Engine
from snippetizer.cli.options import SnippetSettings
from snippetizer.errors import SnippetizerError
from snippetizer.index import Connection

from .costs import SNIPPETIZER, flags

_START_SECONDS = 120


@dataclass(frozen=True)
class Proxy:
    connection: Connection
    pid: int

    def written(self) -> Counter[str]:
        """How many snippets each method has made so far."""
        with closing(Engine(self.connection)) as client:
            _, metrics = client.send("GET", "/_snippetizer/metrics")
        counts: Counter[str] = Counter()
        for family in text_string_to_metric_families(metrics.decode()):
            for sample in family.samples:
                if sample.name == "snippetizer_snippets_total":
                    counts[sample.labels["method"]] += int(sample.value)
        return counts


@contextmanager
def running_proxy(engine: Connection, settings: SnippetSettings) -> Iterator[Proxy]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*SNIPPETIZER, "serve", f"--port={port}", "--cache-bytes=0", *flags(settings)]
    # The user's own settings for `serve` stay out, and the URL stays off the command line.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("SNIPPETIZER_")}
    variables["SNIPPETIZER_URL"] = engine.url
    if engine.ca_file:
        command.append(f"--ca-file={engine.ca_file}")
    connection = replace(engine, url=f"http://127.0.0.1:{port}")
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, env=variables, stderr=log) as process:
        try:
            give_up = time.monotonic() + _START_SECONDS
            while not _is_ready(connection):
                if process.poll() is not None or time.monotonic() > give_up:
                    log.seek(0)
                    raise SnippetizerError(f"The proxy did not start: {log.read()[-500:].decode(errors='replace')}")
                time.sleep(0.1)
            yield Proxy(connection, process.pid)
        finally:
            process.terminate()


def _is_ready(connection: Connection) -> bool:
    with suppress(SnippetizerError), closing(Engine(connection)) as client:
        return client.send("GET", "/_snippetizer/health")[0] == 200
    return False
