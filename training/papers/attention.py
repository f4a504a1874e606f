"""Attention over the source."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

# Stands for minus infinity, which would put NaN in gradients.
NEVER = -1e9


class Memory(NamedTuple):
    """The encoded source. When decoding one text, B is 1 here and serves every beam."""

    states: Tensor  # [B, S, H]
    keys: Tensor  # [B, S, any]: the part of the attention's work that is the same at every step
    mask: Tensor  # [B, S]


def attend(scores: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
    """Scores [B, T, S] -> the contexts [B, T, H] and the logarithm of the attention [B, T, S]."""
    log_attention = scores.float().masked_fill(~memory.mask[:, None], NEVER).log_softmax(-1)
    return log_attention.exp() @ memory.states, log_attention


class DotAttention(nn.Module):
    """e_ti = s_t · W h_i / √H, for all steps at once."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.key = nn.Linear(size, size, bias=False)
        self.scale = size**-0.5

    def forward(self, queries: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        return attend(queries * self.scale @ memory.keys.transpose(1, 2), memory)


class AdditiveAttention(nn.Module):
    """e_ti = v · tanh(W [h_i, query] + b), for one step. With `coverage`, W also reads the attention so far."""

    def __init__(self, states: int, query: int, size: int, coverage: bool) -> None:
        super().__init__()
        self.key = nn.Linear(states, size, bias=False)
        self.query = nn.Linear(query, size)
        self.score = nn.Linear(size, 1, bias=False)
        # There even when unused, so that `--init` can add coverage to a model that was trained without it.
        self.coverage = nn.Parameter(torch.zeros(size), requires_grad=coverage)
        self.covers = coverage

    def forward(self, query: Tensor, covered: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        """The query [B, any] and the attention so far [B, S] -> the context [B, H] and the log attention [B, S]."""
        hidden = memory.keys + self.query(query)[:, None]
        if self.covers:
            hidden = hidden + covered[..., None].to(hidden.dtype) * self.coverage.to(hidden.dtype)
        context, log_attention = attend(self.score(hidden.tanh()).transpose(1, 2), memory)
        return context[:, 0], log_attention[:, 0]
