"""What an architecture hands to the training loop."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from torch import Tensor, nn

from snippetizer.errors import SnippetizerError

Example = TypeVar("Example")
Batch = dict[str, Tensor]


@dataclass(frozen=True, kw_only=True)
class Stage(Generic[Example]):
    """One pass of training, with a fresh optimiser. It ends on its best weights by validation loss.

    Attributes:
        collate: Makes a batch, perhaps in a worker process. Whatever it varies must come from the generator that it
            is given, so that a resumed run sees the same batches.
        length: An example's size. Examples of like size share a batch.
        batch_size: Examples for each process.
        rates: The learning rate for each prefix of parameter names; the longest match wins, and "" matches all.
            A rate of 0 leaves those parameters as they are.
        warmup: The share of the stage over which the rates rise from zero.
        decay: Whether the rates then fall to zero in a straight line.
        weight_decay: Applies to matrices only.
        fixed_batches: Whether batches are made once and only their order changes with each epoch.
        validations: How many times the validation loss is taken, evenly spaced, the last at the end. Fewer, if
            they would take more batches than the training does.
    """

    name: str
    train: Sequence[Example]
    validation: Sequence[Example]
    collate: Callable[[list[Example], random.Random], Batch]
    length: Callable[[Example], int]
    batch_size: int
    epochs: float
    rates: Mapping[str, float]
    optimizer: Literal["adam", "sgd"] = "adam"
    warmup: float = 0.05
    decay: bool = True
    weight_decay: float = 0.0
    clip_norm: float = 1.0
    fixed_batches: bool = False
    validations: int = 8

    def __post_init__(self) -> None:
        if self.batch_size < 1:
            raise SnippetizerError("A batch needs at least one example.")


@dataclass(frozen=True)
class Plan:
    """A network and how to train it.

    Attributes:
        network: `network(batch)` returns named scalars, each a batch mean. "loss" is minimised; all are logged.
        export: Writes the model folder. The network is on the CPU, in evaluation mode, with its best weights.
    """

    network: nn.Module
    stages: Sequence[Stage[Any]]
    export: Callable[[Path], None]
