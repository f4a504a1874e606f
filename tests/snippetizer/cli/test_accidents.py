"""The command as a real process: kills, full disks, closed pipes and terminals."""

import json
import os
import pty
import resource
import signal
import subprocess
import sys
from contextlib import suppress
from subprocess import PIPE

import pytest

from snippetizer.corpus import Entry
from snippetizer.index.embedded import EmbeddedIndex

COMMAND = [sys.executable, "-m", "snippetizer"]
COUNT = 3000
# Several times SQLite's cache, so that a run has written to the disk before it ends.
CORPUS = "".join(
    json.dumps({"id": at, "text": f"The ferry number {at} is late. " * 70}) + "\n" for at in range(COUNT)
).encode()
SNIPPET = [*COMMAND, "snippet", "--query", "ferry", "--method", "extractive", "--workers", "2"]


@pytest.fixture(autouse=True)
def interruptible():
    """A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus.jsonl").write_bytes(CORPUS)
    store = EmbeddedIndex("snippetizer.db")
    store.add("documents", [Entry("0", None, "The old ferry is here.")])
    return store


def texts(store):
    return [hit.document.values for hit in store.search("documents", "ferry")]


def assert_a_second_run_completes(store):
    assert texts(store) == ["The old ferry is here."]
    subprocess.run([*COMMAND, "index", "corpus.jsonl"], check=True)
    assert store.counts() == {"documents": COUNT}


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_run_can_be_searched_through_and_stopped(store, stop, status):
    with subprocess.Popen([*COMMAND, "index", "-"], stdin=PIPE, stderr=PIPE) as process:
        process.stdin.write(CORPUS)
        process.stdin.flush()
        assert store.path.with_suffix(".db-wal").stat().st_size > 1_000_000
        assert texts(store) == ["The old ferry is here."]
        process.send_signal(stop)
        assert process.wait(60) == status
        assert b"Traceback" not in process.stderr.read()
    assert_a_second_run_completes(store)


def test_a_full_disk_gives_a_message_and_leaves_the_index(store):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    result = subprocess.run([*COMMAND, "index", "corpus.jsonl"], preexec_fn=limit_file_size, stderr=PIPE, text=True)
    assert result.returncode == 1
    assert result.stderr.endswith("is full. The index is as it was.\n")
    assert_a_second_run_completes(store)


@pytest.mark.parametrize(
    ("stop", "status"),
    [
        (lambda process: process.stdout.close(), 141),
        (lambda process: os.killpg(process.pid, signal.SIGINT), 130),
        (lambda process: process.kill(), -9),
    ],
    ids=["closed pipe", "Ctrl-C", "killed"],
)
def test_snippet_and_its_workers_stop_quietly(store, stop, status):
    with subprocess.Popen([*SNIPPET, "corpus.jsonl"], stdout=PIPE, stderr=PIPE, start_new_session=True) as process:
        assert process.stdout.read(1) == b"{"
        stop(process)
        # The workers hold the pipes too, so this returns only when they have gone.
        _, errors = process.communicate(timeout=60)
    assert process.returncode == status
    assert b"Traceback" not in errors
    assert b"Error" not in errors


@pytest.mark.parametrize(("no_color", "shown"), [("", b"old \x1b[1mferry\x1b[0m is"), ("1", b"old ferry is")])
def test_a_terminal_shows_matches_in_bold_unless_told_not_to(store, no_color, shown):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run([*COMMAND, "search", "ferry"], stdout=theirs, env=environment, check=True)
    os.close(theirs)
    output = b""
    with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while piece := terminal.read(1000):
            output += piece
    assert shown in output
    assert (b"\x1b" in output) != bool(no_color)


def test_output_is_utf8_in_any_locale(store):
    store.add("documents", [Entry("1", None, "The café is open.")])
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "café".encode() in subprocess.check_output([*COMMAND, "search", "cafe"], env=environment)


def test_a_search_imports_nothing_that_it_does_not_need(store):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "search", "ferry", "--method", "abstractive"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"rich", "pyarrow", "elasticsearch", "torch", "importlib.metadata", "snippetizer.corpus"}
