import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from snippetizer.cli import main


@pytest.fixture(scope="session")
def demo():
    return Path(__file__).parents[2] / "examples" / "demo"


@pytest.fixture(scope="session")
def command():
    """Runs `snippetizer ARGUMENTS...`, and checks its exit code."""

    def run(*arguments, code=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture(scope="session")
def figures(command):
    return lambda *arguments: json.loads(command(*arguments, "--json").stdout)


@pytest.fixture
def rows(tmp_path):
    """`rows(name, [row, ...])` gives a file of JSON Lines."""

    def write(name, content):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in content), encoding="utf-8")
        return tmp_path / name

    return write
