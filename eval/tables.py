"""Scores and comparisons, as a terminal shows them."""

from collections.abc import Iterable

from snippetizer.cli.output import terminal_safe

from . import wording
from .headlines import BASELINE_WORDS, HeadlineScores
from .measures import MEASURES
from .resampling import LEVEL, Difference
from .scores import Comparison, Profile, Scores
from .wording import number

FEW_DOCUMENTS = 10


def scores(found: Scores) -> str:
    rows = [[found.arm.name, "mean", "95% interval", "pairs"]]
    for name, estimate in found.metrics.items():
        rows.append(
            [MEASURES[name].label, number(estimate.value), wording.interval(estimate.interval), f"{estimate.count:,}"]
        )
    parts = [size(found), wording.table(rows)]
    if found.offset_queries:
        labelled = ((MEASURES[name].label, drop) for name, drop in found.offset_queries.items())
        parts.append(_differences("Offset queries", "own", "offset", labelled))
    return "\n\n".join([*parts, _profile("", found.arm), f"Scored as {found.signature}"])


def comparison(found: Comparison) -> str:
    labelled = ((MEASURES[name].label, difference) for name, difference in found.metrics.items())
    return "\n\n".join(
        [
            size(found),
            _differences("", f"a: {found.a.name}", f"b: {found.b.name}", labelled),
            verdict(found),
            _profile("a: ", found.a),
            _profile("b: ", found.b),
            f"Scored as {found.signature}",
        ]
    )


def headline_scores(found: HeadlineScores) -> str:
    parts = {"F1": found.metrics, "precision": found.precision, "recall": found.recall}
    labelled = (
        (f"{MEASURES[name].label} {part}", each[name]) for name in found.metrics for part, each in parts.items()
    )
    return "\n\n".join(
        [
            _differences(f"{found.headlines:,} headlines", f"first {BASELINE_WORDS} words", found.model, labelled),
            f"The model writes {number(found.words)} words in {number(found.latency_ms)} ms, "
            f"and {found.unknown_percent:.2f}% of its words are <unk>.",
            f"Scored as {found.signature}",
        ]
    )


def size(found: Scores | Comparison) -> str:
    warning = " That is too few documents to trust an interval." * (found.documents < FEW_DOCUMENTS)
    return f"Pairs: {found.pairs:,}. Documents: {found.documents:,}.{warning}"


def verdict(found: Comparison) -> str:
    """What the deciding measures say, in words."""
    sentences = []
    for name in found.deciding:
        difference = found.metrics[name]
        if difference.p >= LEVEL:
            finding = "no clear difference"
        else:
            finding = f"b is {'better' if difference.difference > 0 else 'worse'}"
        sentences.append(f"{MEASURES[name].label.removesuffix(', %')}: {finding}.")
    return " ".join(sentences) or "Nothing here measures quality: no references, no answers, and no query in a text."


def behaviour(profile: Profile) -> list[str]:
    """A line for an arm's fallbacks, and one for its latency, where it has them."""
    lines = []
    if profile.fallback_reasons:
        lines.append("Fallbacks: " + ", ".join(f"{why} {count:,}" for why, count in profile.fallback_reasons.items()))
    if times := profile.latency_ms:
        lines.append(f"Latency: median {number(times['median'])} ms, 99th percentile {number(times['p99'])} ms")
    return lines


def _profile(prefix: str, profile: Profile) -> str:
    return "\n  ".join(map(terminal_safe, [prefix + profile.signature, *behaviour(profile)]))


def _differences(corner: str, a: str, b: str, labelled: Iterable[tuple[str, Difference]]) -> str:
    rows = [[label, number(found.a), number(found.b), *wording.difference(found)] for label, found in labelled]
    return wording.table([[corner, a, b, "difference", "95% interval", "p"], *rows])
