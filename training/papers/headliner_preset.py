"""The `headline` presets: pairs of an article's opening and its headline."""

import random
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from snippetizer.errors import SnippetizerError
from snippetizer.headline import opening
from snippetizer.runtime.vocabulary import END, Vocabulary, spell_words

from ..batches import Numbers, padded
from ..datasets.folder import Dataset
from ..datasets.rows import Headline, Split
from ..plan import Batch, Plan, Stage
from .folders import start
from .networks import HeadlineNetwork
from .settings import HeadlineSettings as Settings

# The commonest words carry the grammar and are never hidden.
_ALWAYS_KNOWN = 150
_HIDDEN = 2**30


@dataclass(frozen=True, slots=True)
class Pair:
    source: Numbers
    target: Numbers


def plan(settings: Settings, data: Path, init: Path | None) -> Plan:
    dataset = Dataset(data)
    if not dataset.count(Headline, "train"):
        raise SnippetizerError(
            f"{data} has no headlines to train on. `snippetizer dataset headlines` makes such a dataset."
        )

    def read(split: Split) -> list[tuple[str, str]]:
        return [(opening(row.lead, settings.sentences), row.headline) for row in dataset.read(Headline, split)]

    rows = read("train")
    texts = (spell_words(text, settings.source_words) for row in rows for text in row)
    model = start(HeadlineNetwork, settings, texts, init)
    train, validation = (
        [pair(lead, headline, model.vocabulary, settings) for lead, headline in split if lead]
        for split in (rows, read("validation"))
    )
    stage = Stage(
        name="headlines",
        train=train,
        validation=validation,
        collate=partial(collate, word_dropout=settings.word_dropout),
        length=lambda example: len(example.source),
        batch_size=settings.batch_size,
        epochs=settings.epochs,
        rates={"": settings.rate},
        optimizer=settings.optimizer,
        validations=12,
    )
    return Plan(model.network, [stage], partial(model.export, examples=len(train)))


def pair(lead: str, headline: str, vocabulary: Vocabulary, settings: Settings) -> Pair:
    extra: dict[str, int] = {}
    source = vocabulary.encode(spell_words(lead, settings.source_words), extra)
    target = vocabulary.encode(spell_words(headline, settings.output_words), extra)
    return Pair(np.array(source, np.int32), np.array([*target, END], np.int32))


def collate(examples: list[Pair], generator: random.Random, word_dropout: float) -> Batch:
    """Some of each lead's words are made unknown, in its headline too, so that the model learns to copy such words:
    text on other subjects is full of them.
    """
    source, target = padded([each.source for each in examples]), padded([each.target for each in examples])
    drawn = torch.rand(source.shape, generator=torch.Generator().manual_seed(generator.getrandbits(63)))
    hidden = source.masked_fill((drawn >= word_dropout) | (source < _ALWAYS_KNOWN), -1)[:, None]
    return {
        name: numbers + _HIDDEN * (numbers[..., None] == hidden).any(-1)
        for name, numbers in (("source", source), ("target", target))
    }
