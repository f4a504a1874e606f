"""Loss curves, and heat maps of a model's attention and switch."""

import json
import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from snippetizer.errors import SnippetizerError
from snippetizer.runtime.pointing import Output

from .loop import LOG

# Of a longer source, only so many of the most attended words are shown, with those beside them.
_MOST_WORDS = 70
_CELL_INCHES = 0.17


def draw_losses(folders: Sequence[Path], against: str) -> Figure:
    """A panel for each named loss of each stage, and a colour for each run. `against` is a column of the log."""
    curves: dict[tuple[str, str], dict[tuple[int, str], list[tuple[float, float]]]] = defaultdict(dict)
    for run, folder in enumerate(folders):
        if not (folder / LOG).is_file():
            raise SnippetizerError(f"{folder} has no {LOG}. Give the folder that `snippetizer train` wrote.")
        for number, line in enumerate((folder / LOG).read_bytes().splitlines(), 1):
            try:
                row = json.loads(line)
                for name, loss in row["losses"].items():
                    curves[row["stage"], name].setdefault((run, row["split"]), []).append((row[against], loss))
            except (ValueError, KeyError, TypeError) as error:
                raise SnippetizerError(f"{folder / LOG}, line {number}: damaged row ({error!r}).") from error
    if not curves:
        raise SnippetizerError("Nothing has been logged yet.")
    columns = min(len(curves), 3)
    rows = -(-len(curves) // columns)
    figure = Figure((max(6, 4 * columns), 3.4 * rows), layout="constrained")
    for panel, ((stage, name), lines) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(rows, columns, panel, title=f"{stage}: {name}", xlabel=against)
        for (run, split), points in lines.items():
            style = {"linewidth": 0.8, "alpha": 0.5} if split == "train" else {"marker": "o", "markersize": 3}
            label = f"{folders[run].resolve().name}, {split}"
            axes.plot(*zip(*points, strict=True), color=f"C{run}", label=label, **style)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(fontsize="small", frameon=False)
    return figure


def draw_attention(output: Output) -> Figure:
    """A row for each word written: its attention over the source and, beside it, the switch."""
    if not output.words:
        raise SnippetizerError("The text has no words.")
    shown = _most_attended(output.attention)
    gaps = np.diff(shown, prepend=-1) > 1
    labels = ["… " * int(gap) + output.source[place] for place, gap in zip(shown, gaps, strict=True)]
    figure = Figure((3.5 + _CELL_INCHES * len(shown), 2 + 1.2 * _CELL_INCHES * len(output.words)), layout="constrained")
    attention, switch = figure.subplots(1, 2, sharey=True, width_ratios=[len(shown), 1])
    attention.imshow(output.attention[:, shown], cmap="Blues", vmin=0, vmax=1, aspect="auto")
    attention.set_xticks(range(len(shown)), labels, rotation=90, fontsize="small", parse_math=False)
    attention.set_yticks(range(len(output.words)), output.words, fontsize="small", parse_math=False)
    attention.set_title("attention")
    scale = switch.imshow(output.switch[:, None], cmap="Blues", vmin=0, vmax=1, aspect="auto")
    switch.set(title="switch", xticks=[])
    figure.colorbar(scale, ax=switch, fraction=0.6, pad=0.5)
    return figure


def _most_attended(attention: np.ndarray) -> list[int]:
    weight = np.pad(attention.max(0), 1)
    near = np.maximum(weight[1:-1], np.maximum(weight[:-2], weight[2:]) / 2)
    return sorted(np.argsort(-near)[:_MOST_WORDS].tolist())


def save(figure: Figure, path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise SnippetizerError(f"{path}: a picture's name ends in .png, .svg or .pdf.")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(path, dpi=110)
