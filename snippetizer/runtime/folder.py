"""The model folder: a versioned config, a tokenizer, ONNX graphs, their weights and a model card."""

import hashlib
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import SnippetizerError

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parent.parent / "models"

CONFIG = "config.json"
WEIGHTS = "weights.safetensors"
TOKENIZER = "tokenizer.json"
CARD = "README.md"


@dataclass(frozen=True)
class ModelFolder:
    """A model folder whose files are known to be intact.

    Attributes:
        id: The preset's name and a hash of all that decides the model's output.
        architecture: Which runtime reads the graphs.
        settings: The architecture's sizes and decoding settings.
    """

    path: Path
    id: str
    preset: str
    architecture: str
    settings: Mapping[str, Any]

    def damaged(self, cause: object) -> SnippetizerError:
        """The error to raise when one of the folder's files cannot be used."""
        return _damaged(self.path, cause)


def open_folder(path: Path) -> ModelFolder:
    """Reads a folder's config and checks each file against its checksum."""
    if not (path / CONFIG).is_file():
        raise SnippetizerError(f"{path} is not a model folder: it has no {CONFIG}.")
    try:
        config = json.loads((path / CONFIG).read_bytes())
        if config["format_version"] > FORMAT_VERSION:
            raise SnippetizerError(
                f"{path} is a model folder of format {config['format_version']}, "
                f"and this release reads up to {FORMAT_VERSION}. Upgrade Snippetizer."
            )
        for name, checksum in config["files"].items():
            if _checksum(path / name) != checksum:
                raise _damaged(path, f"{name} does not match its checksum")
        digest = hashlib.sha256(json.dumps([config["files"], config["settings"]], sort_keys=True).encode())
        preset = config["preset"]
        return ModelFolder(
            path, f"{preset}-{digest.hexdigest()[:8]}", preset, config["architecture"], config["settings"]
        )
    except OSError as error:
        raise _damaged(path, f"{Path(error.filename).name}: {error.strerror}") from None
    except KeyError as error:
        raise _damaged(path, f"{CONFIG} has no {error}") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise _damaged(path, f"{CONFIG} cannot be read: {error}") from None


def seal_folder(path: Path, *, preset: str, architecture: str, settings: Mapping[str, Any]) -> ModelFolder:
    """Writes the config for the tokenizer, graphs and weights in `path`, which makes it a model folder."""
    files = [*sorted(path.glob("*.onnx")), path / WEIGHTS, path / TOKENIZER]
    config = {
        "format_version": FORMAT_VERSION,
        "preset": preset,
        "architecture": architecture,
        "settings": dict(settings),
        "files": {file.name: _checksum(file) for file in files},
    }
    (path / CONFIG).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
    return open_folder(path)


def _checksum(file: Path) -> str:
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 18):
            checksum = zlib.crc32(block, checksum)
    return f"{checksum:08x}"


def _damaged(path: Path, cause: object) -> SnippetizerError:
    return SnippetizerError(f"The model folder {path} is damaged ({cause}). Copy or export it again.")
