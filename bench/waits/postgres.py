"""PostgreSQL's throughput under pgbench, bare and under tokay."""

import glob
import os
import shutil
import signal
import subprocess
import tempfile
import time
from bisect import bisect
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from harness import BUILD, Command, Report, interleave, median, percent, plain, ratio, run

TURN_SECONDS = 0.2
# The server refuses to run as root.
AS_USER: Command = (
    ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else []
)


def tool_named(name: str) -> Command:
    return [*AS_USER, f"{max(glob.glob('/usr/lib/postgresql/*/bin'))}/{name}"]


@contextmanager
def postgres(folder: Path, data: str, tool: Command) -> Iterator[Path]:
    """Runs a server under the tool, and gives the folder of its socket."""
    home = folder / data
    run([*tool_named("initdb"), "--no-sync", home], cwd=folder)
    settings: Command = ["-D", home, "-k", home, "-c", "listen_addresses=", "-c", "fsync=off"]
    command = [*AS_USER, *tool, tool_named("postgres")[-1], *settings]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(list(map(str, command)), cwd=folder, stdout=quiet, stderr=quiet) as top:
        ready = list(map(str, [*tool_named("pg_isready"), "-q", "-h", home]))
        while subprocess.run(ready, cwd=folder, check=False).returncode:
            if top.poll() is not None:
                raise SystemExit(f"postgres: status {top.returncode}")
            time.sleep(0.05)
        try:
            run([*tool_named("pgbench"), "-h", home, "-i", "postgres"], cwd=folder)
            yield home
        finally:
            run([*tool_named("pg_ctl"), "-D", home, "stop"], cwd=folder)


@contextmanager
def stopped_pgbench(home: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Its four clients all update one row of pgbench_branches, and log each transaction."""
    load: Command = ["-n", "-h", home, "-c", 4, "-T", 10**6, "-l", "postgres"]
    command = list(map(str, [*tool_named("pgbench"), *load]))
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=home, stdout=quiet, stderr=quiet) as pgbench:
        try:
            pgbench.send_signal(signal.SIGSTOP)
            yield pgbench
        finally:
            pgbench.kill()


def take_turn(pgbench: subprocess.Popen[bytes]) -> tuple[float, float]:
    """Lets it run for a while, and gives the times."""
    start = time.time()
    pgbench.send_signal(signal.SIGCONT)
    time.sleep(TURN_SECONDS)
    pgbench.send_signal(signal.SIGSTOP)
    return start, time.time()


def rates_in(home: Path, turns: list[tuple[float, float]]) -> list[float]:
    """The transactions a second in each turn. A line of the log ends with a time, in s and µs."""
    lines = next(home.glob("pgbench_log.*")).read_text().splitlines()[:-1]
    ends = [int(words[4]) + int(words[5]) / 1e6 for words in map(str.split, lines)]
    return [(bisect(ends, end) - bisect(ends, start)) / (end - start) for start, end in turns]


def compare(rounds: int) -> Report:
    """The machine's speed changes from second to second, so the servers take short turns."""
    with ExitStack() as stack:
        # The build tree may be closed to the server's user.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tokay-bench-")))
        for name in ("bin", "lib"):
            shutil.copytree(BUILD / name, folder / name, symlinks=True)
        run(["chmod", "-R", "a+rX", folder])
        folder.chmod(0o777)
        record: Command = [folder / "bin" / "tokay", "record", "-q", "-o"]
        perf: Command = ["perf", "record", "-q", "-e", "task-clock:u", "-c", 10**6, "-o"]
        tools: dict[str, Command] = {
            "bare": [],
            "bare again (control)": [],
            "tokay record": [*record, "wakers.tokay", "--"],
            "tokay record --no-wakers": [*record, "plain.tokay", "--no-wakers", "--"],
            "tokay record --sampler tick": [*record, "tick.tokay", "--sampler", "tick", "--"],
            "perf with no stack: the floor": [*perf, "floor.data", "--"],
        }
        homes = {
            name: stack.enter_context(postgres(folder, f"data{number}", tool))
            for number, (name, tool) in enumerate(tools.items())
        }
        loads = {
            name: partial(take_turn, stack.enter_context(stopped_pgbench(home)))
            for name, home in homes.items()
        }
        # The last round only pushes the others' lines out of pgbench's buffer.
        turns = interleave(loads, rounds + 1, warm_up=3)
        rates = {name: rates_in(home, turns[name][:-1]) for name, home in homes.items()}

    report = Report("PostgreSQL under pgbench: throughput kept")
    bare = rates.pop("bare")
    report.figure("Transactions a second, bare", median(bare), plain)
    for name, rate in rates.items():
        if name == "tokay record":
            report.target(name, ratio(rate, bare), percent, at_least=0.98)
        else:
            report.figure(name, ratio(rate, bare), percent)
    return report
