"""Decoders. Each maps the previous words' embeddings [B, T, E], its state and the memory to `Decoded`.

Training passes a whole target, and search one word at a time. A state is one flat tensor [B, any], so that search
can reorder beams without knowing what is in it.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .attention import AdditiveAttention, DotAttention, Memory
from .encoders import GRU
from .qrnn import Convolution, pool


class Decoded(NamedTuple):
    outputs: Tensor  # [B, T, H]
    contexts: Tensor  # [B, T, H]
    log_attention: Tensor  # [B, T, S]
    state: Tensor


class GRUDecoder(nn.Module):
    """Stacked GRUs, started from the encoder's last states. The top one attends."""

    def __init__(self, inputs: int, size: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(GRU(each, size) for each in [inputs] + [size] * (layers - 1))
        self.attention = DotAttention(size)
        self.combine = nn.Linear(2 * size, size)
        self.dropout = nn.Dropout(dropout)

    def start(self, finals: list[Tensor]) -> Tensor:
        return torch.cat(finals, -1)

    def forward(self, steps: Tensor, state: Tensor, memory: Memory) -> Decoded:
        after = []
        for layer, before in zip(self.layers, state.chunk(len(self.layers), -1), strict=True):
            steps = layer(self.dropout(steps), before)
            after.append(steps[:, -1])
        contexts, log_attention = self.attention(steps, memory)
        outputs = self.combine(torch.cat([steps, contexts], -1)).tanh()
        return Decoded(outputs, contexts, log_attention, torch.cat(after, -1))


class QRNNDecoder(nn.Module):
    """Bradbury's decoder. Its state holds, for each layer: the projection of the matching encoder layer's last state,
    the cell, and the inputs that the masked convolution will need again, so that no step is computed twice.
    """

    def __init__(self, inputs: int, size: int, layers: int, dropout: float, width: int) -> None:
        super().__init__()
        self.inputs = [inputs] + [size] * (layers - 1)
        self.layers = nn.ModuleList(Convolution(each, size, width) for each in self.inputs)
        self.summaries = nn.ModuleList(nn.Linear(size, 3 * size, bias=False) for _ in self.inputs)
        self.attention = DotAttention(size)
        self.combine = nn.Linear(2 * size, size)
        self.dropout = nn.Dropout(dropout)
        self.size, self.kept = size, width - 1

    def start(self, finals: list[Tensor]) -> Tensor:
        parts = [
            nn.functional.pad(summary(final).float(), (0, self.size + self.kept * inputs))
            for summary, final, inputs in zip(self.summaries, finals, self.inputs, strict=True)
        ]
        return torch.cat(parts, -1)

    def forward(self, steps: Tensor, state: Tensor, memory: Memory) -> Decoded:
        sizes = [part for each in self.inputs for part in (3 * self.size, self.size, self.kept * each)]
        before = torch.split(state, sizes, -1)
        after = []
        for number, (layer, inputs) in enumerate(zip(self.layers, self.inputs, strict=True)):
            summary, cell, earlier = before[3 * number : 3 * number + 3]
            padded = torch.cat([earlier.reshape(-1, self.kept, inputs), self.dropout(steps)], 1)
            z, f, o = layer(padded, summary[:, None])
            update = (1 - f) * z
            first = update[:, :1] + f[:, :1] * cell[:, None]
            cells = pool(f, torch.cat([first, update[:, 1:]], 1), int(steps.shape[1]))
            steps = o * cells
            after += [summary, cells[:, -1], padded[:, -self.kept :].flatten(1)]
        contexts, log_attention = self.attention(cells, memory)
        outputs = o * self.combine(torch.cat([cells, contexts], -1))
        return Decoded(outputs, contexts, log_attention, torch.cat(after, -1))


class QueryDecoder(nn.Module):
    """The first paper's decoder: s_t = GRU(s_(t-1), [c_t, q, E(y_(t-1))]), where c_t is found from s_(t-1).

    Its state holds s, q and the attention so far.
    """

    def __init__(self, inputs: int, size: int, query: int, attention: int, coverage: bool) -> None:
        super().__init__()
        self.attention = AdditiveAttention(size, size + inputs + query, attention, coverage)
        self.cell = nn.GRUCell(size + query + inputs, size)
        self.size, self.query = size, query

    def start(self, final: Tensor, query: Tensor, mask: Tensor) -> Tensor:
        return torch.cat([final, query, torch.zeros_like(mask, dtype=final.dtype)], -1)

    def forward(self, steps: Tensor, state: Tensor, memory: Memory) -> Decoded:
        hidden, rest = state[:, : self.size], state[:, self.size :]
        query, covered = rest[:, : self.query], rest[:, self.query :]
        results = []
        for previous in steps.unbind(1):
            context, log_attention = self.attention(torch.cat([hidden, previous, query], -1), covered, memory)
            with torch.autocast(steps.device.type, enabled=False):
                hidden = self.cell(torch.cat([context.float(), query, previous], -1), hidden)
            covered = covered + log_attention.exp()
            results.append((hidden, context, log_attention))
        outputs, contexts, log_attentions = (torch.stack(each, 1) for each in zip(*results, strict=True))
        return Decoded(outputs, contexts, log_attentions, torch.cat([hidden, query, covered], -1))
