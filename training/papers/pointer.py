"""The generator and the switch that end every decoder, and the two ways to train a pointer."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from snippetizer.runtime.vocabulary import PAD, UNKNOWN

from .attention import NEVER
from .decoders import Decoded


class Prediction(NamedTuple):
    log_generator: Tensor  # [B, T, V]
    log_attention: Tensor  # [B, T, S]
    switch: Tensor  # [B, T], the logit of pointing

    def generating(self, target: Tensor) -> Tensor:
        """The generator's log-probability of each target word [B, T], or of `<unk>` for one that it lacks."""
        known = target.masked_fill(target >= self.log_generator.shape[-1], UNKNOWN)
        return self.log_generator.gather(-1, known[..., None])[..., 0]


class Head(nn.Module):
    """The generator, two linear layers on [s_t, c_t], and the switch, one on [s_t, E(y_(t-1)), c_t]."""

    def __init__(self, size: int, embedding: int, bottleneck: int, words: int, dropout: float) -> None:
        super().__init__()
        self.generator = nn.Sequential(
            nn.Dropout(dropout), nn.Linear(2 * size, bottleneck), nn.Linear(bottleneck, words)
        )
        self.switch = nn.Linear(2 * size + embedding, 1)

    def forward(self, decoded: Decoded, previous: Tensor) -> Prediction:
        logits = self.generator(torch.cat([decoded.outputs, decoded.contexts], -1))
        switch = self.switch(torch.cat([decoded.outputs, previous, decoded.contexts], -1))
        return Prediction(logits.float().log_softmax(-1), decoded.log_attention, switch[..., 0].float())


def supervised_losses(prediction: Prediction, target: Tensor, places: Tensor) -> dict[str, Tensor]:
    """The first paper's three losses. `places` [B, T] has i* for a word to point at, and -1 for one to generate."""
    points = (places >= 0).float()
    pointing = prediction.log_attention.gather(-1, places.clamp(min=0)[..., None])[..., 0]
    losses = {
        "generator": -(1 - points) * prediction.generating(target),
        "attention": -points * pointing,
        "switch": binary_cross_entropy_with_logits(prediction.switch, points, reduction="none"),
    }
    return {name: _mean_by_word(loss, target) for name, loss in losses.items()}


def coverage_loss(prediction: Prediction, target: Tensor) -> Tensor:
    """How much of each step's attention falls where attention has already been (See et al., 2017)."""
    attention = prediction.log_attention.exp()
    return _mean_by_word(torch.minimum(attention, attention.cumsum(1) - attention).sum(-1), target)


def mixture_loss(prediction: Prediction, target: Tensor, source: Tensor) -> Tensor:
    """The log loss when a word may come from either the generator or the pointer, and nothing says which."""
    matches = target[:, :, None] == source[:, None, :]
    pointing = prediction.log_attention.masked_fill(~matches, NEVER).logsumexp(-1)
    # `<unk>` is no way to write a word that can be copied.
    only_copied = matches.any(-1) & (target >= prediction.log_generator.shape[-1])
    generating = prediction.generating(target).masked_fill(only_copied, NEVER)
    either = torch.logaddexp(logsigmoid(prediction.switch) + pointing, logsigmoid(-prediction.switch) + generating)
    return _mean_by_word(-either, target)


def _mean_by_word(losses: Tensor, target: Tensor) -> Tensor:
    """Each target's loss over its number of words, averaged over the batch."""
    present = target != PAD
    return (losses.masked_fill(~present, 0).sum(1) / present.sum(1)).mean()
