import math
import random

import pytest
import torch

from snippetizer.errors import SnippetizerError
from snippetizer.runtime.vocabulary import END, PAD, START, UNKNOWN, Vocabulary, spell_words
from snippetizer.training.batches import padded
from snippetizer.training.datasets.rows import Query, Reference, Story
from snippetizer.training.papers import headliner_preset, pointer, summarizer_preset
from snippetizer.training.papers.embeddings import Embeddings
from snippetizer.training.papers.networks import HeadlineNetwork, PaperNetwork
from snippetizer.training.papers.qrnn import pool
from snippetizer.training.presets import PRESETS, settings_for

PAPERS = [name for name in PRESETS if name != "default"]
SOURCES = [[5, 9, 31, 7, 12, 6, 20, 8, 9], [11, 4], [6, 40, 40, 13, 5]]
QUERIES = [[9], [11, 4, 5], [40, 13]]
TARGETS = [[9, 31, END], [4, 5, 6, 7, 11, END], [40, END]]


def network_of(preset):
    torch.manual_seed(0)
    small = {"size": "16", "embedding": "8", "generator_words": "20"}
    if preset != "paper":
        return HeadlineNetwork(settings_for(preset, small), 30).eval()
    network = PaperNetwork(settings_for(preset, small | {"coverage": "1"}), 30).eval()
    torch.nn.init.normal_(network.decoder.attention.coverage)
    return network


def inputs_of(preset, rows):
    return [padded([table[row] for row in rows]) for table in ([SOURCES, QUERIES] if preset == "paper" else [SOURCES])]


@pytest.mark.parametrize(("steps", "longest"), [(1, 1), (2, 2), (5, 5), (16, 16), (17, 17), (3, 50)])
def test_the_parallel_scan_equals_the_plain_loop_and_so_do_its_gradients(steps, longest):
    torch.manual_seed(steps)
    f = torch.rand(2, steps, 3, dtype=torch.float64).pow(0.1).requires_grad_()
    z = torch.randn(2, steps, 3, dtype=torch.float64, requires_grad=True)
    cells = [torch.zeros(2, 3)]
    for t in range(steps):
        cells.append(f[:, t] * cells[-1] + (1 - f[:, t]) * z[:, t])
    looped, scanned = torch.stack(cells[1:], 1), pool(f, (1 - f) * z, longest)
    torch.testing.assert_close(scanned, looped)
    torch.testing.assert_close(*(torch.autograd.grad(each.square().sum(), (f, z)) for each in (scanned, looped)))


@pytest.mark.parametrize("preset", PAPERS)
def test_padding_and_batch_order_change_nothing(preset):
    network, order = network_of(preset), [2, 0, 1]
    together = network.predict(padded([TARGETS[row] for row in order]), *inputs_of(preset, order))
    for place, row in enumerate(order):
        alone = network.predict(padded([TARGETS[row]]), *inputs_of(preset, [row]))
        steps, words = len(TARGETS[row]), len(SOURCES[row])
        torch.testing.assert_close(together.log_generator[place, :steps], alone.log_generator[0])
        torch.testing.assert_close(together.log_attention[place, :steps, :words], alone.log_attention[0])
        torch.testing.assert_close(together.switch[place, :steps], alone.switch[0])


@pytest.mark.parametrize("preset", PAPERS)
def test_stepwise_decoding_equals_the_full_pass(preset):
    network, inputs, target = network_of(preset), inputs_of(preset, [0]), TARGETS[1]
    full = network.predict(padded([target]), *inputs)
    states, keys, state = network.encode(*inputs)
    for t, previous in enumerate([START, *target[:-1]]):
        generator, attention, switch, state = network.step(torch.tensor([previous]), state, states, keys)
        torch.testing.assert_close(generator, full.log_generator[:, t].exp())
        torch.testing.assert_close(attention, full.log_attention[:, t].exp())
        torch.testing.assert_close(switch, full.switch[:, t].sigmoid())


def test_the_paper_preset_has_the_papers_sizes():
    with torch.device("meta"):
        network = PaperNetwork(settings_for("paper", {}), 150_000)
    shapes = {name: tuple(weight.shape) for name, weight in network.named_parameters()}
    assert shapes["embeddings.table.weight"] == (150_000, 100)
    assert shapes["encoder.leftward.0.gru.weight_hh_l0"] == (3 * 256, 256)
    assert shapes["query_encoder.gru.weight_ih_l0"] == (3 * 256, 100)
    assert shapes["decoder.attention.query.weight"] == (256, 512 + 100 + 256)
    assert shapes["decoder.cell.weight_ih"] == (3 * 512, 512 + 256 + 100)
    assert shapes["head.generator.2.weight"] == (20_000, 256)
    assert shapes["head.switch.weight"] == (1, 512 + 100 + 512)


def prediction():
    """Three steps, each with the same generator over six words, attention over two, and a switch at 0.8."""
    generator = torch.tensor([0.05, 0.1, 0.05, 0.2, 0.25, 0.35]).expand(1, 3, 6)
    return pointer.Prediction(
        generator.log(), torch.tensor([0.3, 0.7]).expand(1, 3, 2).log(), torch.full((1, 3), 4.0).log()
    )


def test_the_supervised_losses_follow_the_formulas():
    losses = pointer.supervised_losses(prediction(), torch.tensor([[9, END, PAD]]), torch.tensor([[1, -1, -1]]))
    assert {name: loss.item() for name, loss in losses.items()} == pytest.approx(
        {"generator": -math.log(0.2) / 2, "attention": -math.log(0.7) / 2, "switch": -math.log(0.8 * 0.2) / 2}
    )


def test_the_coverage_loss_counts_attention_paid_twice():
    assert pointer.coverage_loss(prediction(), torch.tensor([[4, END, PAD]])).item() == pytest.approx(0.5)


def test_the_mixture_adds_both_ways_to_write_a_word_and_uses_unk_only_for_lack_of_either():
    loss = pointer.mixture_loss(prediction(), torch.tensor([[4, 9, 8]]), torch.tensor([[4, 9]]))
    assert loss.item() == pytest.approx(-math.log((0.2 * 0.25 + 0.8 * 0.3) * (0.8 * 0.7) * (0.2 * 0.1)) / 3)


def test_the_pointer_is_sent_to_the_first_whole_occurrence_of_each_entity_in_the_document():
    text = "Port cranes stood idle at Port Oriel. Port Oriel reopens soon."
    reference = Reference("Vey says PORT ORIEL reopens", ((0, 3), (9, 19)))
    story = Story("1", text, (Query("1.1", "Port Oriel", (reference,)),))
    vocabulary = Vocabulary.count([["says", "port"]], 10)
    (triple,) = summarizer_preset.triples(story, vocabulary, settings_for("paper", {}))
    assert triple.places == [-1, -1, 5, 6, -1, -1]
    (triple,) = summarizer_preset.triples(story, vocabulary, settings_for("paper", {"source_words": "6"}))
    assert triple.places == [-1] * 6


def test_a_hidden_word_is_unknown_in_lead_and_headline_alike():
    examples = [headliner_preset.Pair([10, 500, 600, 500], [500, 700, 10, END])]
    batch = headliner_preset.collate(examples, random.Random(0), word_dropout=1)
    (source,), (target,) = batch["source"].tolist(), batch["target"].tolist()
    assert target == [source[1], 700, 10, END]
    assert source[0] == 10
    assert source[2] != source[1] == source[3] > 10**6


def test_glove_gives_its_vectors_and_the_spread_of_the_rest(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_bytes("\ufeff3 2\r\nthe 10 -1\r\n\r\ncat food 0 0\r\nCat 12 -1\r\ncat 0 0\r\nzebra 99 99\r\n".encode())
    vocabulary = Vocabulary.count([spell_words("The cat " + " ".join(f"w{n}" for n in range(500)), 999)], 999)
    embeddings = Embeddings(len(vocabulary.words), 2)
    embeddings.start_from_glove(path, vocabulary)
    weight = embeddings.table.weight.detach()
    assert weight[vocabulary.encode(["the", "cat"], {})].tolist() == [[10, -1], [12, -1]]
    assert weight.mean(0).tolist() == pytest.approx([11, -1], abs=0.3)
    assert weight.std(0).tolist() == pytest.approx([2**0.5, 0], abs=0.3)
    assert torch.equal(embeddings(torch.tensor(10**6)), weight[UNKNOWN])
    with pytest.raises(SnippetizerError, match=r"line 2: .* --set embedding=2"):
        Embeddings(len(vocabulary.words), 3).start_from_glove(path, vocabulary)
