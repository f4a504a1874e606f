"""A GRU that points at a source word or writes a function word, in one softmax."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from snippetizer.runtime.words import FIRST_WORD, START

from .encoder import MASKED

_BACK, _FORWARD = 4, 16  # jumps beyond these share a bias
_DISTANCES = _BACK + _FORWARD + 2
_CLOSE = 10.0  # characters over which "it will fit" turns into "it will not"


def rows_at(table: Tensor, places: Tensor) -> Tensor:
    """From `[batch, rows, size]`, the rows at `[batch, count]`."""
    offsets = torch.arange(table.shape[0], device=table.device)[:, None] * table.shape[1]
    return functional.embedding(places + offsets, table.flatten(0, 1))


class Decoder(nn.Module):
    """Each step is fed the last symbol, the source word after the last one copied, and the characters left.

    Shapes: `memory` is `[batch, symbols, size]` and `spacing` `[batch, symbols, 3]`. The other arguments have a second
    axis of steps in `forward`, and of beams in `step`.
    """

    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.size = size
        self.room = nn.Linear(5, size)
        self.gru = nn.GRU(2 * size, size, batch_first=True)
        self.aim = nn.Linear(2 * size, size + _DISTANCES + 2)
        self.bend = nn.Linear(size, size)
        self.dropout = nn.Dropout(dropout)

    def forward(self, memory: Tensor, spacing: Tensor, symbols: Tensor, limits: Tensor) -> Tensor:
        """`[batch, steps, symbols]`: the log-probabilities at each step of `symbols`, given those before it."""
        last = functional.pad(symbols[:, :-1], (1, 0), value=START)
        steps = torch.arange(last.shape[1], device=last.device)
        copied = last >= FIRST_WORD
        pointer = last.gather(1, (steps * copied).cummax(1).values).clamp(min=FIRST_WORD - 1)
        left = limits[:, None] + 1 - spacing[:, :, 0].gather(1, last).cumsum(1)
        used = (self._is(last, memory) * copied[:, :, None]).cumsum(1)
        x = self._input(memory, spacing, last, pointer, left)
        with torch.autocast(x.device.type, enabled=False):  # cuDNN would use float16, whose gradients underflow
            hidden, _ = self.gru(x.float())
        return self._log_probs(memory, spacing, hidden, pointer, left, used)

    def step(
        self, memory: Tensor, spacing: Tensor, last: Tensor, hidden: Tensor, place: Tensor, used: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """One step for each beam. `place` `[batch, beams, 2]` is the last word copied and the characters left."""
        copied = last >= FIRST_WORD
        pointer = torch.where(copied, last, place[:, :, 0].long())
        left = place[:, :, 1] - spacing[:, :, 0].gather(1, last)
        used = used + self._is(last, memory) * copied[:, :, None].float()
        weights = dict(self.gru.named_parameters())
        x = self._input(memory, spacing, last, pointer, left)
        given, (gates, candidate) = (
            torch.split(functional.linear(source, weights[f"weight_{name}"], weights[f"bias_{name}"]), 2 * self.size, 2)
            for source, name in ((x, "ih_l0"), (hidden, "hh_l0"))
        )
        reset, update = torch.split((given[0] + gates).sigmoid(), self.size, 2)
        new = (given[1] + reset * candidate).tanh()
        hidden = new + update * (hidden - new)
        log_probs = self._log_probs(memory, spacing, hidden, pointer, left, used)
        return log_probs, hidden, torch.stack([pointer.float(), left], 2), used

    @staticmethod
    def _is(symbols: Tensor, memory: Tensor) -> Tensor:
        return (symbols[:, :, None] == torch.arange(memory.shape[1], device=memory.device)).float()

    def _input(self, memory: Tensor, spacing: Tensor, last: Tensor, pointer: Tensor, left: Tensor) -> Tensor:
        # Past the sentence's last word comes the end symbol, 0, whether or not the batch has padding there.
        ahead = (pointer + 1) % memory.shape[1]
        ahead = ahead * (spacing[:, :, 0].gather(1, ahead) < 1e5).long()
        slack = (left[:, :, None] - rows_at(spacing, ahead)) / _CLOSE
        room = torch.cat([slack, left[:, :, None] / left.new_tensor([25.0, 100.0])], 2).tanh()
        result: Tensor = self.dropout(torch.cat([rows_at(memory, last), rows_at(memory, ahead) + self.room(room)], 2))
        return result

    def _log_probs(
        self, memory: Tensor, spacing: Tensor, hidden: Tensor, pointer: Tensor, left: Tensor, used: Tensor
    ) -> Tensor:
        keys = memory.transpose(1, 2)
        slack = left[:, :, None, None] - spacing[:, None]
        ruled_out = ((slack[:, :, :, 0] < 0).float() + used) * MASKED
        glimpse = (hidden @ keys * 0.25 + ruled_out).softmax(-1) @ memory
        aim, jumps, thrift = self.aim(self.dropout(torch.cat([hidden, glimpse], 2))).split(
            [self.size, _DISTANCES, 2], 2
        )
        symbols = torch.arange(memory.shape[1], device=memory.device)
        distance = (symbols - pointer[:, :, None]).clamp(-_BACK, _FORWARD) + _BACK + 1
        # Whether the run that starts at a word would reach its next pause, or the sentence's end, within the limit.
        reach = ((slack[:, :, :, 1:] / _CLOSE).tanh() @ thrift[:, :, :, None])[:, :, :, 0]
        bias = jumps.gather(2, distance * (symbols >= FIRST_WORD).long()) + reach
        scores = (aim + self.bend(functional.gelu(aim))) @ keys * 0.25
        result: Tensor = (scores.float() + bias + ruled_out).log_softmax(-1)
        return result
