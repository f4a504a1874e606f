"""The wheel, installed outside the checkout with no extra, as a new user has it."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
INSTALLED_AS = {
    "snippetizer": "snippetizer",
    "es_plugin_bridge": "es_plugin_bridge",
    "eval": "snippetizer/eval",
    "training": "snippetizer/training",
}
EXAMPLE = re.compile(r"^(?<!<!-- not run -->\n)```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# The fixture has done the installing, and the tests are already running.
SETTING_UP = re.compile(
    r"(?:^|(?<=&& ))(?:git clone|cd |\S*python3? -m (?:venv|pip)|\S*pip install|scripts/)[^&\n]*", re.M
)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in INSTALLED_AS:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "."], cwd=source, check=True)
    return next(source.glob("*.whl"))


@pytest.fixture(scope="module")
def shell(wheel, tmp_path_factory):
    """Runs a script in a folder that holds the examples and an environment with the wheel in it."""
    folder = tmp_path_factory.mktemp("user")
    shutil.copytree(ROOT / "examples", folder / "examples")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / ".venv/bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", wheel], check=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment["PATH"] = f"{folder}/.venv/bin:{os.defpath}"

    def shell(script, language="sh"):
        program = ["python"] if language == "python" else ["bash", "-e"]
        return subprocess.run([*program, "-c", script], cwd=folder, env=environment, capture_output=True, text=True)

    return shell


def test_the_wheel_holds_every_source_file_and_nothing_else(wheel):
    expected = {
        f"{package}/{path.relative_to(ROOT / name)}"
        for name, package in INSTALLED_AS.items()
        for path in (ROOT / name).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected
    assert {"snippetizer/py.typed", "es_plugin_bridge/py.typed"} <= expected


def test_the_examples_in_the_readme_run(shell):
    output = ""
    for language, code in EXAMPLE.findall((ROOT / "README.md").read_text(encoding="utf-8")):
        # `-e` does not stop at a failure to the left of `&&`.
        script = SETTING_UP.sub("true ", code).replace("&&", "|| exit;") if language == "sh" else code
        result = shell(script, language)
        assert result.returncode == 0, f"{code}\n{result.stderr}"
        output += result.stdout
    assert "abstractive" in output


def test_every_command_has_help_without_an_extra(shell):
    assert "No module named 'torch'" in shell("import torch", "python").stderr
    result = shell("snippetizer --help")
    assert {"index", "serve", "eval", "dataset", "train"} <= set(result.stdout.split()), result.stderr


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("snippetizer train --preset default --data examples --out model", "train"),
        ("snippetizer compare --pairs examples/demo/pairs.jsonl -a window -b extractive --report r.html", "eval"),
        ("snippetizer index examples/demo/queries.txt --input-format parquet", "parquet"),
    ],
)
def test_a_missing_extra_gives_the_command_that_installs_it(shell, command, extra):
    result = shell(command)
    assert result.returncode == 1
    assert f"pip install '.[{extra}]'" in result.stderr
    assert "Traceback" not in result.stderr
