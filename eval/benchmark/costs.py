"""Time and memory, of this process or of a command."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from snippetizer.cli.options import SnippetSettings
from snippetizer.errors import SnippetizerError

SNIPPETIZER = (sys.executable, "-m", "snippetizer")
_POLL_SECONDS = 0.005


@dataclass(frozen=True)
class Latency:
    """The time of one page."""

    median_ms: float
    p99_ms: float
    pages: int

    @classmethod
    def of(cls, seconds: Sequence[float]) -> "Latency":
        median, p99 = 1000 * np.quantile(seconds, [0.5, 0.99])
        return cls(float(median), float(p99), len(seconds))


@dataclass(frozen=True)
class Cost:
    """What one command took."""

    seconds: float
    peak_mb: float | None


def peak_mb(pid: int) -> float | None:
    """The most resident memory that a running process has had, in millions of bytes. Only Linux tells.

    `getrusage` will not do: it charges a new process with the memory of the one that started it.
    """
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1]) * 1024 / 1e6
    return None


def cost_of(*command: str | Path) -> Cost:
    """Run a command from start to exit."""
    peak = None
    with tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors) as process:
            while process.poll() is None:
                peak = peak_mb(process.pid) or peak
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
        seconds = time.perf_counter() - started
        if process.returncode:
            errors.seek(0)
            raise SnippetizerError(
                f"A command of the benchmark failed: {errors.read()[-500:].decode(errors='replace')}"
            )
    return Cost(seconds, peak)


def flags(settings: SnippetSettings) -> list[str]:
    """The flags that give another command these settings."""
    return [f"--{name.replace('_', '-')}={value}" for name, value in vars(settings).items() if value is not None]
