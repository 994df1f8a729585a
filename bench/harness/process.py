"""Runs a command, and measures its time and memory."""

import os
import re
import resource
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TOKAY_BUILD", ROOT / "build" / "release"))
TOKAY = BUILD / "bin" / "tokay"

Command = Sequence[str | int | Path]


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float  # With that of the children that it waited for.
    peak_bytes: int  # Of its largest process; 0 unless asked for.
    stdout: str
    stderr: str


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(
    command: Command,
    *,
    memory: bool = False,
    stdin: Path = Path(os.devnull),
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> Usage:
    """Runs a command to its end, with `env` added. A failure ends the benchmark."""
    words = [str(word) for word in command]
    with tempfile.NamedTemporaryFile("r") as peak, stdin.open("rb") as source:
        # A child's peak starts at its parent's size, so the parent must be smaller than Python.
        wrapper = ["time", "--format=%M", f"--output={peak.name}"] if memory else []
        environment = {**os.environ, "DEBUGINFOD_URLS": "", **(env or {})}
        cpu_before = _children_cpu_seconds()
        start = time.perf_counter()
        done = subprocess.run(
            wrapper + words,
            stdin=source,
            env=environment,
            cwd=cwd,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        elapsed = time.perf_counter() - start
        if done.returncode:
            raise SystemExit(f"{shlex.join(words)}: status {done.returncode}\n{done.stderr}")
        peak_bytes = int(peak.read()) * 1024 if memory else 0
    cpu_seconds = _children_cpu_seconds() - cpu_before
    return Usage(elapsed, cpu_seconds, peak_bytes, done.stdout, done.stderr)


def peak_resident_bytes(pid: int) -> int:
    """The most memory that a live process has had resident."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"^VmHWM:\s*(\d+)", status, re.MULTILINE)[0]) * 1024


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for large files. It is in the build tree because /tmp may be held in memory."""
    with tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as folder:
        yield Path(folder)
