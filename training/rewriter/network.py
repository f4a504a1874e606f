"""The whole rewriter: one encoder under a decoder, a checker and a few side tasks, and their losses."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from snippetizer.runtime.words import FIRST_WORD

from ..plan import Batch
from .checker import Checker
from .decoder import Decoder
from .encoder import MASKED, Encoder, take
from .syntax import RELATIONS

_ARC_SIZE = 96
_WEIGHTS = {
    "writing": 1.0,
    "ranking": 0.03,
    "verdict": 0.5,
    "kept": 0.3,
    "syntax": 0.2,
    "relevance": 0.2,
    "answer": 0.05,
}


@dataclass(frozen=True)
class Sizes:
    vocabulary: int
    size: int
    layers: int
    heads: int
    inner: int
    decoder_size: int
    checker_size: int
    checker_layers: int


@dataclass(frozen=True)
class Encoding:
    """What the encoder makes of a batch. The last four are logits."""

    memory: Tensor  # [batch, symbols, decoder_size]
    syntax: Tensor  # [batch, words, checker_size]
    arcs: Tensor  # [batch, words, words]
    relations: Tensor  # [batch, words, RELATIONS]
    tags: Tensor  # [batch, words, 2]: whether the word is kept, and whether it is in the answer
    relevance: Tensor  # [batch]


class Rewriter(nn.Module):
    def __init__(self, sizes: Sizes, dropout: float) -> None:
        super().__init__()
        self.sizes = sizes
        self.encoder = Encoder(sizes.vocabulary, sizes.size, sizes.layers, sizes.heads, sizes.inner, dropout)
        self._parts = [sizes.decoder_size, sizes.checker_size, _ARC_SIZE, _ARC_SIZE, len(RELATIONS), 2]
        self.project = nn.Linear(sizes.size, sum(self._parts))
        self.hints = nn.Linear(len(RELATIONS) + 2, sizes.decoder_size + sizes.checker_size)
        self.functions = nn.Embedding(FIRST_WORD, sizes.decoder_size)
        nn.init.normal_(self.functions.weight, std=0.3)
        self.distances = nn.Embedding(17, 1)
        self.relevance = nn.Linear(sizes.size, 1)
        self.decoder = Decoder(sizes.decoder_size, dropout)
        self.checker = Checker(sizes.checker_size, sizes.checker_layers, dropout)
        self.dropout = nn.Dropout(dropout)

    def encode(self, tokens: Tensor, rooms: Tensor, grid: Tensor, slots: Tensor, firsts: Tensor) -> Encoding:
        states = self.dropout(self.encoder(tokens, rooms, grid, slots))
        memory, syntax, child, parent, relations, tags = self.project(take(states, firsts)).split(self._parts, 2)
        hints = self.hints(torch.cat([relations.softmax(2), tags.sigmoid()], 2)).split(self._parts[:2], 2)
        places = torch.arange(firsts.shape[1], device=firsts.device)
        nearness = self.distances((places - places[:, None]).clamp(-8, 8) + 8)[:, :, 0]
        arcs = child @ parent.transpose(1, 2) * 0.25 + nearness + (firsts < 0)[:, None].float() * MASKED
        functions = self.functions(torch.arange(FIRST_WORD, device=firsts.device)).expand(firsts.shape[0], -1, -1)
        memory = torch.cat([functions, (memory + hints[0]).float()], 1)
        relevance = self.relevance(take(states, grid[:, 0]))[:, 0]
        return Encoding(memory, syntax + hints[1], arcs, relations, tags, relevance)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """The losses. See `examples.collate` for the batch; a label below zero is unknown."""
        encoding = self.encode(*(batch[name] for name in ("tokens", "rooms", "grid", "slots", "firsts")))
        owners, symbols = batch["owners"], batch["symbols"]
        log_probs = self.decoder(
            encoding.memory[owners], batch["spacing"][owners], symbols.clamp(min=0), batch["limits"][owners]
        )
        real = symbols >= 0
        totals = (log_probs.gather(2, symbols.clamp(min=0)[:, :, None])[:, :, 0].clamp(min=-30) * real).sum(1)
        logits = self.checker(encoding.syntax, encoding.arcs.softmax(2), owners, batch["layout"])
        verdicts, weights, targets = batch["verdicts"], batch["weights"], batch["targets"]
        losses = {
            "writing": -(totals * targets).sum() / (real.sum(1) * targets).sum().clamp(min=1),
            "ranking": _ranking(totals, owners, batch["rivals"], len(encoding.memory)),
            "verdict": _mean(functional.cross_entropy(logits, verdicts, reduction="none"), weights),
            "kept": _binary(encoding.tags[:, :, 0], batch["kept"]),
            "syntax": _choice(encoding.arcs, batch["heads"]) + _choice(encoding.relations, batch["relations"]),
            "relevance": _binary(encoding.relevance, batch["relevant"]),
            "answer": 5 * _binary(encoding.tags[:, :, 1], batch["answer"]),
        }
        return {"loss": torch.stack([_WEIGHTS[name] * loss for name, loss in losses.items()]).sum(), **losses}


def _ranking(totals: Tensor, owners: Tensor, rivals: Tensor, sentences: int) -> Tensor:
    """Sets the writer against its own faults: of a sentence's judged drafts, the good ones should be the likely.

    `rivals` is 1 for a good draft, 0 for a bad one and -1 for one that takes no part.
    """
    own = owners == torch.arange(sentences, device=owners.device)[:, None]
    good, bad = own & (rivals == 1), own & (rivals == 0)
    odds = totals.where(bad, MASKED).logsumexp(1) - totals.where(good, MASKED).logsumexp(1)
    return _mean(functional.softplus(odds), good.any(1) & bad.any(1))


def _mean(losses: Tensor, weights: Tensor) -> Tensor:
    return (losses * weights).sum() / weights.sum().clamp(min=1)


def _binary(logits: Tensor, labels: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(logits.float(), labels.clamp(min=0).float(), reduction="none")
    return _mean(losses, labels >= 0)


def _choice(logits: Tensor, labels: Tensor) -> Tensor:
    losses = functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten().clamp(min=0), reduction="none")
    return _mean(losses, labels.flatten() >= 0)
