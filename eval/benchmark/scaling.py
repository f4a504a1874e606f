"""How costs grow with a document and with a corpus, and how soon `search` is done."""

import json
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from snippetizer.cli.options import DEFAULT_INDEX, SnippetSettings
from snippetizer.cli.output import progress
from snippetizer.corpus import Entry
from snippetizer.flow import Snippetizer
from snippetizer.index.embedded import EmbeddedIndex
from snippetizer.snippet import Method

from .costs import SNIPPETIZER, Cost, cost_of, flags
from .workload import Page

FACTOR = 10
CORPUS_DOCUMENTS = 1000
_LONG_PAGES = 20
_STARTS = 9


@dataclass(frozen=True)
class Growth:
    """A command's cost on some documents, and on `FACTOR` times as many."""

    documents: int
    small: Cost
    large: Cost


@dataclass(frozen=True)
class StartUp:
    """Medians, from start to exit."""

    search_ms: float
    imports_ms: float


def long_documents(snippetizer: Snippetizer, method: Method, pages: Sequence[Page]) -> float:
    """How many times longer the same pages take when each text is repeated, and so has that many more matches."""
    seconds = {1: 0.0, FACTOR: 0.0}
    for page in pages[:_LONG_PAGES]:
        for times in seconds:
            # The engine's matches are left out, since they cover only the first copy.
            documents = [
                replace(document, values="\n\n".join([*document.texts] * times), matches=())
                for document in page.documents
            ]
            started = time.perf_counter()
            snippetizer.snippets(page.query, documents, method=method)
            seconds[times] += time.perf_counter() - started
    return seconds[FACTOR] / seconds[1]


def large_corpus(entries: Sequence[Entry], query: str, settings: SnippetSettings, folder: Path) -> dict[str, Growth]:
    """The growth of `index`, and of `snippet`, which gets no document twice so that its cache cannot help."""

    def index(count: int) -> Cost:
        return cost_of(*SNIPPETIZER, "index", _corpus(entries, count, folder), "--db", folder / f"{count}.db")

    def snippet(count: int) -> Cost:
        corpus = _corpus(entries, count, folder)
        return cost_of(*SNIPPETIZER, "snippet", corpus, f"--query={query}", "--workers=1", *flags(settings))

    sizes = (("index", index, len(entries)), ("snippet", snippet, max(len(entries) // FACTOR, 1)))
    return {
        name: Growth(count, command(count), command(FACTOR * count))
        for name, command, count in progress(sizes, "A larger corpus", len(sizes))
    }


def start_up(entries: Sequence[Entry], pages: Sequence[Page], settings: SnippetSettings, folder: Path) -> StartUp:
    database = folder / "search.db"
    EmbeddedIndex(database).add(DEFAULT_INDEX, entries)
    searches, imports = [], []
    for page in progress(pages[:_STARTS], "Start-up", len(pages[:_STARTS])):
        searches.append(cost_of(*SNIPPETIZER, "search", "--db", database, *flags(settings), "--", page.query).seconds)
        imports.append(cost_of(sys.executable, "-c", "import numpy, onnxruntime").seconds)
    return StartUp(1000 * median(searches), 1000 * median(imports))


def _corpus(entries: Sequence[Entry], count: int, folder: Path) -> Path:
    path = folder / f"{count}.jsonl"
    with path.open("w", encoding="utf-8") as file:
        for number, entry in enumerate(islice(cycle(entries), count)):
            print(json.dumps({"id": number, "title": entry.title, "text": entry.text}), file=file)
    return path
