"""The named architectures. A preset's module is imported only when it is used."""

import dataclasses
import importlib
import json
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snippetizer.errors import SnippetizerError
from snippetizer.runtime.folder import BUNDLED, open_folder

if TYPE_CHECKING:
    from .plan import Plan

_LARGE = {"layers": 4, "size": 400, "batch_size": 400, "sentences": 1, "source_words": 50}

# A module has a dataclass `Settings`, and `plan(settings, data: Path, init: Path | None) -> Plan`.
PRESETS: dict[str, tuple[str, dict[str, Any]]] = {
    "default": (".rewriter.preset", {}),
    "paper": (".papers.summarizer_preset", {}),
    **{
        f"headline-{name}{suffix}": (".papers.headliner_preset", {"encoder": encoder, "decoder": decoder, **size})
        for suffix, size in (("", {}), ("-large", _LARGE))
        for name, encoder, decoder in (("gru", "gru", "gru"), ("qrnn", "qrnn", "qrnn"), ("hybrid", "qrnn", "gru"))
    },
}


def settings_for(preset: str, overrides: Mapping[str, str]) -> Any:
    """The preset's settings, with some replaced by values as they are typed on a command line."""
    module, values = PRESETS[preset]
    settings = importlib.import_module(module, __package__).Settings
    hints = typing.get_type_hints(settings)
    types = {field.name: hints[field.name] for field in dataclasses.fields(settings)}
    if unknown := [name for name in overrides if name not in types]:
        raise SnippetizerError(f"Preset '{preset}' has no setting '{unknown[0]}'. It has: {', '.join(types)}.")
    typed = {name: _parse(name, text, types[name]) for name, text in overrides.items()}
    return settings(**values | typed)


def plan_for(preset: str, settings: Any, data: Path, init: Path | None) -> "Plan":
    plan: Plan = importlib.import_module(PRESETS[preset][0], __package__).plan(settings, data, init)
    return plan


def bundled_for(preset: str) -> Path:
    return BUNDLED / ("headline" if preset.startswith("headline") else "default")


def signature(preset: str, settings: Any, data: Path, init: Path | None) -> str:
    """What a run must share with another to resume it. Folders may have moved in between."""
    sizes = {file.name: file.stat().st_size for file in sorted(data.glob("*.jsonl"))}
    return json.dumps([preset, dataclasses.asdict(settings), sizes, init and open_folder(init).id], default=str)


def _parse(name: str, text: str, kind: Any) -> Any:
    choices = typing.get_args(kind)
    if typing.get_origin(kind) is typing.Literal:
        if text not in choices:
            raise SnippetizerError(f"Setting '{name}' is one of {', '.join(choices)}, not '{text}'.")
        return text
    if type(None) in choices:
        return None if text == "none" else _parse(name, text, choices[0])
    if kind is bool:
        return _parse(name, text.lower(), typing.Literal["true", "false"]) == "true"
    try:
        value = kind(text)
    except ValueError:
        wanted = "a whole number" if kind is int else "a number"
        raise SnippetizerError(f"Setting '{name}' is {wanted}, not '{text}'.") from None
    if kind in (int, float) and not 0 <= value < float("inf"):
        raise SnippetizerError(f"Setting '{name}' is zero or more, not '{text}'.")
    return value
