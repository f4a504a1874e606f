"""A BERT encoder that works on packed pieces, so that nothing but attention is spent on padding."""

import re
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from snippetizer.runtime.inputs import MARKS, ROOMS

MASKED = -1e4


def take(rows: Tensor, places: Tensor) -> Tensor:
    """`rows[places]`, where a place of -1 is padding and gets some row."""
    return functional.embedding(places.clamp(min=0), rows)


class Layer(nn.Module):
    """A post-norm transformer layer, on `[batch, length, size]` or on packed `[pieces, size]`."""

    def __init__(self, size: int, heads: int, inner: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.head_size = heads, size // heads
        self.attend = nn.Linear(size, 3 * size)
        self.mix = nn.Linear(size, size)
        self.widen = nn.Linear(size, inner)
        self.narrow = nn.Linear(inner, size)
        self.attention_norm, self.output_norm = nn.LayerNorm(size, 1e-12), nn.LayerNorm(size, 1e-12)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, mask: Tensor, packing: tuple[Tensor, Tensor] | None = None) -> Tensor:
        """`mask` `[batch, 1, 1, length]` is added to the attention. `packing` is `encoder_inputs`' grid and slots."""
        projected = self.attend(x)
        if packing:
            projected = take(projected, packing[0])
        query, key, value = (
            part.reshape(part.shape[0], -1, self.heads, self.head_size).transpose(1, 2)
            for part in projected.split(self.heads * self.head_size, dim=-1)
        )
        weights = (query @ key.transpose(2, 3) * self.head_size**-0.5 + mask).softmax(-1)
        attended = (weights @ value).transpose(1, 2).flatten(2)
        if packing:
            attended = functional.embedding(packing[1], attended.flatten(0, 1))
        x = self.attention_norm(x + self.dropout(self.mix(attended)))
        result: Tensor = self.output_norm(x + self.dropout(self.narrow(functional.gelu(self.widen(x)))))
        return result


class Encoder(nn.Module):
    """BERT, told for each piece its match with the query, its case, and the limit as a share of the sentence."""

    def __init__(self, vocabulary: int, size: int, layers: int, heads: int, inner: int, dropout: float) -> None:
        super().__init__()
        self.pieces = nn.Embedding(vocabulary, size)
        self.segments = nn.Embedding(2, size)
        self.positions = nn.Embedding(512, size)
        self.marks = nn.Embedding(MARKS, size)
        self.rooms = nn.Embedding(ROOMS, size)
        nn.init.zeros_(self.marks.weight)
        nn.init.zeros_(self.rooms.weight)
        self.norm = nn.LayerNorm(size, 1e-12)
        self.dropout = nn.Dropout(dropout)
        self.layers = nn.ModuleList(Layer(size, heads, inner, dropout) for _ in range(layers))

    def forward(self, tokens: Tensor, rooms: Tensor, grid: Tensor, slots: Tensor) -> Tensor:
        """`[pieces, size]`, from the arrays of `encoder_inputs`."""
        x = self.pieces(tokens[:, 0]) + self.segments(tokens[:, 1]) + self.positions(tokens[:, 2])
        states: Tensor = self.dropout(self.norm(x + self.marks(tokens[:, 3]) + self.rooms(rooms)))
        mask = (grid < 0)[:, None, None, :].float() * MASKED
        for layer in self.layers:
            states = layer(states, mask, (grid, slots))
        return states


_BERT_NAMES = {
    "embeddings.word_embeddings": "pieces",
    "embeddings.token_type_embeddings": "segments",
    "embeddings.position_embeddings": "positions",
    "embeddings.LayerNorm": "norm",
    "encoder.layer": "layers",
    "attention.output.dense": "mix",
    "attention.output.LayerNorm": "attention_norm",
    "intermediate.dense": "widen",
    "output.dense": "narrow",
    "output.LayerNorm": "output_norm",
    "attention.self.query": "attend",
}


def from_bert(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The weights of a `transformers.BertModel`, under `Encoder`'s names."""
    renamed = {}
    for name, weight in state.items():
        if ".query." in name:
            weight = torch.cat([state[name.replace("query", part)] for part in ("query", "key", "value")])
        renamed[re.sub("|".join(_BERT_NAMES), lambda match: _BERT_NAMES[match.group()], name)] = weight
    return renamed
