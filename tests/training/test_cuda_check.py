"""The check's own logic, with the CPU standing in for the GPU."""

import pytest
import torch
from click.testing import CliRunner

from snippetizer.cli import main
from snippetizer.training import devices, presets


@pytest.fixture
def check(monkeypatch):
    small = {"size": 16, "embedding": 8, "generator_words": 50, "batch_size": 4, "source_words": 20, "rate": 0.01}
    for name in ("paper", "headline-qrnn"):
        module, values = presets.PRESETS[name]
        monkeypatch.setitem(presets.PRESETS, name, (module, values | small))
    return lambda *options: CliRunner().invoke(main, ["check-cuda", "--steps=4", *options], catch_exceptions=False)


def test_presets_that_learn_and_agree_pass(check):
    result = check("--device=cpu", "--preset=paper", "--preset=headline-qrnn")
    assert result.exit_code == 0
    assert [line.split()[-1] for line in result.output.splitlines()[2:]] == ["ok", "ok"]


def test_a_device_that_computes_something_else_fails(check, monkeypatch):
    class Faulty(devices.Team):
        def autocast(self):
            return torch.autograd.graph.saved_tensors_hooks(
                lambda tensor: tensor.detach().abs() if tensor.is_floating_point() else tensor, lambda tensor: tensor
            )

    monkeypatch.setattr(devices, "Team", Faulty)
    result = check("--device=cpu", "--preset=headline-qrnn")
    assert result.exit_code == 1
    assert "do not agree with the CPU: headline-qrnn" in result.output


def test_without_a_gpu_it_says_so(check, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert "finds no CUDA device" in check().output
