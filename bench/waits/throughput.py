"""Redis's throughput under redis-benchmark, bare and under each tool."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from harness import TOKAY, Command, Report, interleave, median, percent, plain, ratio, run
from harness.ports import free_port, is_listening


@contextmanager
def redis(folder: Path, tool: Command) -> Iterator[int]:
    """Runs a server under the tool, and gives its port."""
    port = free_port()
    command = [*tool, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(list(map(str, command)), cwd=folder, stdout=quiet, stderr=quiet) as top:
        while not is_listening(port):
            if top.poll() is not None:
                raise SystemExit(f"{command[0]}: status {top.returncode}")
            time.sleep(0.05)
        try:
            yield port
        finally:
            run(["redis-cli", "-h", "127.0.0.1", "-p", port, "shutdown", "nosave"])


def requests_a_second(port: int, requests: int) -> float:
    where: Command = ["-h", "127.0.0.1", "-p", port]
    done = run(["redis-benchmark", *where, "-t", "set", "-n", requests, "--csv"])
    return float(done.stdout.splitlines()[-1].split(",")[1].strip('"'))


def compare(folder: Path, rounds: int, requests: int) -> Report:
    record: Command = [TOKAY, "record", "-q", "--no-kernel-stacks", "-o"]
    perf = ["perf", "record", "-q", "-F", "1000", "--call-graph", "dwarf", "-o", "perf.data", "--"]
    tools: dict[str, Command] = {
        "bare": [],
        "bare again (control)": [],
        "tokay record": [*record, "auto.tokay", "--"],
        "tokay record --no-wakers": [*record, "plain.tokay", "--no-wakers", "--"],
        "tokay record --sampler tick": [*record, "tick.tokay", "--sampler", "tick", "--"],
        "perf record --call-graph dwarf": perf,
        "strace -c": ["strace", "-c", "-f", "-o", "strace.txt"],
    }
    with ExitStack() as servers:
        loads = {
            name: partial(
                requests_a_second,
                servers.enter_context(redis(folder, tool)),
                requests // 10 if name.startswith("strace") else requests,
            )
            for name, tool in tools.items()
        }
        rates = interleave(loads, rounds)

    report = Report("Redis under redis-benchmark: throughput kept")
    bare = rates.pop("bare")
    report.figure("Requests a second, bare", median(bare), plain)
    for name, rate in rates.items():
        if name.startswith("tokay") and "--no-wakers" not in name:
            report.target(name, ratio(rate, bare), percent, at_least=0.98)
        else:
            report.figure(name, ratio(rate, bare), percent)
    return report
