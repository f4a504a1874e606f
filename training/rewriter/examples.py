"""Turns a dataset's rewrite rows into batches. A row teaches whatever its fields allow."""

import random
from dataclasses import dataclass, field, replace

import numpy as np
import torch

from snippetizer.rewrite import VERDICTS
from snippetizer.runtime.inputs import MAX_WORDS, Reader, Reading, edit_layout, encoder_inputs, padded
from snippetizer.runtime.words import END, FIRST_WORD, Word, split_words, symbol_costs

from ..datasets.rows import Rewrite
from ..plan import Batch
from .align import align
from .syntax import RELATIONS, Tree
from .synthetic import corrupt, prune

UNKNOWN = -1
_LOWERCASED = 0.1  # the share of examples shown without capitals
# A limit that hugs the target teaches the model to stop mid-clause.
_LOOSEST_LIMIT = 1.5
# Beside a verdict on one of the model's own drafts, which counts 1.
_TARGET_WEIGHT, _CORRUPTION_WEIGHT = 0.3, 0.15


@dataclass(frozen=True)
class Candidate:
    """A draft in symbols. `weight` is what its verdict counts for; a `rival` is ranked against the row's others."""

    symbols: tuple[int, ...]
    verdict: str = "good"
    weight: float = 1.0
    target: bool = False
    rival: bool = False


@dataclass
class Lesson:
    """One row, ready for a batch. The lists have a label for each word."""

    reading: Reading
    limit: int
    candidates: list[Candidate]
    relevant: int = UNKNOWN
    labels: dict[str, list[int]] = field(default_factory=dict)


def judged_drafts(row: Rewrite) -> list[tuple[str, str]]:
    """The row's drafts, each with its verdict."""
    drafts = [(each["text"], each["verdict"]) for each in row.extra.get("drafts", ())]
    return [(row.draft, row.verdict), *drafts] if row.draft and row.verdict else drafts


def row_fault(row: Rewrite) -> str | None:
    """Why a row cannot be learnt from, if it cannot."""
    if not row.sentence.strip():
        return "`sentence` is empty"
    if not isinstance(row.extra.get("answer") or "", str):
        return "`answer` must be a string or null"
    try:
        drafts = [(text.strip(), verdict) for text, verdict in judged_drafts(row)]
    except (TypeError, KeyError, AttributeError):
        return "`drafts` must be a list of objects with `text` and `verdict`"
    try:
        parse = row.extra.get("parse", ())
        parsed = all(start >= 0 and 0 <= head < len(parse) for start, head, _ in parse)
    except (TypeError, ValueError):
        parsed = False
    if not parsed:
        return "`parse` must be a list of [start, head, relation], where a head is a place in that list"
    unknown = (verdict for _, verdict in drafts if verdict not in VERDICTS)
    return next((f"the verdict {verdict!r} is not one of {', '.join(VERDICTS)}" for verdict in unknown), None)


def shows_a_fault(row: Rewrite) -> bool:
    """Whether the row gives the checker a bad draft: a judged one, or a corrupted copy."""
    return "parse" in row.extra or any(verdict != "good" for _, verdict in judged_drafts(row))


def collate(reader: Reader, rows: list[Rewrite], generator: random.Random, *, verdicts: bool = True) -> Batch:
    """Without `verdicts`, the batch teaches the checker nothing."""
    lessons = [_lesson(reader, row, generator) for row in rows]
    readings, limits = [lesson.reading for lesson in lessons], [lesson.limit for lesson in lessons]
    # The network always gets a draft, so that every parameter takes part in every step.
    owned = [(row, each) for row, lesson in enumerate(lessons) for each in lesson.candidates]
    owners, candidates = zip(*owned or [(0, Candidate((), weight=0))], strict=True)
    arrays = encoder_inputs(readings, limits) | {
        "spacing": padded([reading.spacing for reading in readings], 1e6, np.float32),
        "limits": np.array(limits, np.float32),
        "relevant": np.array([lesson.relevant for lesson in lessons]),
        "owners": np.array(owners),
        "symbols": padded([(*each.symbols, END) for each in candidates], UNKNOWN),
        "layout": padded(
            [edit_layout(each.symbols, len(readings[row].words)) for row, each in zip(owners, candidates, strict=True)]
        ),
        "verdicts": np.array([VERDICTS.index(each.verdict) for each in candidates]),
        "weights": np.array([each.weight * verdicts for each in candidates], np.float32),
        "targets": np.array([each.target for each in candidates], np.float32),
        "rivals": np.array([each.verdict == "good" if each.rival else UNKNOWN for each in candidates], np.int64),
    }
    for name in ("kept", "answer", "heads", "relations"):
        labels = [each.labels.get(name) or [UNKNOWN] * len(each.reading.words) for each in lessons]
        arrays[name] = padded(labels, UNKNOWN)
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def _lesson(reader: Reader, row: Rewrite, generator: random.Random) -> Lesson:
    words = split_words(row.sentence)[:MAX_WORDS]
    tree = Tree(words, row.extra["parse"]) if "parse" in row.extra else None
    query, candidates = row.query or "", _labelled(row, words, generator)
    if tree and row.query is None and (pruned := prune(tree, generator)):
        query, candidates = pruned[0], [Candidate(pruned[1], weight=_TARGET_WEIGHT, target=True)]
    target = next((each.symbols for each in candidates if each.target), None)

    costs = symbol_costs(words)
    longest = max((sum(costs[symbol] for symbol in each.symbols) for each in candidates), default=0)
    if judged_drafts(row) and row.limit:
        limit = max(row.limit, longest)
    else:
        limit = round((longest or generator.randint(60, 200)) * generator.uniform(1, _LOOSEST_LIMIT))
    if tree and target:
        corruptions = filter(None, (corrupt(tree, target, generator) for _ in range(1 if row.query else 2)))
        candidates += [Candidate(symbols, verdict, _CORRUPTION_WEIGHT) for symbols, verdict in corruptions]

    if generator.random() < _LOWERCASED:
        words = [replace(word, text=word.text.lower()) for word in words]
    lesson = Lesson(reader.read(query, words), limit, candidates)
    if target:
        lesson.labels["kept"] = [FIRST_WORD + place in target for place in range(len(words))]
    if tree:
        lesson.labels |= {"heads": tree.heads, "relations": [RELATIONS.index(name) for name in tree.relations]}
    if "answer" in row.extra:
        answer = row.extra["answer"]
        lesson.relevant = bool(answer)
        if answer and (start := row.sentence.find(answer)) >= 0:
            lesson.labels["answer"] = [start < word.end and word.start < start + len(answer) for word in words]
    return lesson


def _labelled(row: Rewrite, words: list[Word], generator: random.Random) -> list[Candidate]:
    """The row's judged drafts and its snippet. The target is the snippet or, without one, a good draft."""
    drafts = ((align(words, text), verdict) for text, verdict in judged_drafts(row))
    candidates = {symbols: Candidate(symbols, verdict, rival=True) for symbols, verdict in drafts if symbols}
    good = [symbols for symbols, each in candidates.items() if each.verdict == "good"]
    target = align(words, row.snippet or "") or (generator.choice(good) if good else None)
    if target:
        # A highlight is in headline style and need not be true to one sentence, so the checker does not learn from it.
        weight = 0 if row.origin == "highlight" else 1 if target in candidates else _TARGET_WEIGHT
        candidates[target] = Candidate(target, weight=weight, target=True, rival=True)
    return list(candidates.values())
