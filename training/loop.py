"""The training loop that every preset shares."""

import json
import math
import time
import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from snippetizer.errors import SnippetizerError

from .batches import Batches, steps_in_epoch, to_device, validation_batches
from .checkpoint import Checkpoint, Position, snapshot
from .devices import Team
from .plan import Batch, Plan, Stage

CHECKPOINT = Path("training/checkpoint.safetensors")
LOG = Path("training/log.jsonl")
# Reading a loss makes the CPU wait for the device, so losses are summed there and read this seldom.
LOG_STEPS = 20

Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Run:
    """How one run goes, whatever the preset.

    Attributes:
        signature: The preset and its settings. A checkpoint with another is refused.
        max_steps: A cap on all stages together, shared among them in proportion. Schedules shrink to fit.
        max_seconds: The same for time.
    """

    out: Path
    signature: str = ""
    seed: int = 0
    max_steps: int | None = None
    max_seconds: float | None = None
    workers: int = 0
    checkpoint_seconds: float = 300


def train(plan: Plan, run: Run, team: Team, report: Callable[[Row], None] = lambda row: None) -> None:
    """Train the plan's stages in turn, from the checkpoint in `run.out` if there is one.

    The network is left on the CPU, in evaluation mode, with its best weights. `report` gets each row of the log.
    """
    for stage in plan.stages:
        if not stage.train:
            raise SnippetizerError(f"The dataset has no training examples for '{stage.name}'.")
    steps = [math.ceil(stage.epochs * steps_in_epoch(stage, team.processes)) for stage in plan.stages]
    shares = [count / sum(steps) for count in steps]
    if run.max_steps is not None and run.max_steps < sum(steps):
        steps = [max(1, round(run.max_steps * share)) for share in shares]
    sizes = [len(stage.train) for stage in plan.stages]
    signature = json.dumps([run.signature, run.seed, run.max_seconds, team.processes, steps, sizes])

    trainer = _Trainer(plan.network.to(team.device), run, team, report, signature)
    for number in range(trainer.saved.position.stage, len(plan.stages)):
        seconds = run.max_seconds * shares[number] if run.max_seconds else math.inf
        trainer.train_stage(plan.stages[number], steps[number], seconds)
    plan.network.cpu().eval()


def make_optimizer(network: nn.Module, stage: Stage[Any]) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[Tensor]] = defaultdict(list)
    for name, parameter in network.named_parameters():
        rate = stage.rates[max((prefix for prefix in stage.rates if name.startswith(prefix)), key=len)]
        if rate and parameter.requires_grad:
            groups[rate, stage.weight_decay if parameter.ndim > 1 else 0.0].append(parameter)
    options = [
        {"params": parameters, "lr": rate, "peak": rate, "weight_decay": decay}
        for (rate, decay), parameters in groups.items()
    ]
    if stage.optimizer == "sgd":
        return torch.optim.SGD(options)
    return torch.optim.AdamW(options, fused=True)


def take_step(
    network: nn.Module, optimizer: torch.optim.Optimizer, batch: Batch, clip_norm: float, team: Team
) -> dict[str, Tensor]:
    with team.autocast():
        losses: dict[str, Tensor] = network(batch)
    torch.autograd.backward(losses["loss"])
    nn.utils.clip_grad_norm_(network.parameters(), clip_norm)
    optimizer.step()
    network.zero_grad()
    return {name: loss.detach().float() for name, loss in losses.items()}


def rate_factor(stage: Stage[Any], progress: float) -> float:
    """The share of the peak learning rate, `progress` of the way through a stage."""
    if progress < stage.warmup:
        return progress / stage.warmup
    return max(0.0, 1 - progress) / (1 - stage.warmup) if stage.decay else 1.0


class _Trainer:
    def __init__(self, network: nn.Module, run: Run, team: Team, report: Callable[[Row], None], signature: str) -> None:
        self.network, self.run, self.team, self.report = network, run, team, report
        self.saved = Checkpoint(signature, Position(), {})
        path = run.out / CHECKPOINT
        if path.exists():
            self.saved = Checkpoint.read(path)
            if self.saved.signature != signature:
                raise SnippetizerError(
                    f"{run.out} holds a run with other settings or data. "
                    f"Repeat its command to resume it, choose another --out, or delete {path.parent}."
                )
            network.load_state_dict(self.saved.weights)
        if team.rank == 0:
            path.parent.mkdir(parents=True, exist_ok=True)
            with (run.out / LOG).open("ab") as log:
                log.truncate(min(log.tell(), self.saved.position.log_bytes))
        self.shared = team.share(network)

    def train_stage(self, stage: Stage[Any], steps: int, seconds: float) -> None:
        at, team = self.saved.position, self.team
        optimizer = self._optimizer(stage)
        all_held_out = validation_batches(stage)
        held_out = all_held_out[team.rank :: team.processes]
        # A short run must not spend most of its time on validation.
        validations = max(1, min(stage.validations, steps * team.processes // max(len(all_held_out), 1)))
        batches = Batches(stage, self.run.seed, team.rank, team.processes)
        recent: list[dict[str, Tensor]] = []
        started, saved_at = time.monotonic() - at.seconds, at.seconds
        self.network.train()
        for batch in batches.load(range(at.step, steps), team.device, self.run.workers):
            # Dropout is seeded by the step, so a checkpoint needs no generator's state.
            team.seed(zlib.crc32(f"{self.run.seed} {at.stage} {at.step} {team.rank}".encode()))
            factor = rate_factor(stage, max((at.step + 0.5) / steps, at.seconds / seconds))
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * factor
            recent.append(take_step(self.shared, optimizer, batch, stage.clip_norm, team))

            at.step += 1
            # One clock for all processes: they must validate, save and stop at the same step.
            at.seconds = team.largest(time.monotonic() - started)
            progress = min(1.0, max(at.step / steps, at.seconds / seconds))
            validate = int(progress * validations) > at.validations
            save = at.seconds - saved_at >= self.run.checkpoint_seconds
            if validate or save or at.step % LOG_STEPS == 0:
                self._log(stage, "train", progress, self._mean([(1, losses) for losses in recent]))
                recent.clear()
            if validate:
                at.validations = int(progress * validations)
                if stage.validation:
                    self._log(stage, "validation", progress, self._validate(held_out))
            if progress == 1:
                break
            if save:
                saved_at = at.seconds
                self._save(optimizer)

        if self.saved.best:
            self.network.load_state_dict(self.saved.best)
        self.saved = Checkpoint(self.saved.signature, Position(stage=at.stage + 1), {})
        self._save(None)

    def _optimizer(self, stage: Stage[Any]) -> torch.optim.Optimizer:
        optimizer = make_optimizer(self.network, stage)
        state: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in self.saved.optimizer.items():
            number, name = key.split(".")
            state[int(number)][name] = tensor
        optimizer.load_state_dict(optimizer.state_dict() | {"state": dict(state)})
        return optimizer

    def _validate(self, batches: list[tuple[int, Batch]]) -> dict[str, float]:
        self.network.eval()
        with torch.no_grad(), self.team.autocast():
            losses = self._mean([(size, self.network(to_device(batch, self.team.device))) for size, batch in batches])
        self.network.train()
        at = self.saved.position
        if at.best_loss is None or losses["loss"] < at.best_loss:
            at.best_loss, self.saved.best = losses["loss"], snapshot(self.network.state_dict())
        return losses

    def _mean(self, weighted: list[tuple[int, dict[str, Tensor]]]) -> dict[str, float]:
        """Each loss's weighted mean, over these batches and those of the other processes."""
        own = [(weight, {name: float(loss) for name, loss in losses.items()}) for weight, losses in weighted]
        totals: dict[str, float] = defaultdict(float)
        weights: dict[str, float] = defaultdict(float)
        for weight, losses in self.team.gather(own):
            for name, loss in losses.items():
                totals[name] += weight * loss
                weights[name] += weight
        return {name: total / weights[name] for name, total in totals.items()}

    def _log(self, stage: Stage[Any], split: str, progress: float, losses: dict[str, float]) -> None:
        at = self.saved.position
        if not math.isfinite(losses["loss"]):
            raise SnippetizerError(f"The {split} loss is {losses['loss']} at step {at.step}. Lower the learning rate.")
        if self.team.rank == 0:
            row = {
                "stage": stage.name,
                "split": split,
                "step": at.step,
                "epoch": round(at.step / steps_in_epoch(stage, self.team.processes), 3),
                "seconds": round(at.seconds, 3),
                "progress": round(progress, 4),
                "losses": {name: round(loss, 5) for name, loss in losses.items()},
            }
            with (self.run.out / LOG).open("a", encoding="utf-8") as log:
                log.write(json.dumps(row) + "\n")
            self.report(row)

    def _save(self, optimizer: torch.optim.Optimizer | None) -> None:
        if self.team.rank == 0:
            state = optimizer.state_dict()["state"] if optimizer else {}
            self.saved.optimizer = {
                f"{number}.{name}": state[number][name] for number in state for name in state[number]
            }
            self.saved.weights = self.network.state_dict()
            self.saved.position.log_bytes = (self.run.out / LOG).stat().st_size
            self.saved.write(self.run.out / CHECKPOINT)
