"""The same searches direct to the engine, through the proxy, and through the reference models."""

import json
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import cycle

from es_plugin_bridge.connection import Engine, RefusedError
from snippetizer.cli.options import SnippetSettings
from snippetizer.cli.output import progress
from snippetizer.errors import SnippetizerError
from snippetizer.index import Connection

from .costs import Latency, peak_mb
from .proxy import Proxy, running_proxy
from .references import Reference
from .workload import HITS, Page

ENGINE, EXTRACTIVE, MODEL = "engine", "proxy, extractive", "proxy, {}"
CLIENTS = (1, 8, 32)
_ROUNDS = 3
# A new JVM is several times slower than a warm one, which would flatter every ratio.
_WARM_UP_LOADS = 4


@dataclass(frozen=True)
class Load:
    """The work done for some clients who never pause. Overload sheds model work, so the share is part of the figure."""

    pages_a_second: float
    from_model_percent: float | None


@dataclass(frozen=True)
class ArmFigures:
    """`load` is by the number of clients. The engine's memory is not ours to measure."""

    latency: Latency
    load: dict[int, Load]
    peak_mb: float | None


@dataclass(frozen=True)
class Searches:
    """What every arm is sent: one fragment a hit, from the engine's default highlighter."""

    index: str
    pages: Sequence[Page]
    max_chars: int

    def seconds(self, client: Engine, page: Page) -> float:
        highlight = {"fields": {"text": {"fragment_size": self.max_chars, "number_of_fragments": 1}}}
        body = json.dumps({"query": {"match": {"text": page.query}}, "size": HITS, "highlight": highlight}).encode()
        started = time.perf_counter()
        status, reply = client.send("POST", f"/{self.index}/_search?request_cache=false", body)
        seconds = time.perf_counter() - started
        if status != 200:
            raise RefusedError(status, reply)
        return seconds

    def pages_a_second(self, connection: Connection, clients: int, seconds: float) -> float:
        pages: Iterator[Page] = cycle(self.pages)
        started = time.perf_counter()

        def search_until_time(_: int) -> int:
            done = 0
            with closing(Engine(connection)) as client:
                while not done or time.perf_counter() < started + seconds:
                    self.seconds(client, next(pages))
                    done += 1
            return done

        with ThreadPoolExecutor(clients) as pool:
            return sum(pool.map(search_until_time, range(clients))) / (time.perf_counter() - started)


def time_arms(
    searches: Searches, engine: Connection, settings: SnippetSettings, references: Sequence[Reference], seconds: float
) -> dict[str, ArmFigures]:
    """Every arm's figures, by name. Each load lasts `seconds`."""
    with ExitStack() as stack:
        methods = {
            EXTRACTIVE: replace(settings, method="extractive", model=None),
            MODEL.format(settings.method): settings,
        }
        proxies = {name: stack.enter_context(running_proxy(engine, each)) for name, each in methods.items()}
        connections = {ENGINE: engine} | {name: proxy.connection for name, proxy in proxies.items()}
        for reference in references:
            reference.seconds(Page(searches.pages[0].query, searches.pages[0].documents[:1]))
        searches.pages_a_second(engine, 2, _WARM_UP_LOADS * seconds)

        loads: dict[str, dict[int, Load]] = defaultdict(dict)
        cells = [(name, clients) for clients in CLIENTS for name in connections]
        for name, clients in progress(cells, "Under load", len(cells)):
            loads[name][clients] = _load(searches, connections[name], proxies.get(name), clients, seconds)

        times = _interleaved(
            searches, {name: stack.enter_context(closing(Engine(to))) for name, to in connections.items()}, references
        )
        peaks = {name: peak_mb(proxy.pid) for name, proxy in proxies.items()}
        for reference in references:
            peaks[reference.name] = reference.peak_mb()
            loads[reference.name][1] = Load(len(times[reference.name]) / sum(times[reference.name]), None)
        return {name: ArmFigures(Latency.of(each), loads[name], peaks.get(name)) for name, each in times.items()}


def _load(searches: Searches, connection: Connection, proxy: Proxy | None, clients: int, seconds: float) -> Load:
    if proxy is None:
        return Load(searches.pages_a_second(connection, clients, seconds), None)
    before = proxy.written()
    rate = searches.pages_a_second(connection, clients, seconds)
    written = proxy.written() - before
    if not written:
        raise SnippetizerError("The proxy made no snippets, so its times would mean nothing.")
    return Load(rate, 100 * written["abstractive"] / written.total())


def _interleaved(
    searches: Searches, clients: dict[str, Engine], references: Sequence[Reference]
) -> dict[str, list[float]]:
    """Each page through each arm in a random order, so that a slow spell of the machine falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in (*clients, *(reference.name for reference in references))}
    chance = random.Random(0)
    pages_a_round = -(-len(searches.pages) // _ROUNDS)
    for number, page in enumerate(progress(searches.pages, "One at a time", len(searches.pages))):
        for name in chance.sample(list(clients), len(clients)):
            times[name].append(searches.seconds(clients[name], page))
        if number % pages_a_round == pages_a_round // 2:
            for reference in references:
                times[reference.name].append(reference.seconds(page))
    return times
