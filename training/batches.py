"""Length-bucketed batches, each a function of its step alone: this is what lets a run resume exactly."""

import math
import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import DataLoader, Dataset

from snippetizer.runtime import inputs

from .plan import Batch, Stage

# Batches are cut from sorted pools of this many: little padding, yet different neighbours in every epoch.
POOL = 50

Numbers = NDArray[np.int32]


def padded(rows: Sequence[Sequence[int] | Numbers], fill: int = 0) -> torch.Tensor:
    """Rows of whole numbers, filled on the right to the length of the longest."""
    return torch.from_numpy(inputs.padded(rows, fill))


def steps_in_epoch(stage: Stage[Any], processes: int) -> int:
    return math.ceil(len(stage.train) / (stage.batch_size * processes))


class Batches(Dataset[Batch]):
    """One process's training batch for each step of a stage."""

    def __init__(self, stage: Stage[Any], seed: int, rank: int = 0, processes: int = 1) -> None:
        self.stage, self.seed, self.rank, self.processes = stage, seed, rank, processes
        self.lengths = np.array([stage.length(example) for example in stage.train])
        self.epoch = -1
        self.order: list[NDArray[np.int64]] = []

    def __getitem__(self, step: int) -> Batch:
        epoch, place = divmod(step, steps_in_epoch(self.stage, self.processes))
        if epoch != self.epoch:
            self.epoch, self.order = epoch, self._order(epoch)
        shared = self.order[place]
        # Every process needs a batch, even where an epoch's last has fewer examples than there are processes.
        own = shared[self.rank % len(shared) :: self.processes]
        generator = random.Random(f"{self.seed} {self.stage.name} {step} {self.rank}")
        return self.stage.collate([self.stage.train[index] for index in own.tolist()], generator)

    def _order(self, epoch: int) -> list[NDArray[np.int64]]:
        size = self.stage.batch_size * self.processes
        grouping = np.random.default_rng([self.seed, 0 if self.stage.fixed_batches else epoch])
        shuffled = grouping.permutation(len(self.lengths))
        batches = []
        for pool in np.split(shuffled, range(size * POOL, len(shuffled), size * POOL)):
            batches += np.split(pool[np.argsort(self.lengths[pool], kind="stable")], range(size, len(pool), size))
        return [batches[index] for index in np.random.default_rng([self.seed, epoch, 1]).permutation(len(batches))]

    def load(self, steps: range, device: torch.device, workers: int) -> Iterator[Batch]:
        """The batches of these steps, on the device. Workers prepare the next ones meanwhile."""
        loader = DataLoader(self, batch_size=None, sampler=steps, num_workers=workers, pin_memory=device.type == "cuda")
        return (to_device(batch, device) for batch in loader)


def validation_batches(stage: Stage[Any]) -> list[tuple[int, Batch]]:
    """The stage's validation batches, each with its number of examples."""
    examples = sorted(stage.validation, key=stage.length)
    groups = [examples[start : start + stage.batch_size] for start in range(0, len(examples), stage.batch_size)]
    return [(len(group), stage.collate(group, random.Random(number))) for number, group in enumerate(groups)]


def to_device(batch: Batch, device: torch.device) -> Batch:
    return {name: tensor.to(device, non_blocking=True) for name, tensor in batch.items()}
