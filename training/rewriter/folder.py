"""Exports a rewriter as a model folder."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor

from snippetizer.rewrite import ARCHITECTURE
from snippetizer.runtime.folder import CARD, TOKENIZER, seal_folder
from snippetizer.runtime.inputs import Reader, edit_layout, encoder_inputs, padded
from snippetizer.runtime.words import FIRST_WORD, split_words

from ..export import GraphSpec, export_graphs
from .network import Rewriter

DECODING = {"beam": 3, "drafts": 3, "strictness": 0.7}


def write_folder(network: Rewriter, tokenizer: Tokenizer, facts: Mapping[str, object], out: Path) -> None:
    """`facts` go on the model card."""
    export_graphs(network, _graphs(network, tokenizer), out)
    tokenizer.save(str(out / TOKENIZER), pretty=False)
    settings = {"sizes": dataclasses.asdict(network.sizes), **DECODING}
    folder = seal_folder(out, preset="default", architecture=ARCHITECTURE, settings=settings)
    rows = "".join(f"| {name} | {value} |\n" for name, value in facts.items())
    card = (
        f"# {folder.id}\n\nShortens one English sentence for a query, in the sentence's own words, and judges its "
        f"drafts.\nMade by `snippetizer train --preset default`.\n\n| | |\n|---|---|\n{rows}\n"
        "Before you share it, add the data's source and terms, and its scores from `snippetizer eval --model`.\n"
    )
    (out / CARD).write_text(card, encoding="utf-8")


@torch.no_grad()
def _graphs(network: Rewriter, tokenizer: Tokenizer) -> dict[str, GraphSpec]:
    def encode(*inputs: Tensor) -> tuple[Tensor, ...]:
        encoding = network.encode(*inputs)
        return encoding.memory, encoding.syntax, encoding.arcs.softmax(2), encoding.relevance

    def judge(*inputs: Tensor) -> Tensor:
        return torch.softmax(network.checker(*inputs), 1)

    readings = [Reader(tokenizer).read("ferry", split_words(text)) for text in ("The ferry is late.", "It sails.")]
    reading = {name: torch.from_numpy(array) for name, array in encoder_inputs(readings, [20, 20]).items()}
    memory, syntax, heads, _ = encode(*reading.values())
    beams = (len(readings), 3)
    writing = {
        "memory": memory,
        "spacing": torch.ones(*memory.shape[:2], 3),
        "last": torch.full(beams, FIRST_WORD),
        "hidden": torch.zeros(*beams, memory.shape[2]),
        "place": torch.ones(*beams, 2),
        "used": torch.zeros(*beams, memory.shape[1]),
    }
    layout = torch.from_numpy(padded([edit_layout([FIRST_WORD], 3)] * 3))
    judging = {"syntax": syntax, "heads": heads, "owners": torch.tensor([0, 0, 1]), "layout": layout}
    return {
        "encoder": GraphSpec(encode, reading, ["memory", "syntax", "heads", "relevance"]),
        "decoder": GraphSpec(network.decoder.step, writing, ["log_probs", "new_hidden", "new_place", "new_used"]),
        "checker": GraphSpec(judge, judging, ["verdicts"]),
    }
