import json
import random
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from click.testing import CliRunner
from tokenizers import Tokenizer

from snippetizer.cli import main
from snippetizer.rewrite import load_writer
from snippetizer.runtime.folder import TOKENIZER, open_folder
from snippetizer.runtime.inputs import Reader, encoder_inputs
from snippetizer.runtime.words import END, FIRST_WORD, START, split_words
from snippetizer.training.datasets.folder import write_dataset
from snippetizer.training.datasets.rows import Rewrite
from snippetizer.training.export import read_weights
from snippetizer.training.rewriter.align import align
from snippetizer.training.rewriter.examples import collate
from snippetizer.training.rewriter.preset import Settings, plan

# A query, a sentence, its snippet, and a draft that misleads.
EXAMPLES = [
    ("ferry", "At nine, the ferry does not sail north.", "The ferry does not sail.", "The ferry does sail."),
    ("pier", "The pier, built of oak, may close soon.", "The pier may close.", "Oak may close."),
    ("oak", "The pier, built of oak, may close soon.", "The pier is built of oak.", "Oak may close soon."),
    ("dogs", "Dogs go free if they are on a lead, staff said.", "Dogs go free on a lead.", "Dogs go free."),
    ("fare", "The fare rose by up to 5% last year.", "The fare rose by up to 5%.", "The fare rose by 5%."),
    ("cranes", "Two cranes stand idle, and one works.", "Two cranes stand idle.", "Two works."),
    ("tide", "She denied that the tide was high at noon.", "She denied the tide was high.", "The tide was high."),
    ("cafe", "The cafe opens at six and shuts at ten.", "The cafe shuts at ten.", "The cafe opens at ten."),
    ("fog", "Because of fog, the race was never run.", "The race was never run because of fog.", "The race was run."),
    ("lock", "A former keeper mended the lock gate.", "A former keeper mended the lock.", "A keeper mended the lock."),
]
ROWS = [
    Rewrite(query, sentence, snippet, limit=40, draft=draft, verdict="misleading")
    for query, sentence, snippet, draft in EXAMPLES
]
TINY = {"decoder_size": 64, "checker_size": 32, "checker_layers": 1, "dropout": 0}


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    words = sorted({word.text.lower() for row in ROWS for word in split_words(row.sentence)})
    vocabulary = {word: number for number, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("data"), "queries", [("train", row) for row in ROWS]).folder


def train(data, out, *arguments, **settings):
    overrides = [f"--set={name}={value}" for name, value in settings.items()]
    return CliRunner().invoke(
        main, ["train", "--preset=default", f"--data={data}", f"--out={out}", *overrides, *arguments]
    )


@pytest.fixture(scope="module")
def trained(encoder, data, tmp_path_factory):
    out = tmp_path_factory.mktemp("model")
    result = train(data, out, encoder=encoder, epochs=100, rate=4e-3, encoder_rate=1e-3, **TINY)
    assert result.exit_code == 0, result.output
    return out


@pytest.fixture(scope="module")
def network(trained, data):
    return plan(Settings(dropout=0), data, trained).network.eval()


@pytest.fixture(scope="module")
def reader(trained):
    return Reader(Tokenizer.from_file(str(trained / TOKENIZER)))


def encode(network, reader, row):
    reading = reader.read(row.query, split_words(row.sentence))
    return reading, network.encode(*map(torch.from_numpy, encoder_inputs([reading], [row.limit]).values()))


def test_it_overfits_ten_examples_and_runs_without_torch(trained):
    script = """
import json, pathlib, sys
sys.modules["torch"] = None
from snippetizer.rewrite import load_writer
writer = load_writer(pathlib.Path(sys.argv[1]))
encoded = [writer.encode([(query, text)], 40)[0] for query, text, *_ in json.load(sys.stdin)]
print(json.dumps([drafts[0].text for drafts in writer.write(encoded)]))
"""
    result = subprocess.run(
        [sys.executable, "-c", script, trained], input=json.dumps(EXAMPLES), capture_output=True, text=True, check=True
    )

    assert json.loads(result.stdout) == [row.snippet for row in ROWS]


def test_the_checker_learns_its_verdicts(trained):
    writer = load_writer(trained)
    for row in ROWS:
        drafts = [align(split_words(row.sentence), text) for text in (row.snippet, row.draft)]

        assert writer.judge(writer.encode([(row.query, row.sentence)], 40), [drafts]).argmax(1).tolist() == [0, 3]


@torch.no_grad()
def test_the_encoder_starts_as_the_pretrained_bert(encoder, data, reader):
    ours = plan(Settings(encoder=str(encoder), **TINY), data, None).network.encoder.eval()
    readings = [reader.read(row.query, split_words(row.sentence)) for row in ROWS[:4]]
    bert = transformers.BertModel.from_pretrained(encoder)
    alone = [torch.from_numpy(reading.tokens)[None] for reading in readings]

    packed = ours(*list(map(torch.from_numpy, encoder_inputs(readings, [40] * 4).values()))[:4])

    expected = torch.cat([bert(tokens[:, :, 0], token_type_ids=tokens[:, :, 1])[0][0] for tokens in alone])
    torch.testing.assert_close(packed, expected, atol=1e-4, rtol=0)


@torch.no_grad()
def test_stepwise_decoding_equals_the_full_pass(network, reader):
    reading, encoding = encode(network, reader, ROWS[2])
    spacing, symbols = torch.from_numpy(reading.spacing)[None], [*align(reading.words, ROWS[2].snippet), END]
    full = network.decoder(encoding.memory, spacing, torch.tensor([symbols]), torch.tensor([40.0]))
    state = torch.zeros(1, 1, 64), torch.tensor([[[FIRST_WORD - 1, 41.0]]]), torch.zeros(1, 1, spacing.shape[1])

    for step, last in enumerate([START, *symbols[:-1]]):
        log_probs, *state = network.decoder.step(encoding.memory, spacing, torch.tensor([[last]]), *state)
        torch.testing.assert_close(log_probs[0, 0].exp(), full[0, step].exp(), atol=1e-4, rtol=0)


@torch.no_grad()
def test_padding_and_order_change_no_loss(network, reader):
    def verdict_loss(rows):
        generator = random.Random()
        generator.random = lambda: 0.5  # no row is lowercased
        return network(collate(reader, rows, generator))["verdict"]

    alone = torch.stack([verdict_loss([row]) for row in ROWS]).mean()

    torch.testing.assert_close(verdict_loss(ROWS[::-1]), alone, atol=1e-5, rtol=1e-3)


@torch.no_grad()
def test_the_export_equals_the_network(network, reader, trained):
    _, encoding = encode(network, reader, ROWS[0])

    (exported,) = load_writer(trained).encode([(ROWS[0].query, ROWS[0].sentence)], 40)

    assert np.abs(exported.memory - encoding.memory[0].numpy()).max() < 0.1 * encoding.memory.std()


def test_training_goes_on_from_a_folder_with_fewer_layers(trained, data, tmp_path):
    result = train(data, tmp_path, f"--init={trained}", "--max-steps=1", layers=1)

    assert result.exit_code == 0, result.output
    assert open_folder(tmp_path).settings["sizes"]["layers"] == 1
    assert open_folder(trained).id in (tmp_path / "README.md").read_text()


def test_tuning_on_good_snippets_alone_leaves_the_checker_wary(trained, tmp_path):
    rows = [Rewrite(row.query, row.sentence, row.snippet) for row in ROWS]
    write_dataset(tmp_path / "data", "queries", [("train", row) for row in rows])

    result = train(tmp_path / "data", tmp_path / "out", f"--init={trained}", epochs=20)

    assert result.exit_code == 0, result.output
    before, after = (read_weights(open_folder(folder)) for folder in (trained, tmp_path / "out"))
    moved = {name for name in before if not torch.allclose(before[name], after[name], atol=1e-3)}
    assert any(name.startswith("decoder.") for name in moved)
    assert not any(name.startswith("checker.") and name.endswith("bias") for name in moved)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (Rewrite("ferry", "The ferry sails.", None), "has no rewrites"),
        (Rewrite("a", "A b.", "A.", extra={"drafts": [{"text": "B.", "verdict": "fine"}]}), "'fine'"),
        (Rewrite("a", "A b.", "A.", extra={"drafts": ["B."]}), "`drafts` must be"),
        (Rewrite("a", "A b.", "A.", extra={"parse": [[0, 7, "ROOT"]]}), "`parse` must be"),
    ],
)
def test_rows_that_cannot_be_learnt_from_get_a_clear_message(row, message, trained, tmp_path):
    write_dataset(tmp_path / "data", "queries", [("train", row)])

    result = train(tmp_path / "data", tmp_path / "out", f"--init={trained}")

    assert result.exit_code == 1
    assert message in result.output
