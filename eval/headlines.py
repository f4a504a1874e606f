"""A headline model's scores, beside those of the lead's first words."""

import time
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from snippetizer.cli.output import progress
from snippetizer.corpus import Reading, document_text, read_records
from snippetizer.errors import SnippetizerError
from snippetizer.headline import Headliner

from .resampling import Difference, Resampler
from .rouge import NAMES, rouge
from .scores import signature

BASELINE_WORDS = 10
_UNKNOWN = "<unk>"


@dataclass(frozen=True)
class HeadlineScores:
    """In `metrics` (F1), `precision` and `recall`, a is the lead's first words and b the model."""

    headlines: int
    signature: str
    model: str
    metrics: dict[str, Difference]
    precision: dict[str, Difference]
    recall: dict[str, Difference]
    words: float
    unknown_percent: float
    latency_ms: float


def read_headlines(path: str, reading: Reading) -> list[tuple[str, str]]:
    """Each row's lead (or its text) and headline (or its title)."""
    rows = []
    for record in read_records([path], reading, columns=("lead", "headline", "title")):
        with reading.rejecting():
            headline = record.text("headline", "title").strip()
            if not headline:
                raise record.error(f"no headline. {record.describe_fields()}")
            rows.append((record.text("lead") if record.find(["lead"]) else document_text(record), headline))
    if not rows:
        raise SnippetizerError(f"No headlines found in {path}.")
    return rows


def score_headlines(rows: list[tuple[str, str]], model: Path | None) -> HeadlineScores:
    headliner = Headliner(model)
    started = time.perf_counter()
    written = headliner.headlines(lead for lead, _ in progress(rows, "Headlines", len(rows)))
    seconds = time.perf_counter() - started
    baseline = [rouge(" ".join(lead.split()[:BASELINE_WORDS]), [headline]) for lead, headline in rows]
    ours = [rouge(output, [headline]) for output, (_, headline) in zip(written, rows, strict=True)]
    resampler = Resampler([lead for lead, _ in rows])

    def differences(part: str) -> dict[str, Difference]:
        found = {
            name: resampler.difference(*([getattr(row[name], part) for row in arm] for arm in (baseline, ours)))
            for name in NAMES
        }
        return {name: difference for name, difference in found.items() if difference}

    lengths = [len(output.split()) for output in written]
    return HeadlineScores(
        len(rows),
        signature(rows),
        headliner.model_id,
        differences("f1"),
        differences("precision"),
        differences("recall"),
        words=fmean(lengths),
        unknown_percent=100 * sum(output.count(_UNKNOWN) for output in written) / max(sum(lengths), 1),
        latency_ms=1000 * seconds / len(rows),
    )
