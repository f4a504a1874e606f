"""Loads the proxy, then kills its engine mid-run. Exits 1 if a search was lost or memory grew. Linux only.

The proxy reaches the engine through a forwarder, and it is the forwarder that is killed: the engine is only searched.
"""

import asyncio
import contextlib
import json
import multiprocessing
import socket
import time
from collections import Counter
from itertools import cycle
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import click

from snippetizer.cli.options import index_option, snippet_options
from snippetizer.eval.benchmark.costs import peak_mb
from snippetizer.eval.benchmark.proxy import running_proxy
from snippetizer.index import Connection

OUTAGE_SECONDS = 3
# Of the peak, from the middle of the run to its end. The allocator's own noise is less than this.
MOST_GROWTH = 0.03


def forward(port, engine, listening):
    async def pipe(reader, writer):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while data := await reader.read(2**16):
                writer.write(data)
                await writer.drain()

    async def connected(reader, writer):
        from_engine, to_engine = await asyncio.open_connection(engine.hostname, engine.port)
        await asyncio.gather(pipe(reader, to_engine), pipe(from_engine, writer))

    async def serve():
        server = await asyncio.start_server(connected, "127.0.0.1", port)
        listening.set()
        await server.serve_forever()

    asyncio.run(serve())


@contextlib.contextmanager
def forwarder(port, url):
    processes = multiprocessing.get_context("spawn")
    listening = processes.Event()
    process = processes.Process(target=forward, args=(port, urlsplit(url), listening))
    process.start()
    try:
        listening.wait(60)
        yield process
    finally:
        process.kill()
        process.join()


async def load(url, queries, clients, seconds, midway):
    """How each search ended, and what `midway()` gave when half the time had passed."""
    outcomes, until = Counter(), time.monotonic() + seconds

    async def outcome(session):
        body = {"query": {"match": {"text": next(queries)}}, "ext": {"snippetizer": {}}}
        try:
            async with session.post(url, json=body) as response:
                data = await response.json()
        except (aiohttp.ClientError, TimeoutError) as error:
            return type(error).__name__
        if response.status != 200:
            return str(response.status)
        return "ok" if all("snippet" in hit for hit in data["hits"]["hits"]) else "no snippet"

    async def client(session):
        while time.monotonic() < until:
            ended = await outcome(session)
            outcomes[ended] += 1

    async def halfway():
        await asyncio.sleep(seconds / 2)
        return midway()

    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=30)) as session:
        result, *_ = await asyncio.gather(halfway(), *(client(session) for _ in range(clients)))
    return outcomes, result


@click.command(help=__doc__)
@click.option("--url", required=True, help="An engine on plain HTTP, with a port, that needs no credentials.")
@index_option
@click.option("--queries", required=True, type=click.Path(exists=True, path_type=Path), help="A text file, one a line.")
@click.option("--clients", default=32, show_default=True)
@click.option("--seconds", default=60, show_default=True)
@snippet_options
def main(url, index_name, queries, clients, seconds, settings):
    endless = cycle(filter(None, queries.read_text(encoding="utf-8").splitlines()))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with forwarder(port, url) as engine, running_proxy(Connection(f"http://127.0.0.1:{port}"), settings) as proxy:

        def run(duration, midway=lambda: None):
            return asyncio.run(load(f"{proxy.connection.url}/{index_name}/_search", endless, clients, duration, midway))

        steady, middle = run(seconds, lambda: peak_mb(proxy.pid))
        end, methods = peak_mb(proxy.pid), proxy.written()
        killed, _ = run(2 * OUTAGE_SECONDS, engine.kill)
        with forwarder(port, url):
            back, _ = run(OUTAGE_SECONDS)

    figures = {"steady": steady, "snippets": methods, "peak_mb": [round(middle), round(end)]}
    click.echo(json.dumps(figures | {"engine_killed": killed, "engine_back": back}, indent=2))
    faults = {
        "searches were lost": set(steady) != {"ok"},
        "memory grew": end > middle * (1 + MOST_GROWTH),
        "a dead engine did not give 502": set(killed) - {"ok"} != {"502"},
        "service did not return": set(back) != {"ok"},
    }
    if any(faults.values()):
        raise click.ClickException(", ".join(fault for fault, found in faults.items() if found))


if __name__ == "__main__":
    main()
