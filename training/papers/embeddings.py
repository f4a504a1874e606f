"""The one table of word vectors that a network's parts share."""

from pathlib import Path

import torch
from torch import Tensor, nn

from snippetizer.errors import SnippetizerError
from snippetizer.runtime.vocabulary import UNKNOWN, Vocabulary


class Embeddings(nn.Module):
    def __init__(self, words: int, size: int) -> None:
        super().__init__()
        self.table = nn.Embedding(words, size)
        nn.init.normal_(self.table.weight, std=0.3)

    def forward(self, numbers: Tensor) -> Tensor:
        """Numbers past the table's end are words that can only be copied. They are read as `<unk>`."""
        vectors: Tensor = self.table(numbers.masked_fill(numbers >= self.table.num_embeddings, UNKNOWN))
        return vectors

    @torch.no_grad()
    def start_from_glove(self, path: Path, vocabulary: Vocabulary) -> None:
        """Words without a vector are drawn from a normal distribution with each dimension's mean and deviation."""
        weight = self.table.weight
        found = _read_glove(path, vocabulary, weight.shape[1])
        if len(found) < 2:
            raise SnippetizerError(f"{path} has no vectors for this dataset's words.")
        vectors = torch.stack(list(found.values()))
        weight.normal_().mul_(vectors.std(0)).add_(vectors.mean(0))
        weight[list(found)] = vectors


def _read_glove(path: Path, vocabulary: Vocabulary, size: int) -> dict[int, Tensor]:
    """Each line is a word and its numbers. In a cased file, a word's first spelling counts."""
    found: dict[int, Tensor] = {}
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for line_number, line in enumerate(lines, 1):
            word, _, rest = line.partition(" ")
            number = vocabulary.numbers.get(word.lower())
            values = rest.split() if number is not None and number not in found else []
            # word2vec's text format opens with its two sizes.
            if number is None or not values or (line_number == 1 and len(values) == 1):
                continue
            try:
                found[number] = torch.tensor([float(value) for value in values])
            except ValueError:
                continue  # a phrase that starts with the word
            if len(values) != size:
                raise SnippetizerError(
                    f"{path}, line {line_number}: the vector has {len(values)} numbers and the embedding has {size}. "
                    f"Add --set embedding={len(values)}."
                )
    return found
