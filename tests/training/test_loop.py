import json

import pytest
import torch
from torch import nn

from snippetizer.errors import SnippetizerError
from snippetizer.training import checkpoint, loop
from snippetizer.training.batches import Batches
from snippetizer.training.devices import Team
from snippetizer.training.plan import Plan, Stage

CPU = Team(torch.device("cpu"))


class Line(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.dropout, self.second = nn.Linear(1, 8), nn.Dropout(0.1), nn.Linear(8, 1)

    def forward(self, batch):
        error = self.second(self.dropout(self.first(batch["x"]))) - batch["y"]
        return {"loss": error.square().mean(), "absolute": error.abs().mean()}


def collate(examples, generator):
    points = torch.tensor(examples)
    return {"x": points[:, :1] + generator.gauss(0, 0.01), "y": points[:, 1:]}


def stage(name="fit", slope=2, **changes):
    points = [(x / 40, slope * x / 40) for x in range(40)]
    options = {"train": points, "validation": points[::4], "batch_size": 4, "epochs": 4, "rates": {"": 0.03}}
    return Stage(name=name, collate=collate, length=lambda point: int(point[0] * 40), **options | changes)


def train(out, *stages, report=lambda row: None, **options):
    plan = Plan(Line(), stages, export=None)
    loop.train(plan, loop.Run(out=out, **options), CPU, report)
    return plan.network


def log(out, split):
    rows = [json.loads(line) for line in (out / loop.LOG).read_text().splitlines()]
    return [row for row in rows if row["split"] == split]


def test_each_stage_learns_and_logs_every_named_loss(tmp_path):
    train(tmp_path, stage("up", epochs=10), stage("down", slope=-1, epochs=10))
    last = {row["stage"]: row["losses"] for row in log(tmp_path, "validation")}
    assert list(last) == ["up", "down"]
    assert all(losses["loss"] < 0.05 and losses["absolute"] < 0.2 for losses in last.values())


def test_the_best_weights_are_kept_rather_than_the_last(tmp_path):
    misleading = stage(validation=[(1.0, 0.0)], rates={"": 0.01})
    network = train(tmp_path, misleading)
    losses = [row["losses"]["loss"] for row in log(tmp_path, "validation")]
    kept = network(loop.validation_batches(misleading)[0][1])["loss"].item()
    assert kept == pytest.approx(min(losses), abs=1e-4)
    assert kept < losses[-1] / 2


@pytest.mark.parametrize(("name", "step", "workers"), [("up", 7, 0), ("down", 1, 0), ("down", 33, 1)])
def test_an_interrupted_run_resumes_to_the_same_weights_and_log(tmp_path, name, step, workers):
    stages = stage("up"), stage("down", slope=-1)
    unbroken = train(tmp_path / "a", *stages, checkpoint_seconds=0)

    def interrupt(row):
        if (row["stage"], row["step"]) == (name, step):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "b", *stages, report=interrupt, checkpoint_seconds=0)
    rows = []
    resumed = train(tmp_path / "b", *stages, report=rows.append, checkpoint_seconds=0, workers=workers)
    assert (rows[0]["stage"], rows[0]["step"]) == (name, step)
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)
    assert [row["losses"] for row in log(tmp_path / "b", "train")] == [
        row["losses"] for row in log(tmp_path / "a", "train")
    ]


def test_a_rate_of_zero_freezes_its_parameters(tmp_path):
    network = train(tmp_path, stage(rates={"": 0.03, "first.": 0}))
    assert torch.equal(network.first.weight, Line().first.weight)
    assert not torch.equal(network.second.weight, Line().second.weight)


def test_max_steps_is_shared_among_the_stages(tmp_path):
    train(tmp_path, stage("short", epochs=1), stage("long", epochs=3), max_steps=8)
    assert {row["stage"]: row["step"] for row in log(tmp_path, "train")} == {"short": 2, "long": 6}


@pytest.mark.parametrize(("steps", "validated"), [(2, [2]), (6, [3, 6]), (40, list(range(5, 41, 5)))])
def test_a_short_run_validates_less_often(tmp_path, steps, validated):
    train(tmp_path, stage(), max_steps=steps)
    assert [row["step"] for row in log(tmp_path, "validation")] == validated


def test_a_time_limit_ends_the_run_with_a_validation(tmp_path):
    train(tmp_path, stage(epochs=1e9), max_seconds=0.05)
    assert log(tmp_path, "validation")[-1]["progress"] == 1


def test_rates_warm_up_and_decay():
    factors = [loop.rate_factor(stage(warmup=0.2), progress) for progress in (0.1, 0.2, 0.6, 1)]
    assert factors == pytest.approx([0.5, 1, 0.5, 0])
    assert loop.rate_factor(stage(decay=False), 0.9) == 1


@pytest.mark.parametrize("fixed", [False, True])
def test_an_epoch_visits_each_example_once_in_batches_of_like_length(fixed):
    numbers = Stage(
        name="numbers",
        train=range(1000),
        validation=[],
        collate=lambda examples, generator: examples,
        length=int,
        batch_size=5,
        epochs=2,
        rates={},
        fixed_batches=fixed,
    )
    ranks = [Batches(numbers, 0, rank, 2) for rank in range(2)]
    first, second = ([rank[step] for step in steps for rank in ranks] for steps in (range(100), range(100, 200)))
    assert sorted(number for batch in first for number in batch) == list(range(1000))
    assert max(max(batch) - min(batch) for batch in first) < 60
    assert first != second
    assert (sorted(first) == sorted(second)) == fixed


def test_a_checkpoint_of_another_run_a_newer_one_and_a_damaged_one_are_refused(tmp_path, monkeypatch):
    train(tmp_path, stage(), max_steps=2)
    with pytest.raises(SnippetizerError, match="other settings or data"):
        train(tmp_path, stage(), max_steps=3)
    monkeypatch.setattr(checkpoint, "VERSION", 0)
    with pytest.raises(SnippetizerError, match="newer"):
        train(tmp_path, stage(), max_steps=2)
    (tmp_path / loop.CHECKPOINT).write_bytes(b"cut short")
    with pytest.raises(SnippetizerError, match="damaged"):
        train(tmp_path, stage(), max_steps=2)


def test_a_run_that_diverges_says_so(tmp_path):
    with pytest.raises(SnippetizerError, match="Lower the learning rate"):
        train(tmp_path, stage(optimizer="sgd", rates={"": 1e30}))
