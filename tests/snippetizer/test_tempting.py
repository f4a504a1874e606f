import re
from pathlib import Path

import pytest

from snippetizer import Snippetizer

LINES = (Path(__file__).parent / "tempting.txt").read_text(encoding="utf-8").splitlines()
CASES = [line.replace("\\n", "\n").split(" | ") for line in LINES if line and not line.startswith("#")]


@pytest.fixture(scope="module")
def snippetizer():
    return Snippetizer()


def misleads(text, keeps, needs):
    return bool(re.search(keeps, text, re.I)) and not re.search(needs, text, re.I)


def test_there_are_a_hundred_cases_and_each_can_fail():
    assert len(CASES) == 100
    for _, text, keeps, needs in CASES:
        assert re.search(keeps, text, re.I), text
        assert not misleads(text.replace("\n", " "), keeps, needs), text


@pytest.mark.parametrize("limit", [60, 75, 90, 110, 160])
@pytest.mark.parametrize("method", ["extractive", "auto"])
def test_no_snippet_misleads(snippetizer, method, limit):
    misleading = []
    for query, text, keeps, needs in CASES:
        [snippet] = snippetizer.snippets(query, [text], method=method, max_chars=limit)
        assert snippet.fallback_reason != "error"
        if misleads(snippet.text, keeps, needs):
            misleading.append(snippet.text)
    assert not misleading, "\n".join(misleading)
