import pytest

from snippetizer.corpus import Reading, read_documents


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(save):
    """The id, title and text of each document in a file with this name and content."""

    def read(name, content, reading=None, **fields):
        entries = read_documents([save(name, content)], reading, **fields)
        return [(entry.id, entry.title, entry.text) for entry in entries]

    return read


@pytest.fixture
def reports():
    return []


@pytest.fixture
def skipping(reports):
    return Reading(skip_bad=True, report=reports.append)
