"""Runs a `paper` model, which reads the whole document where the default model reads one sentence."""

from dataclasses import dataclass
from pathlib import Path

from .pointing import PointerModel


@dataclass(frozen=True)
class Summary:
    """A sentence about the query, and the `[start, end)` of each run of the document's words in it, in its order."""

    text: str
    sources: tuple[tuple[int, int], ...]


class Summarizer:
    def __init__(self, folder: Path, *, threads: int = 1, device: str = "cpu") -> None:
        self._model = PointerModel(folder, "paper", threads=threads, device=device)
        self.id = self._model.folder.id

    def summarize(self, query: str, text: str) -> Summary:
        output = self._model.write(text, query)
        runs: list[tuple[int, int]] = []
        for origin in filter(None, output.origins):
            if runs and runs[-1][1] <= origin.start() and not text[runs[-1][1] : origin.start()].strip():
                runs[-1] = (runs[-1][0], origin.end())
            else:
                runs.append(origin.span())
        return Summary(output.text, tuple(runs))
