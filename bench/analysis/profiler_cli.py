"""The Firefox Profiler's own logic, as profiler-cli: an oracle for tests and a peer for benchmarks.

It needs Node 24, which Debian lacks, so both are installed on first use into build/tools.
"""

import fcntl
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
HOME = HERE.parents[1] / "build" / "tools" / "profiler-cli"
PROGRAM = HOME / "node_modules" / ".bin" / "profiler-cli"
NODE = 24
LOAD_SECONDS = 900


class UnavailableError(Exception):
    pass


def _environment() -> dict[str, str]:
    return {**os.environ, "PATH": f"{HOME / 'node' / 'bin'}:{os.environ['PATH']}"}


def _step(*command: str | Path) -> str:
    try:
        done = subprocess.run(
            command, cwd=HOME, env=_environment(), capture_output=True, text=True, check=False
        )
    except OSError as error:
        raise UnavailableError(str(error)) from error
    if done.returncode:
        raise UnavailableError(f"{command[0]} failed: {done.stderr[-300:]}")
    return done.stdout


def _has_node() -> bool:
    found = shutil.which("node", path=_environment()["PATH"])
    return bool(found) and int(_step("node", "-p", "parseInt(process.versions.node)")) >= NODE


def install() -> None:
    HOME.mkdir(parents=True, exist_ok=True)
    with (HOME / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _has_node():
            client = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
            if not client:
                raise UnavailableError(f"it needs Node {NODE} on PATH, or micromamba to fetch it")
            channel = ["--override-channels", "-c", "conda-forge"]
            _step(client, "create", "-y", "-q", "-p", HOME / "node", *channel, f"nodejs={NODE}")
        if not PROGRAM.exists():
            for file in (HERE / "profiler-cli").glob("package*.json"):
                shutil.copy(file, HOME)
            _step("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")


class Session:
    """A daemon with one profile loaded."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._environment = {
            **_environment(),
            "PROFILER_CLI_NO_SYMBOLICATE": "1",
            "PROFILER_CLI_SESSION_DIR": str(folder),
            "PROFILER_CLI_LOAD_TIMEOUT_MS": str(LOAD_SECONDS * 1000),
            # Each command is a new Node process, which would compile the whole client again.
            "NODE_COMPILE_CACHE": str(HOME / "compile-cache"),
            "NODE_OPTIONS": "--max-old-space-size=8192",
        }

    def run(self, *words: str | Path, check: bool = True) -> str:
        command = [PROGRAM, *words, "--session", "s"]
        done = subprocess.run(
            command, env=self._environment, capture_output=True, text=True, check=False
        )
        if check and done.returncode:
            raise RuntimeError(f"profiler-cli {words}: {done.stdout}{done.stderr}")
        return done.stdout

    def load(self, profile: Path) -> None:
        try:
            self.run("load", profile)
        except RuntimeError as error:
            # The client waits only half a second for its daemon, which loads all the same.
            late = re.search(r"may still be running as pid (\d+)", str(error))
            if not late:
                raise
            self._wait_for(Path("/proc", late[1]))

    def _wait_for(self, daemon: Path) -> None:
        deadline = time.monotonic() + LOAD_SECONDS
        while True:
            try:
                # A client that came before the daemon's files would take them for stale ones.
                if (self._folder / "s.json").exists():
                    self.run("status")
                    return
            except RuntimeError as error:
                if "load failed" in str(error):
                    raise
            if not daemon.exists() or time.monotonic() > deadline:
                raise RuntimeError("profiler-cli's daemon did not load the profile")
            time.sleep(0.1)

    def ask(self, *words: str) -> Any:
        return json.loads(self.run(*words, "--json"))

    @property
    def pid(self) -> int:
        return int(json.loads((self._folder / "s.json").read_text())["pid"])


@contextmanager
def loaded(profile: Path) -> Iterator[Session]:
    # The path of the daemon's socket must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        session = Session(Path(folder))
        try:
            session.load(profile)
            yield session
        finally:
            session.run("stop", check=False)
