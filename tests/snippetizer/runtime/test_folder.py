import json

import pytest

from snippetizer import SnippetizerError
from snippetizer.runtime.folder import CONFIG, TOKENIZER, WEIGHTS, open_folder, seal_folder
from snippetizer.runtime.graph import Graph


def seal(path, weights=b"weights", **settings):
    for name, data in ((WEIGHTS, weights), (TOKENIZER, b"{}"), ("encoder.onnx", b"no graph")):
        (path / name).write_bytes(data)
    return seal_folder(path, preset="default", architecture="rewriter", settings=settings)


def test_the_id_follows_the_weights_and_the_settings(tmp_path):
    ids = [seal(tmp_path).id, seal(tmp_path, b"others").id, seal(tmp_path, beam=2).id]

    assert len(set(ids)) == 3
    assert seal(tmp_path).id == ids[0]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        (WEIGHTS, b"weight", "weights.safetensors does not match its checksum"),
        (TOKENIZER, None, "tokenizer.json: No such file"),
        (CONFIG, None, "is not a model folder"),
        (CONFIG, b'{"format_', "config.json cannot be read"),
        (CONFIG, b"[]", "config.json cannot be read"),
        (CONFIG, b'{"format_version": 1}', "config.json has no 'files'"),
        (CONFIG, json.dumps({"format_version": 99}).encode(), "format 99.*Upgrade"),
    ],
)
def test_a_damaged_folder_is_named_with_its_fault(tmp_path, name, data, message):
    seal(tmp_path)
    (tmp_path / name).unlink()
    if data:
        (tmp_path / name).write_bytes(data)

    with pytest.raises(SnippetizerError, match=message) as error:
        open_folder(tmp_path)
    assert str(tmp_path) in str(error.value)


def test_a_graph_that_does_not_load_is_named(tmp_path):
    with pytest.raises(SnippetizerError, match=r"encoder\.onnx does not load"):
        Graph(seal(tmp_path), "encoder")
