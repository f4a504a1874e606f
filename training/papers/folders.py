"""The papers' networks into model folders, and back for `--init`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

import torch

from snippetizer.errors import SnippetizerError
from snippetizer.runtime.folder import CARD, open_folder, seal_folder
from snippetizer.runtime.vocabulary import END, START, Vocabulary

from ..export import GraphSpec, export_graphs, read_weights
from .networks import PaperNetwork, PointerNetwork
from .settings import Settings

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Model(Generic[S]):
    """A network with all that its folder needs."""

    settings: S
    vocabulary: Vocabulary
    network: PointerNetwork
    origin: str

    def export(self, out: Path, examples: int) -> None:
        network, settings = self.network, self.settings
        words = torch.full((1, 3), END)
        inputs = {"source": words, "query": words[:, :2]} if isinstance(network, PaperNetwork) else {"source": words}
        with torch.no_grad():
            states, keys, state = network.encode(*inputs.values())
        beams = {"previous": torch.full((2,), START), "state": state.repeat(2, 1), "states": states, "keys": keys}
        graphs = {
            "encode": GraphSpec(network.encode, inputs, ["states", "keys", "state"]),
            "step": GraphSpec(network.step, beams, ["generator", "attention", "switch", "next_state"]),
        }
        export_graphs(network, graphs, out)
        self.vocabulary.write(out)
        stored = asdict(settings) | {"glove": settings.glove and settings.glove.name}
        folder = seal_folder(out, preset=settings.preset, architecture=settings.ARCHITECTURE, settings=stored)
        parameters = sum(parameter.numel() for parameter in network.parameters())
        (out / CARD).write_text(
            f"# {folder.id}\n\n"
            f"Snippetizer's preset `{settings.preset}`: {parameters:,} parameters, trained from {self.origin} "
            f"on {examples:,} examples. `config.json` has the settings.\n\n"
            "Before you share this model, add where its data came from, that data's terms, and its scores.\n",
            encoding="utf-8",
        )


def start(
    build: Callable[[S, int], PointerNetwork], settings: S, texts: Iterable[Sequence[str]], init: Path | None
) -> Model[S]:
    """A new network for the words of `texts`, or else the one in `init`, with its sizes and vocabulary."""
    if init is None:
        vocabulary = Vocabulary.count(texts, settings.words)
        network = build(settings, len(vocabulary.words))
        if settings.glove:
            network.embeddings.start_from_glove(settings.glove, vocabulary)
        return Model(settings, vocabulary, network, settings.glove.name if settings.glove else "random weights")
    folder = open_folder(init)
    if folder.preset != settings.preset:
        raise SnippetizerError(f"{init} holds a '{folder.preset}' model. To train it further, use that --preset.")
    settings = replace(settings, **{name: folder.settings[name] for name in settings.SIZES})
    vocabulary = Vocabulary.read(folder)
    network = build(settings, len(vocabulary.words))
    network.load_state_dict(read_weights(folder))
    return Model(settings, vocabulary, network, folder.id)
