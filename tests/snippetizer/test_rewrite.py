"""The bundled model."""

import json
import time
from pathlib import Path

import pytest

from snippetizer.read import split_sentences
from snippetizer.rewrite import load_writer
from snippetizer.runtime.folder import BUNDLED, CARD
from snippetizer.runtime.words import FUNCTION_WORDS, split_words

CORPUS = Path(__file__).parents[2] / "examples/demo/corpus.jsonl"
TEXTS = [json.loads(line)["text"] for line in CORPUS.read_text(encoding="utf-8").splitlines()]
SENTENCES = [text[start:end] for text in TEXTS for start, end in split_sentences(text) if end - start > 160][:20]
PAIRS = [("water", sentence) for sentence in SENTENCES]


@pytest.fixture(scope="module")
def writer():
    return load_writer(None)


def test_it_is_small_and_has_its_card(writer):
    assert sum(file.stat().st_size for file in (BUNDLED / "default").iterdir()) < 30_000_000
    assert writer.id in (BUNDLED / "default" / CARD).read_text(encoding="utf-8")


@pytest.mark.parametrize("limit", [60, 160])
def test_drafts_fit_and_add_only_function_words(writer, limit):
    written = writer.write(writer.encode(PAIRS, limit))

    assert all(written)
    for sentence, drafts in zip(SENTENCES, written, strict=True):
        for draft in drafts:
            copied = " ".join(sentence[start:end] for start, end in draft.sources).lower()
            added = {word.text.lower() for word in split_words(draft.text) if word.text.lower() not in copied}
            assert len(draft.text) <= limit
            assert added <= set(FUNCTION_WORDS)


def test_the_best_draft_does_not_depend_on_the_batch(writer):
    together = writer.write(writer.encode(PAIRS, 120))

    alone = [writer.write(writer.encode([pair], 120))[0] for pair in PAIRS]

    assert [drafts[0].text for drafts in together] == [drafts[0].text for drafts in alone]
    assert [drafts[0].trust for drafts in together] == pytest.approx([drafts[0].trust for drafts in alone], abs=0.01)


def test_the_sentence_that_answers_is_the_more_relevant(writer):
    sentences = ["The lighthouse is painted red and white.", "The lighthouse was completed in 1887."]

    other, answer = writer.encode([("When was the lighthouse built?", each) for each in sentences], 160)

    assert answer.relevance > other.relevance


@pytest.mark.parametrize("sentence", ["", "   ", "word " * 500 + "but not really."])
def test_a_sentence_that_it_cannot_read_whole_gets_no_draft(writer, sentence):
    assert writer.write(writer.encode([("word", sentence)], 160)) == [[]]


def test_writing_stops_at_the_deadline(writer):
    with pytest.raises(TimeoutError):
        writer.write(writer.encode(PAIRS[:1], 160), stop_at=time.monotonic())
