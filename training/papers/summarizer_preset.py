"""Preset `paper`: (document, query, summary) triples, with the pointer's places."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from snippetizer.errors import SnippetizerError
from snippetizer.runtime.pointing import MAX_QUERY_WORDS
from snippetizer.runtime.vocabulary import END, UNKNOWN, Vocabulary, find_words, spell_words

from ..batches import Numbers, padded
from ..datasets.folder import Dataset
from ..datasets.rows import Reference, Story
from ..plan import Batch, Plan, Stage
from .folders import start
from .networks import PaperNetwork
from .settings import PaperSettings as Settings


@dataclass(frozen=True, slots=True)
class Triple:
    """Word numbers. `places` has, for each of the target's, the source's word to point at, or -1."""

    source: Numbers
    query: list[int]
    target: list[int]
    places: list[int]


def plan(settings: Settings, data: Path, init: Path | None) -> Plan:
    dataset = Dataset(data)
    if not dataset.count(Story, "train"):
        raise SnippetizerError(
            f"{data} has no documents to train on. `snippetizer dataset build` makes such a dataset."
        )
    model = start(PaperNetwork, settings, _texts(dataset, settings), init)
    train, validation = (
        [triple for story in dataset.read(Story, split) for triple in triples(story, model.vocabulary, settings)]
        for split in ("train", "validation")
    )
    stage = Stage(
        name="summaries",
        train=train,
        validation=validation,
        collate=collate,
        # The decoder's steps cost the most, and most documents are cut to one length.
        length=lambda triple: len(triple.source) + 20 * len(triple.target),
        batch_size=settings.batch_size,
        epochs=settings.epochs,
        rates={"": settings.rate},
        optimizer=settings.optimizer,
        fixed_batches=True,
        validations=12,
    )
    return Plan(model.network, [stage], partial(model.export, examples=len(train)))


def _texts(dataset: Dataset, settings: Settings) -> Iterator[list[str]]:
    for story in dataset.read(Story, "train"):
        yield spell_words(story.text, settings.source_words)
        for summary in dict.fromkeys(reference.text for query in story.queries for reference in query.references):
            yield spell_words(summary, settings.output_words)


def triples(story: Story, vocabulary: Vocabulary, settings: Settings) -> Iterator[Triple]:
    extra: dict[str, int] = {}
    source = np.array(vocabulary.encode(spell_words(story.text, settings.source_words), extra), np.int32)

    def target(reference: Reference) -> tuple[list[int], list[int]]:
        words = find_words(reference.text, settings.output_words)
        numbers = vocabulary.encode([word[0] for word in words], extra)
        places = [-1] * (len(words) + 1)
        for begin, end in reference.entities:
            inside = [place for place, word in enumerate(words) if word.start() < end and word.end() > begin]
            if inside and (first := _find([numbers[place] for place in inside], source)) is not None:
                places[inside[0] : inside[-1] + 1] = range(first, first + len(inside))
        return [*numbers, END], places

    if len(source):
        references = dict.fromkeys(reference for query in story.queries for reference in query.references)
        targets = {reference: target(reference) for reference in references}
        for query in story.queries:
            asked = vocabulary.encode(spell_words(query.text, MAX_QUERY_WORDS), extra) or [UNKNOWN]
            for reference in query.references:
                yield Triple(source, asked, *targets[reference])


def _find(entity: list[int], source: Numbers) -> int | None:
    """Where an entity first stands in the source."""
    starts: list[int] = np.flatnonzero(source == entity[0]).tolist()
    return next((place for place in starts if source[place : place + len(entity)].tolist() == entity), None)


def collate(examples: list[Triple], generator: random.Random) -> Batch:
    return {
        "source": padded([example.source for example in examples]),
        "query": padded([example.query for example in examples]),
        "target": padded([example.target for example in examples]),
        "places": padded([example.places for example in examples], -1),
    }
