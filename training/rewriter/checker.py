"""The learnt check. It reads a draft as an edit of the source, on the encoder's states, so it needs no second pass."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from snippetizer.rewrite import VERDICTS
from snippetizer.runtime.inputs import MAX_WORDS, ROLES
from snippetizer.runtime.words import FIRST_WORD

from .encoder import MASKED, Layer

_FIRST_DROPPED_ROLE = 8


class Checker(nn.Module):
    def __init__(self, size: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.functions = nn.Embedding(FIRST_WORD, size)
        self.roles = nn.Embedding(ROLES, size)
        self.orphaned = nn.Embedding(ROLES, size)
        self.places = nn.Embedding(FIRST_WORD + MAX_WORDS, size)
        nn.init.normal_(self.places.weight, std=0.1)
        self.surroundings = nn.Linear(3 * size, size)
        self.norm = nn.LayerNorm(size)
        self.layers = nn.ModuleList(Layer(size, 4, 2 * size, dropout) for _ in range(layers))
        self.verdict = nn.Sequential(nn.Linear(2 * size, size), nn.GELU(), nn.Linear(size, len(VERDICTS)))

    def forward(self, syntax: Tensor, heads: Tensor, owners: Tensor, layout: Tensor) -> Tensor:
        """`[drafts, VERDICTS]` logits.

        Args:
            syntax: `[sentences, words, size]`.
            heads: `[sentences, words, words]`, the probability that a word depends on another.
            owners: `[drafts]`, each draft's sentence.
            layout: `[drafts, length, 2]`, from `edit_layout`.
        """
        syntax, heads = syntax[owners], heads[owners]
        symbols, roles = layout[:, :, 0], layout[:, :, 1]
        words = torch.arange(syntax.shape[1], device=syntax.device) + FIRST_WORD
        is_word = (symbols[:, :, None] == words).float()
        dropped = is_word.transpose(1, 2) @ (roles >= _FIRST_DROPPED_ROLE)[:, :, None].float()
        own_head = is_word @ heads
        own = is_word @ syntax + self.functions(symbols.clamp(max=FIRST_WORD - 1)) * (symbols < FIRST_WORD)[:, :, None]
        before = functional.pad(own[:, :-1], (0, 0, 1, 0))
        cut_from_it = is_word @ heads.transpose(1, 2) @ (syntax * dropped)
        x = own + self.surroundings(torch.cat([before, own_head @ syntax, cut_from_it], 2))
        x = self.norm(x + self.roles(roles) + self.orphaned(roles) * (own_head @ dropped) + self.places(symbols))
        padding = (roles == 0).float()
        for layer in self.layers:
            x = layer(x, padding[:, None, None, :] * MASKED)
        real = 1 - padding[:, :, None]
        pooled = torch.cat([(x + padding[:, :, None] * MASKED).amax(1), (x * real).sum(1) / real.sum(1)], 1)
        logits: Tensor = self.verdict(pooled)
        return logits.float()
