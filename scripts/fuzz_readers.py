"""Fuzzes the readers and the embedded index's terms: any input must give records or a `SnippetizerError`.

pip install atheris && python scripts/fuzz_readers.py -max_total_time=600 -timeout=20
"""

import gzip
import io
import lzma
import sys
import tarfile
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import atheris
import pyarrow
from pyarrow import parquet

with atheris.instrument_imports(include=["snippetizer"]):
    from snippetizer import SnippetizerError
    from snippetizer.corpus import Reading, page, read_documents, read_pairs, read_queries  # noqa: F401
    from snippetizer.index.terms import terms

LINE = b'{"id": 1, "query": "q", "title": "T", "text": ["a \\u00e9", "b"], "references": ["r"]}\n'


def packed(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def write_zip(stream):
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("in/a.jsonl", LINE)
        archive.writestr("é.txt", "Text.", zipfile.ZIP_STORED)


def write_tar(stream):
    with tarfile.open(fileobj=stream, mode="w") as archive:
        member = tarfile.TarInfo("in/é.jsonl")
        member.size = len(LINE)
        archive.addfile(member, io.BytesIO(LINE))


SEEDS = {
    "a.jsonl": b'{"index": {"_id": "1"}}\n' + LINE,
    "a.json": b'[{"hits": {"hits": [{"_id": "1", "_source": {"text": "a"}}]}},\n{"data": [' + LINE + b"]}]",
    "a.csv": b'Title\n\nid;query;Text\r\n1;q;"a ""b""\nc"\r\n',
    "a.txt": "id\ttext\n1\t東京 C++\n".encode("utf-16"),
    "a.md": b"---\ntitle: T\n---\n[![a](b)](c)\n# [T](u) #\n\nText &amp; more.\n",
    "a.html": b"<title>T</title><nav><a href=a>b</a></nav><main class=menu><h1>H</h1><li><p>a<br><code>c</code><pre>d",
    "a.story": b"Text.\n\n@highlight\n\nA\n",
    "a.parquet": packed(lambda stream: parquet.write_table(pyarrow.table({"id": [1], "text": ["a"]}), stream)),
    "a.zip": packed(write_zip),
    "a.tar": packed(write_tar)[:2560],
    "a.jsonl.gz": gzip.compress(LINE),
    "a.xz": lzma.compress(LINE),
    "a": LINE,
}
NAMES = list(SEEDS)


def read(folder, data):
    """The first byte chooses the file's name, and the second the reader and whether it skips bad records."""
    if len(data) < 2:
        return
    path = folder / NAMES[data[0] % len(NAMES)]
    path.write_bytes(data[2:])
    reading = Reading(skip_bad=bool(data[1] & 1))
    with suppress(SnippetizerError):
        if data[1] & 2:
            list((read_pairs if data[1] & 4 else read_queries)(path, reading))
        else:
            for entry in read_documents([path], reading):
                f"{entry.id}{entry.title}{terms(entry.text)}".encode()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory() as seeds:
        for number, (name, content) in enumerate(SEEDS.items()):
            Path(seeds, name).write_bytes(bytes([number, 0]) + content)
        atheris.Setup([*sys.argv, seeds], lambda data: read(Path(work), data))
        atheris.Fuzz()
