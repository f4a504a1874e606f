import bz2
import gzip
import io
import lzma
import os
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from snippetizer import SnippetizerError, limits
from snippetizer.corpus import Reading, read_documents

LINE = b'{"id": "1", "text": "One."}\n'
FOLDER = [("1", "One."), ("docs/b.txt", "Two."), ("docs/more/b.txt", "Three.")]


def texts(*paths, reading=None):
    return [(entry.id, entry.text) for entry in read_documents(paths, reading)]


@pytest.fixture
def folder(save):
    save("docs/.git/config", "not a document")
    save("docs/more/b.txt", "Three.")
    save("docs/b.txt", "Two.")
    return save("docs/a.jsonl.gz", gzip.compress(LINE)).parent


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.jsonl.xz", "a.jsonl", "a.gz"])
@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, bz2.compress, bytes])
def test_compression_is_told_from_the_content(save, name, compress):
    assert texts(save(name, compress(LINE))) == [("1", "One.")]


def test_a_folder_has_the_same_ids_however_it_is_named(folder, monkeypatch):
    assert texts(folder) == FOLDER
    monkeypatch.chdir(folder)
    assert texts(".") == texts("../docs/") == FOLDER
    assert texts("b.txt") == FOLDER[1:2]


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
def test_an_archive_reads_as_its_folder(folder, tmp_path, kind, monkeypatch):
    archive = shutil.make_archive(str(tmp_path / "packed"), kind, tmp_path, "docs")
    assert texts(archive) == FOLDER
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path(archive).read_bytes())))
    assert texts("-") == FOLDER


def test_texts_from_standard_input_do_not_share_an_id(monkeypatch):
    ids = set()
    for text in (b"One.", b"Two."):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text)))
        ids.add(texts("-")[0][0])
    assert len(ids) == 2


def test_what_a_folder_holds_besides_documents_is_named(folder, reports):
    (folder / "photo.png").write_bytes(b"\x89PNG")
    (folder / "program").write_bytes(b"\x7fELF\0\0")
    (folder / "gone.txt").symlink_to("nowhere")
    (folder / "more" / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe.txt")
    assert texts(folder, reading=Reading(report=reports.append)) == FOLDER
    assert [Path(report.split(":")[0]).name for report in reports] == ["gone.txt", "photo.png", "pipe.txt", "program"]


def test_an_unreadable_file_stops_the_run_or_is_counted(folder, skipping, reports):
    (folder / "cut.jsonl.xz").write_bytes(lzma.compress(LINE)[:30])
    with pytest.raises(SnippetizerError, match=r"cut\.jsonl\.xz: damaged or cut short"):
        texts(folder)
    assert texts(folder, reading=skipping) == FOLDER
    assert skipping.skipped == 1
    assert "cut.jsonl.xz" in reports[0]


def test_a_missing_path_is_found_before_anything_is_read(folder, skipping):
    with pytest.raises(SnippetizerError, match="nothing: no such file or folder"):
        next(read_documents([folder, "nothing"], skipping))


def test_a_fault_in_an_archive_names_the_member(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("__MACOSX/._b.jsonl", b"\0")
        archive.writestr("in/b.jsonl", LINE + b"{")
    with pytest.raises(SnippetizerError, match=r"a\.zip/in/b\.jsonl, line 2"):
        texts(tmp_path / "a.zip")


@pytest.mark.parametrize("damage", [lambda tar: tar[:1100], lambda tar: tar[:1024] + b"?" + tar[1025:]])
def test_a_damaged_tar_does_not_pass_for_a_shorter_one(save, damage):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        archive.add(save("a.txt", "One."), "a.txt")
        archive.add(save("b.txt", "Two."), "b.txt")
    with pytest.raises(SnippetizerError, match="damaged or cut short"):
        texts(save("a.tar", damage(stream.getvalue())))


def test_a_bomb_is_refused_even_when_skipping(save, skipping, monkeypatch):
    monkeypatch.setattr(limits, "UNPACK_ALLOWANCE_BYTES", 100_000)
    with pytest.raises(SnippetizerError, match="unpacks to more than its limit"):
        texts(save("a.jsonl.gz", gzip.compress(b"\n" * 5_000_000)), reading=skipping)


@pytest.mark.parametrize("kind", ["zip", "xztar"])
def test_an_archive_that_declares_too_much_is_refused_unread(save, tmp_path, kind, monkeypatch):
    monkeypatch.setattr(limits, "UNPACK_ALLOWANCE_BYTES", 0)
    save("docs/a.jsonl", LINE * 200_000)
    with pytest.raises(SnippetizerError, match="unpacks to more than its limit"):
        next(read_documents([shutil.make_archive(str(tmp_path / "packed"), kind, tmp_path, "docs")]))


def test_a_piped_file_may_unpack_in_proportion_to_its_size(monkeypatch):
    monkeypatch.setattr(limits, "UNPACK_ALLOWANCE_BYTES", 0)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(LINE))))
    assert texts("-") == [("1", "One.")]


def test_endless_layers_are_refused(save):
    content = LINE
    for _ in range(10):
        content = gzip.compress(content)
    with pytest.raises(SnippetizerError, match="layers deep"):
        texts(save("a.gz", content))
