"""Everything needed to resume a run, in one safetensors file whose metadata holds the rest as JSON."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from snippetizer.errors import SnippetizerError

VERSION = 1
GROUPS = ("weights", "best", "optimizer")


@dataclass
class Position:
    """How far a run has come. `step`, `seconds`, `validations` and `best_loss` count within the stage."""

    stage: int = 0
    step: int = 0
    seconds: float = 0.0
    validations: int = 0
    best_loss: float | None = None
    log_bytes: int = 0


@dataclass
class Checkpoint:
    """Attributes:
    signature: Describes the run, so that another's checkpoint is never taken for its own.
    best: The stage's best weights so far, if it has validated.
    optimizer: Its state, under `parameter number.name`.
    """

    signature: str
    position: Position
    weights: dict[str, Tensor]
    best: dict[str, Tensor] = field(default_factory=dict)
    optimizer: dict[str, Tensor] = field(default_factory=dict)

    def write(self, path: Path) -> None:
        """Replace the file in one move: a kill leaves the old checkpoint or the new."""
        tensors = {
            f"{group}/{name}": tensor for group in GROUPS for name, tensor in snapshot(getattr(self, group)).items()
        }
        state = {"version": VERSION, "signature": self.signature, "position": asdict(self.position)}
        partial = path.with_suffix(".partial")
        try:
            save_file(tensors, partial, metadata={"snippetizer": json.dumps(state)})
        except SafetensorError as error:
            raise SnippetizerError(f"{path}: cannot write the checkpoint: {error}") from error
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        try:
            with safe_open(path, framework="pt") as file:
                state = json.loads(file.metadata()["snippetizer"])
                if state["version"] > VERSION:
                    raise SnippetizerError(
                        f"{path}: this checkpoint is from a newer Snippetizer. Upgrade to resume it."
                    )
                groups: dict[str, dict[str, Tensor]] = {group: {} for group in GROUPS}
                for key in file.keys():  # noqa: SIM118 (not a dict)
                    group, name = key.split("/", 1)
                    groups[group][name] = file.get_tensor(key).clone()
            return cls(state["signature"], Position(**state["position"]), **groups)
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise SnippetizerError(f"{path}: the checkpoint is damaged ({error}). Delete it to start again.") from error


def snapshot(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Copies on the CPU. Tied weights become separate, as safetensors requires."""
    return {name: tensor.detach().to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
