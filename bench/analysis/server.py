"""Starts `tokay view`, and asks it what the page asks."""

import ctypes
import json
import subprocess
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import TOKAY


def cpu_seconds(pid: int) -> float:
    """Of all a process's threads. Queries are timed by it, which leaves out the clients."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


@dataclass
class Server:
    pid: int
    url: str

    def cpu_seconds(self) -> float:
        return cpu_seconds(self.pid)

    def ask(self, endpoint: str, query: Mapping[str, str], **fields: str | float) -> Any:
        form = {**fields, **{f"query.{name}": value for name, value in query.items()}}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        body = urllib.parse.urlencode(form).encode()
        with opener.open(f"{self.url}api/{endpoint}", body) as answer:
            return json.load(answer)


@contextmanager
def served(profile: Path) -> Iterator[Server]:
    with subprocess.Popen(
        [TOKAY, "view", "--no-open", "-q", profile], stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout
        try:
            server = Server(process.pid, process.stdout.readline().strip().split("#")[0])
            # It warms its heap now, which is part of loading.
            used = -1.0
            while used != (used := server.cpu_seconds()):
                time.sleep(0.5)
            yield server
        finally:
            process.terminate()
