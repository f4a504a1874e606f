"""The papers' sizes and recipes. docs/papers.md says what each setting means."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from snippetizer.errors import SnippetizerError
from snippetizer.runtime.pointing import Decoding
from snippetizer.runtime.vocabulary import END


@dataclass(frozen=True, kw_only=True)
class Settings(Decoding):
    """What the two papers' presets share."""

    ARCHITECTURE: ClassVar[str]
    # With `--init`, these are the model folder's.
    SIZES: ClassVar[tuple[str, ...]] = ("words", "generator_words", "embedding", "size", "generator_size")

    words: int
    generator_words: int
    embedding: int = 100
    size: int
    generator_size: int
    glove: Path | None = None
    dropout: float
    batch_size: int
    epochs: float
    optimizer: Literal["adam", "sgd"] = "adam"
    rate: float = 0.001
    beam: int = 5

    def __post_init__(self) -> None:
        for name in (*self.SIZES, "source_words", "output_words", "beam", "rate"):
            self._require(name, getattr(self, name) > 0, "more than zero")
        self._require("size", self.size % 2 == 0, "even")
        self._require(
            "generator_words", min(self.words, self.generator_words) > END + 1, "more than 4, as must 'words'"
        )
        self._require("dropout", self.dropout < 1, "under 1")

    @property
    def preset(self) -> str:
        return self.ARCHITECTURE

    def _require(self, name: str, holds: bool, rule: str) -> None:
        if not holds:
            raise SnippetizerError(f"Setting '{name}' must be {rule}.")


@dataclass(frozen=True, kw_only=True)
class PaperSettings(Settings):
    ARCHITECTURE = "paper"
    SIZES = (*Settings.SIZES, "query_size", "attention_size")

    words: int = 150_000
    generator_words: int = 20_000
    size: int = 512
    query_size: int = 256
    attention_size: int = 256
    generator_size: int = 256
    source_words: int = 800
    output_words: int = 32
    coverage: float = 0.0
    dropout: float = 0.0
    batch_size: int = 30
    epochs: float = 5
    ranking: Literal["mixture", "paper"] = "paper"
    length_penalty: float = 0.0
    guard: bool = False


@dataclass(frozen=True, kw_only=True)
class HeadlineSettings(Settings):
    ARCHITECTURE = "headline"
    SIZES = (*Settings.SIZES, "layers", "width")

    encoder: Literal["gru", "qrnn"] = "gru"
    decoder: Literal["gru", "qrnn"] = "gru"
    words: int = 30_000
    generator_words: int = 10_000
    layers: int = 2
    size: int = 250
    width: int = 3
    generator_size: int = 128
    sentences: int = 3
    source_words: int = 120
    output_words: int = 25
    dropout: float = 0.2
    word_dropout: float = 0.1
    batch_size: int = 300
    epochs: float = 5
    ranking: Literal["mixture", "paper"] = "mixture"
    length_penalty: float = 1.0
    guard: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require("width", self.width > 1, "2 or more")
        self._require("sentences", self.sentences > 0, "more than zero")

    @property
    def preset(self) -> str:
        kind = self.encoder if self.encoder == self.decoder else "hybrid"
        return f"headline-{kind}"
