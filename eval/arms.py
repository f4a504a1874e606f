"""What can be scored: our methods and models, a file of outputs, a plain window, the engine's highlighter."""

import html
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from snippetizer.cli.options import SnippetSettings
from snippetizer.cli.output import progress
from snippetizer.corpus import Entry, Reading
from snippetizer.errors import SnippetizerError
from snippetizer.flow import Snippetizer
from snippetizer.index import SearchIndex
from snippetizer.index.embedded import EmbeddedIndex
from snippetizer.snippet import METHODS

from .cases import Case, Output, Search
from .output_file import OutputFile
from .scratch_index import PLACEHOLDER, scratch_index

PAGE = 10
WINDOW_WORDS = 16
WINDOW_WORDS_BEFORE = 3

_MARK = re.compile("</?em>")

Write = Callable[[Sequence[Case]], list[Output]]


@dataclass(frozen=True)
class Arm:
    """`write` takes cases that share a query, and gives an output for each."""

    name: str
    settings: str
    write: Write


@dataclass(frozen=True)
class Run:
    """An arm's output for every case, and all that is needed to make them again."""

    name: str
    signature: str
    outputs: list[Output]


def run(arm: Arm, cases: Sequence[Case]) -> Run:
    """Write every snippet, a page at a time as a search would."""
    pages = list(_pages(cases))
    arm.write(pages[0])  # Loading is not part of the latency.
    outputs = [output for page in progress(pages, "Snippets", len(pages)) for output in arm.write(page)]
    models = sorted({f"model:{output.model}" for output in outputs if output.model})
    return Run(arm.name, "|".join([arm.settings, *models]), outputs)


def _pages(cases: Sequence[Case]) -> Iterator[Sequence[Case]]:
    for _, group in groupby(cases, lambda case: case.query):
        hits = list(group)
        yield from (hits[start : start + PAGE] for start in range(0, len(hits), PAGE))


def _timed(write: Write) -> Write:
    def timed(page: Sequence[Case]) -> list[Output]:
        started = time.perf_counter()
        outputs = write(page)
        seconds = (time.perf_counter() - started) / len(page)
        return [replace(output, seconds=seconds) for output in outputs]

    return timed


def first_query_sentence(case: Case) -> str:
    """The paper's baseline."""
    return Snippetizer(method="first-query-sentence").snippets(case.query, [case.document])[0].text


def method_arm(name: str, settings: SnippetSettings) -> Arm:
    snippetizer = settings.build(cache_bytes=0)

    def write(page: Sequence[Case]) -> list[Output]:
        snippets = snippetizer.snippets(page[0].query, [case.document for case in page])
        return [
            Output(made.text, made.method, made.model, made.fallback_reason, case.ranges(made.evidence))
            for case, made in zip(page, snippets, strict=True)
        ]

    strictness = "" if settings.strictness is None else f"|strictness:{settings.strictness}"
    return Arm(name, f"method:{settings.method}|max-chars:{settings.max_chars}{strictness}", _timed(write))


def _window(case: Case) -> Output:
    """Cutting alone raises ROUGE, so a model has to beat this control, which knows nothing of meaning."""
    sentence = " ".join(first_query_sentence(case).split())
    found = re.search(re.escape(" ".join(case.query.split())), sentence, re.IGNORECASE)
    words = sentence.split()
    before_query = sentence.count(" ", 0, found.start() if found else 0) - WINDOW_WORDS_BEFORE
    first = max(min(before_query, len(words) - WINDOW_WORDS), 0)
    return Output(" ".join(words[first : first + WINDOW_WORDS]), "window")


def _fragment(marked: str | None) -> Output:
    return Output(" ".join(html.unescape(_MARK.sub("", marked or "")).split()), "engine")


class Arms(ExitStack):
    """Makes arms by name, and on exit removes the scratch index that the engine's highlighter needs for pairs.

    Args:
        search: Where the cases came from, unless they are pairs.
        engine: The server that highlights pairs. Without one, the embedded index does.
    """

    def __init__(
        self, settings: SnippetSettings, reading: Reading, search: Search | None, engine: SearchIndex | None
    ) -> None:
        super().__init__()
        self._settings, self._reading, self._search, self._engine = settings, reading, search, engine

    def named(self, name: str) -> Arm:
        for method in METHODS:
            if name == method:
                return method_arm(name, replace(self._settings, method=method))
        if name == "window":
            return Arm(name, f"window:{WINDOW_WORDS}-words", _timed(lambda page: list(map(_window, page))))
        if name == "engine":
            kind = "server" if self._engine else "embedded"
            write = self._searched(self._search) if self._search else self._indexed()
            return Arm(name, f"engine:{kind}|fragment-size:{self._settings.max_chars}", write)
        if Path(name).is_dir():
            return method_arm(name, replace(self._settings, model=Path(name)))
        if Path(name).exists():
            outputs = OutputFile(name, self._reading)
            return Arm(name, f"file:{Path(name).name}", lambda page: list(map(outputs.find, page)))
        raise SnippetizerError(
            f"Unknown arm '{name}'. Give {', '.join(METHODS)}, window, engine, a model folder or a file of outputs."
        )

    def _searched(self, search: Search) -> Write:
        def write(page: Sequence[Case]) -> list[Output]:
            hits = search.store.search(
                search.index,
                page[0].query,
                field=search.field,
                size=search.size,
                fragment_chars=self._settings.max_chars,
            )
            fragments = {hit.id: hit.fragment for hit in hits}
            if any(case.id not in fragments for case in page):
                raise SnippetizerError(f"The hits for '{page[0].query}' changed during the run. Is the index in use?")
            return [_fragment(fragments[case.id]) for case in page]

        return _timed(write)

    def _indexed(self) -> Write:
        store = self._engine or self.enter_context(
            closing(EmbeddedIndex(Path(self.enter_context(TemporaryDirectory()), "pairs.db")))
        )
        index = self.enter_context(scratch_index(store))
        held = None

        @_timed
        def search(page: Sequence[Case]) -> list[Output]:
            hits = store.search(index, page[0].query, fragment_chars=self._settings.max_chars)
            return [_fragment(hits[0].fragment if hits else None)]

        def highlight(case: Case) -> Output:
            nonlocal held
            if held != case.text:  # The index holds one document at a time, so that is the only hit.
                store.add(index, [Entry(PLACEHOLDER, None, case.text)])
                held = case.text
            return search([case])[0]

        return lambda page: list(map(highlight, page))
