"""Whether a preset trains on a device, and computes there what it does on the CPU. It needs no data or download."""

import copy
import random
import string
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import Tensor, nn

from . import loop
from .batches import to_device
from .datasets.folder import Kind, Row, write_dataset
from .datasets.rows import Headline, Query, Reference, Rewrite, Story
from .devices import Team
from .plan import Batch
from .presets import bundled_for, plan_for, settings_for

# bfloat16 keeps under three digits. A fault in masking or in a kernel moves these figures by far more.
MOST_LOSS_ERROR = 0.02
LEAST_COSINE = 0.98
_COMPARED_EXAMPLES = 8


@dataclass(frozen=True)
class Result:
    """`before` and `after` are losses, and `cosine` is between the gradients on the CPU and on the device."""

    batch_size: int
    examples_a_second: float
    before: float
    after: float
    loss_error: float
    cosine: float

    @property
    def passed(self) -> bool:
        return self.after < self.before and self.loss_error <= MOST_LOSS_ERROR and self.cosine >= LEAST_COSINE


def check(preset: str, team: Team, steps: int) -> Result:
    """Trains the preset at its full size on two batches of made-up text, and times the later half of the steps."""
    with TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        kind: Kind = "headlines" if preset.startswith("headline") else "queries"
        write_dataset(data, kind, (("train", row) for row in _rows(preset)))
        team.seed(0)
        settings = settings_for(preset, {"dropout": "0"})
        plan = plan_for(preset, settings, data, bundled_for(preset) if preset == "default" else None)
        stage = plan.stages[-1]
        stage = replace(stage, train=stage.train[: 2 * stage.batch_size], epochs=steps / 2, validations=2)
        batch = stage.collate(list(stage.train[:_COMPARED_EXAMPLES]), random.Random(0))

        before, expected = _loss_and_gradient(plan.network, batch, Team(torch.device("cpu")))
        loss, gradient = _loss_and_gradient(plan.network, batch, team)
        rows: list[loop.Row] = []
        loop.train(replace(plan, stages=[stage]), loop.Run(out=Path(scratch, "run")), team, rows.append)
        after, _ = _loss_and_gradient(plan.network, batch, team)
    middle, end = next(row for row in rows if row["progress"] >= 0.5), rows[-1]
    speed = (end["step"] - middle["step"]) * stage.batch_size / (end["seconds"] - middle["seconds"])
    cosine = torch.cosine_similarity(gradient.double(), expected.double(), dim=0).item()
    return Result(stage.batch_size, speed, before, after, abs(loss - before) / before, cosine)


def _loss_and_gradient(network: nn.Module, batch: Batch, team: Team) -> tuple[float, Tensor]:
    # In training mode, outside which cuDNN's GRU has no gradient.
    network = copy.deepcopy(network).to(team.device).train()
    with team.autocast():
        loss = network(to_device(batch, team.device))["loss"]
    loss.backward()
    return loss.item(), torch.cat([each.grad.flatten() for each in network.parameters() if each.grad is not None]).cpu()


def _rows(preset: str) -> Iterator[Row]:
    """Random words, in texts as long as real ones, and enough of them to fill the generator."""
    generator = random.Random(0)

    def words(least: int, most: int) -> list[str]:
        count = generator.randint(least, most)
        return ["".join(generator.choices(string.ascii_lowercase, k=4)) for _ in range(count)]

    for number in map(str, range(240 if preset == "paper" else 800)):
        source = words(600, 900) if preset == "paper" else words(25, 45)
        text, name = " ".join(source) + ".", source[3]
        if preset == "paper":
            summary = Reference(" ".join([name, *words(10, 16)]), ((0, len(name)),))
            yield Story(number, text, (Query(number, name, (summary,)),))
        elif preset == "default":
            yield Rewrite(name, text, " ".join(source[2:18]) + ".")
        else:
            yield Headline(number, text, " ".join([*source[3:8], *words(2, 5)]))
