"""The quasi-recurrent layer of Bradbury et al. (2016): a convolution over all steps at once, then fo-pooling."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad


class Convolution(nn.Module):
    """Gives Z, F and O for each window of `width` steps. The caller's padding makes it centred or masked."""

    def __init__(self, inputs: int, size: int, width: int) -> None:
        super().__init__()
        self.width = width
        # A product with the joined windows, not a Conv1d, because products are what export turns to int8.
        self.linear = nn.Linear(inputs * width, 3 * size)

    def forward(self, padded: Tensor, bias: Tensor | float = 0.0) -> tuple[Tensor, Tensor, Tensor]:
        """[B, T + width - 1, inputs] -> three of [B, T, H], in float32, which pooling needs."""
        windows = [padded[:, start : start + 1 - self.width or None] for start in range(self.width)]
        z, f, o = (self.linear(torch.cat(windows, -1)).float() + bias).chunk(3, -1)
        return z.tanh(), f.sigmoid(), o.sigmoid()


def pool(forget: Tensor, update: Tensor, longest: int) -> Tensor:
    """c_t = forget_t * c_(t-1) + update_t from c_0 = 0, over [B, T, H], as a parallel scan.

    Each round doubles the run of steps that every position has taken in, so log2(longest) rounds serve any T up to
    `longest`. That count is an argument because an exported graph must not depend on its example's length.
    """
    for level in range((longest - 1).bit_length()):
        update = update + forget * _delay(update, 2**level)
        forget = forget * _delay(forget, 2**level)
    return update


def _delay(steps: Tensor, count: int) -> Tensor:
    return pad(steps, (0, 0, count, 0))[:, :-count]
