"""Encoders. Each maps embeddings [B, S, E] and a mask [B, S] to its top states [B, S, H] and each layer's last [B, H].

Padding comes after the words. Half of a state reads left to right, and half right to left.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from .qrnn import Convolution, pool


class GRU(nn.Module):
    """One forward GRU layer."""

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, size, batch_first=True)

    def forward(self, inputs: Tensor, state: Tensor | None = None) -> Tensor:
        """[B, T, inputs], and the state before them [B, H] -> [B, T, H]."""
        # Autocast may give cuDNN's RNNs float16, whose gradients vanish unless the loss is scaled.
        with torch.autocast(inputs.device.type, enabled=False):
            states: Tensor = self.gru(inputs.float(), None if state is None else state[None].float().contiguous())[0]
        return states


def last(states: Tensor, mask: Tensor) -> Tensor:
    """Each row's state at its last word: [B, S, H] -> [B, H]."""
    return _take(states, mask.long().sum(1, keepdim=True) - 1)[:, 0]


def _take(states: Tensor, places: Tensor) -> Tensor:
    return states.gather(1, places[..., None].expand(-1, -1, states.shape[-1]))


class GRUEncoder(nn.Module):
    def __init__(self, inputs: int, size: int, layers: int, dropout: float) -> None:
        super().__init__()
        sizes = [inputs] + [size] * (layers - 1)
        self.rightward = nn.ModuleList(GRU(each, size // 2) for each in sizes)
        self.leftward = nn.ModuleList(GRU(each, size // 2) for each in sizes)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, list[Tensor]]:
        # Mirroring a row within its own length keeps padding out of the leftward pass and, unlike packing, exports.
        counted = mask.long().cumsum(1)
        mirror = counted[:, -1:] - counted
        finals = []
        for rightward, leftward in zip(self.rightward, self.leftward, strict=True):
            states = self.dropout(states)
            right, left = rightward(states), _take(leftward(_take(states, mirror)), mirror)
            finals.append(torch.cat([last(right, mask), left[:, 0]], -1))
            states = torch.cat([right, left], -1)
        return states, finals


class QRNNEncoder(nn.Module):
    """Reads up to `longest` words."""

    def __init__(self, inputs: int, size: int, layers: int, dropout: float, width: int, longest: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Convolution(each, size, width) for each in [inputs] + [size] * (layers - 1))
        self.dropout = nn.Dropout(dropout)
        self.centring = (0, 0, width // 2, (width - 1) // 2)
        self.longest = longest

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, list[Tensor]]:
        present = mask[..., None].float()
        finals = []
        for layer in self.layers:
            z, f, o = layer(pad(self.dropout(states) * present, self.centring))
            cells = pool(_flip_half(f), _flip_half((1 - f) * z * present), self.longest)
            states = o * _flip_half(cells)
            right, left = states.chunk(2, -1)
            finals.append(torch.cat([last(right, mask), left[:, 0]], -1))
        return states, finals


def _flip_half(steps: Tensor) -> Tensor:
    right, left = steps.chunk(2, -1)
    return torch.cat([right, left.flip(1)], -1)
