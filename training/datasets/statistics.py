"""The paper's table of statistics, counted as the rows go by."""

from collections import Counter
from collections.abc import Iterable, Iterator

from .folder import Row
from .rows import SPLITS, Rewrite, Split, Story

_COUNTS = ("Documents", "Pairs", "Triples", "Rewrites from highlights", "Rewrites given", "Headlines")


class Statistics:
    def __init__(self) -> None:
        self._counts: Counter[tuple[str, Split]] = Counter()
        self._texts: Counter[str] = Counter()
        self._words: Counter[str] = Counter()

    def counting(self, rows: Iterable[tuple[Split, Row]]) -> Iterator[tuple[Split, Row]]:
        for split, row in rows:
            if isinstance(row, Story):
                self._add("Documents", split, document=row.text)
                for query in row.queries:
                    self._add("Pairs", split, query=query.text)
                    for reference in query.references:
                        self._add("Triples", split, summary=reference.text)
            elif isinstance(row, Rewrite):
                self._add("Rewrites from highlights" if row.origin == "highlight" else "Rewrites given", split)
            else:
                self._add("Headlines", split, lead=row.lead, headline=row.headline)
            yield split, row

    def _add(self, name: str, split: Split, **texts: str) -> None:
        self._counts[name, split] += 1
        for kind, text in texts.items():
            self._texts[kind] += 1
            self._words[kind] += len(text.split())

    def splits(self) -> set[Split]:
        """Those that have rows."""
        return {split for _, split in self._counts}

    def table(self) -> str:
        lines = [" " * 24 + "".join(f"{split.title():>12}" for split in SPLITS)]
        for name in _COUNTS:
            counts = [self._counts[name, split] for split in SPLITS]
            if any(counts):
                lines.append(f"{name:24}" + "".join(f"{count:12,}" for count in counts))
        if self._texts:
            averages = (f"{self._words[kind] / count:.2f} a {kind}" for kind, count in self._texts.items())
            lines.append(f"\nAverage words: {', '.join(averages)}.")
        return "\n".join(lines)
