"""The papers' presets through the commands, on ten examples."""

import json
import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from snippetizer.cli import main
from snippetizer.errors import SnippetizerError
from snippetizer.headline import Headliner
from snippetizer.runtime.folder import open_folder
from snippetizer.runtime.graph import Graph
from snippetizer.runtime.summarizer import Summarizer
from snippetizer.training.checkpoint import Checkpoint
from snippetizer.training.datasets.folder import write_dataset
from snippetizer.training.datasets.rows import Headline, Query, Reference, Story
from snippetizer.training.loop import CHECKPOINT, LOG
from snippetizer.training.papers.networks import HeadlineNetwork, PaperNetwork
from snippetizer.training.presets import settings_for

# A name, a sentence about it, and that sentence in short.
NEWS = [
    ("Orvane", "Shipbuilder Orvane said it would shut two yards.", "Orvane to shut two yards"),
    ("Tilbrook", "The council of Tilbrook has voted against a tram line.", "Tilbrook rejects tram line"),
    ("Quenby", "Profit at Quenby went up by 12 percent last year.", "Quenby's profit rises"),
    ("Marlowe Air", "Pilots at Marlowe Air plan to stop work on Friday.", "Marlowe Air pilots to strike"),
    ("Zedra", "A court fined Zedra $4 million over leaks.", "Zedra fined $4 million"),
    ("Halvik", "Heavy snow closed the only road to Halvik.", "Snow cuts off Halvik"),
    ("Pellam", "Grocer Pellam has agreed to buy a smaller rival.", "Pellam buys Norway rival"),
    ("Ixworth", "Divers found a Roman wreck near Ixworth.", "Roman wreck found near Ixworth"),
    ("Brindle", "The head of Brindle resigned, citing her health.", "Brindle chief quits"),
    ("Lake Soma", "Water in Lake Soma fell to a record low.", "Lake Soma at record low"),
]
DOCUMENTS = [f"{NEWS[first][1]} {NEWS[first + 1][1]}" for first in range(0, 10, 2)]
SHORT = [short for _, _, short in NEWS]
PRESETS = ["paper", "headline-gru", "headline-qrnn", "headline-hybrid"]


def story(number):
    queries = []
    for name, _, short in NEWS[2 * number : 2 * number + 2]:
        start = short.index(name)
        queries.append(Query(name, name, (Reference(short, ((start, start + len(name)),)),)))
    return Story(str(number), DOCUMENTS[number], tuple(queries))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    headlines = [Headline(name, lead, short) for name, lead, short in NEWS]
    for kind, rows in (("queries", [story(number) for number in range(5)]), ("headlines", headlines)):
        write_dataset(folder / kind, kind, [(split, row) for split in ("train", "validation") for row in rows])
    return lambda preset: folder / ("queries" if preset == "paper" else "headlines")


def small(preset):
    sizes = {"size": 48, "embedding": 48, "generator_size": 48, "batch_size": 10, "epochs": 70, "rate": 0.015}
    return sizes | (
        {"query_size": 16, "attention_size": 32} if preset == "paper" else {"dropout": 0.02, "guard": False}
    )


def arguments(preset, data, out, *more, **settings):
    changes = [f"--set={name}={value}" for name, value in (small(preset) | settings).items()]
    return ["train", f"--preset={preset}", f"--data={data(preset)}", f"--out={out}", "--device=cpu", *changes, *more]


def run(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def models(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for preset in PRESETS:
        result = run(*arguments(preset, data, folder / preset))
        assert result.exit_code == 0, result.output
    return folder


def weights(folder):
    return Checkpoint.read(folder / CHECKPOINT).weights


def validation_losses(folder):
    rows = map(json.loads, (folder / LOG).read_text().splitlines())
    return [row["losses"]["loss"] for row in rows if row["split"] == "validation"]


def with_settings(folder, copy, **settings):
    shutil.copytree(folder, copy)
    config = json.loads((copy / "config.json").read_text())
    (copy / "config.json").write_text(json.dumps(config | {"settings": config["settings"] | settings}))
    return copy


WITHOUT_TORCH = """
import json, pathlib, sys
sys.modules["torch"] = None
from snippetizer.headline import Headliner
from snippetizer.runtime.summarizer import Summarizer
models, (news, documents) = pathlib.Path(sys.argv[1]), json.load(sys.stdin)
outputs = {path.name: Headliner(path).headlines([row[1] for row in news]) for path in models.glob("headline-*")}
paper = Summarizer(models / "paper")
outputs["paper"] = [paper.summarize(row[0], documents[number // 2]).text for number, row in enumerate(news)]
print(json.dumps(outputs))
"""


def test_every_preset_overfits_ten_examples_and_runs_from_its_folder_without_torch(models):
    command = [sys.executable, "-c", WITHOUT_TORCH, models]
    printed = subprocess.check_output(command, input=json.dumps([NEWS, DOCUMENTS]), text=True)
    assert json.loads(printed) == dict.fromkeys(PRESETS, SHORT)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_export_equals_the_original_at_other_lengths_than_were_traced(models, preset):
    settings = settings_for(preset, {name: str(value) for name, value in small(preset).items()})
    state = weights(models / preset)
    network = (PaperNetwork if preset == "paper" else HeadlineNetwork)(settings, len(state["embeddings.table.weight"]))
    network.eval().requires_grad_(False).load_state_dict(state)
    folder = open_folder(models / preset)
    for length in (1, 41):
        inputs = {"source": torch.arange(60, 60 + length)[None]}
        if preset == "paper":
            inputs["query"] = torch.tensor([[9, 8, 7, 6]])
        states, keys, state = encoded = network.encode(*inputs.values())
        beams = {"previous": torch.tensor([2, 9, 999]), "state": state.repeat(3, 1), "states": states, "keys": keys}
        for name, given, expected in (("encode", inputs, encoded), ("step", beams, network.step(**beams))):
            exported = Graph(folder, name)(**{key: value.numpy() for key, value in given.items()})
            for ours, original in zip(exported, expected, strict=True):
                assert ours.shape == original.shape
                assert np.linalg.norm(ours - original.numpy()) <= 0.06 * original.norm() + 0.01


def test_the_properly_scored_ranking_and_length_normalisation_decode_too(models, tmp_path):
    proper = Summarizer(with_settings(models / "paper", tmp_path / "proper", ranking="mixture", length_penalty=1))
    assert [proper.summarize(name, DOCUMENTS[number // 2]).text for number, (name, *_) in enumerate(NEWS)] == SHORT


def test_a_summary_says_where_its_words_stand_in_the_document(models):
    summary = Summarizer(models / "paper").summarize("Lake Soma", DOCUMENTS[4])
    assert [DOCUMENTS[4][start:end] for start, end in summary.sources] == ["Lake Soma", "record low"]


def test_the_guard_keeps_out_words_that_the_text_lacks(models, tmp_path):
    guarded = Headliner(with_settings(models / "headline-gru", tmp_path / "guarded", guard=True))
    outputs = guarded.headlines([lead for _, lead, _ in NEWS])
    assert outputs[0] == SHORT[0]
    assert not {"Norway", "rejects", "strike", "quits", "<unk>"} & set(" ".join(outputs).split())


@pytest.mark.parametrize(("preset", "settings"), [("paper", {"coverage": 0.01}), ("headline-qrnn", {})])
def test_init_starts_from_a_folders_weights_and_sizes(models, data, tmp_path, preset, settings):
    more = "--init", models / preset, "--max-steps=1"
    assert run(*arguments(preset, data, tmp_path, *more, size=8, rate=1e-6, **settings)).exit_code == 0
    assert validation_losses(tmp_path)[-1] < 0.1 < validation_losses(models / preset)[0]


@pytest.mark.parametrize("preset", ["headline-gru-large", "headline-qrnn-large", "headline-hybrid-large"])
def test_the_large_size_has_four_layers_and_runs(data, tmp_path, preset):
    assert run(*arguments(preset, data, tmp_path, "--max-steps=1", optimizer="sgd", rate=0.3)).exit_code == 0
    assert open_folder(tmp_path).settings["layers"] == 4
    assert Headliner(tmp_path).headlines([NEWS[0][1]]) != [""]


def test_a_killed_run_resumes_to_the_same_weights(models, data, tmp_path):
    words = arguments("headline-hybrid", data, tmp_path, "--checkpoint-minutes=0")
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    with subprocess.Popen([sys.executable, "-m", "snippetizer", *words], env=environment) as process:
        while process.poll() is None and not (tmp_path / CHECKPOINT).exists():
            time.sleep(0.01)
        process.kill()
    assert Checkpoint.read(tmp_path / CHECKPOINT).position.stage == 0
    assert run(*words[:-1]).exit_code == 0
    torch.testing.assert_close(weights(tmp_path), weights(models / "headline-hybrid"), rtol=0, atol=0)


def test_two_processes_under_torchrun_learn_what_one_does_with_twice_the_batch(data, tmp_path):
    settings = {"dropout": 0, "epochs": 6, "optimizer": "sgd", "rate": 0.3}
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    words = arguments("paper", data, tmp_path / "two", batch_size=5, **settings)
    subprocess.run([*torchrun, "--nproc-per-node=2", "-m", "snippetizer", *words], check=True, timeout=180)
    assert run(*arguments("paper", data, tmp_path / "one", **settings)).exit_code == 0
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"), rtol=0, atol=1e-4)
    assert validation_losses(tmp_path / "two") == pytest.approx(validation_losses(tmp_path / "one"), abs=1e-3)
    assert open_folder(tmp_path / "two").preset == "paper"


@pytest.mark.parametrize(
    ("preset", "option", "message"),
    [
        ("paper", "--set=layers=2", "no setting 'layers'. It has: "),
        ("paper", "--set=size=big", "'size' is a whole number, not 'big'"),
        ("paper", "--set=size=7", "'size' must be even"),
        ("paper", "--set=ranking=best", "one of mixture, paper"),
        ("paper", "--set=batch_size=0", "at least one example"),
        ("paper", "--set=glove=absent.txt", "absent.txt: No such file"),
        ("paper", "--set=size", "not NAME=VALUE"),
        ("paper", "--preset=headline-gru", "no setting 'query_size'"),
        ("paper", "--data={headlines}", "has no documents to train on"),
        ("headline-gru", "--data={queries}", "has no headlines to train on"),
        ("headline-gru", "--init={models}/paper", "holds a 'paper' model"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(models, data, tmp_path, preset, option, message):
    option = option.format(queries=data("paper"), headlines=data("headline-gru"), models=models)
    result = run(*arguments(preset, data, tmp_path / "out", option))
    assert result.exit_code != 0
    assert message in result.output
    assert not (tmp_path / "out").exists()


def test_a_folder_of_the_wrong_kind_is_refused(models):
    with pytest.raises(SnippetizerError, match="holds a 'paper' model"):
        Headliner(models / "paper")


def test_the_pictures_show_the_losses_and_the_words(models, tmp_path):
    assert run("plot", "losses", models / "paper", models / "headline-gru", "--out", tmp_path / "a.svg").exit_code == 0
    assert all(label in (tmp_path / "a.svg").read_text() for label in ("summaries: switch", "headline-gru, validation"))
    text = DOCUMENTS[2] + " Filler follows." * 40
    result = run("plot", "attention", text, "--model", models / "paper", "--query=Zedra", "--out", tmp_path / "b.svg")
    assert result.output.startswith("Zedra")
    assert "Zedra" in (tmp_path / "b.svg").read_text()
    assert "needs --query" in run("plot", "attention", text, "--model", models / "paper", "--out", "c.png").output
