"""Where training runs: one device, or one for each process under torchrun."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import distributed, nn

from snippetizer.errors import SnippetizerError

Item = TypeVar("Item")


@dataclass(frozen=True)
class Team:
    """This process's place among those that train together."""

    device: torch.device
    rank: int = 0
    processes: int = 1

    def autocast(self) -> torch.autocast:
        """bfloat16 on a GPU that has it. It has float32's range, so the loss needs no scaling."""
        wanted = self.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast(self.device.type, torch.bfloat16, enabled=wanted)

    def seed(self, seed: int) -> None:
        torch.default_generator.manual_seed(seed)
        if self.device.type == "cuda":
            torch.cuda.manual_seed(seed)

    def share(self, network: nn.Module) -> nn.Module:
        """The network, with its gradients averaged over the processes."""
        if self.processes == 1:
            return network
        return nn.parallel.DistributedDataParallel(network, find_unused_parameters=True)

    def largest(self, value: float) -> float:
        """The largest of the processes' values."""
        if self.processes == 1:
            return value
        shared = torch.tensor(value, dtype=torch.float64)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return shared.item()

    def gather(self, items: list[Item]) -> list[Item]:
        """The items of every process. They travel as JSON, since PyTorch's own way is pickle."""
        if self.processes == 1:
            return items
        data = json.dumps(items).encode()
        size = int(self.largest(len(data)))
        parts = [torch.empty(size, dtype=torch.uint8) for _ in range(self.processes)]
        distributed.all_gather(parts, torch.frombuffer(bytearray(data.ljust(size)), dtype=torch.uint8))
        return [item for part in parts for item in json.loads(part.numpy().tobytes())]


@contextmanager
def join(device: str) -> Iterator[Team]:
    """Take up `cpu`, `cuda` or `auto`, and meet the other processes if torchrun started this one."""
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cuda":
        if not torch.cuda.is_available():
            raise SnippetizerError("PyTorch finds no CUDA device. Install its CUDA build, or use --device cpu.")
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Team(torch.device(device))
        return
    distributed.init_process_group("cpu:gloo,cuda:nccl" if device == "cuda" else "gloo")
    try:
        yield Team(torch.device(device), distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
