"""PostgreSQL's throughput under pgbench, bare and under tokay."""

import glob
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from harness import BUILD, Command, Report, interleave, median, percent, plain, ratio, run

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


def transactions_a_second(home: Path, transactions: int) -> float:
    """All the clients update one row of pgbench_branches."""
    load: Command = ["-h", home, "-c", 4, "-t", transactions // 4, "postgres"]
    done = run([*tool_named("pgbench"), *load], cwd=home.parent)
    return float(re.findall(r"tps = ([\d.]+)", done.stdout)[0])


def compare(rounds: int, transactions: int) -> Report:
    with ExitStack() as stack:
        # The build tree may be closed to the server's user.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tokay-bench-")))
        for name in ("bin", "lib"):
            shutil.copytree(BUILD / name, folder / name, symlinks=True)
        run(["chmod", "-R", "a+rX", folder])
        folder.chmod(0o777)
        record: Command = [folder / "bin" / "tokay", "record", "-q", "-o"]
        tools: dict[str, Command] = {
            "bare": [],
            "bare again (control)": [],
            "tokay record": [*record, "wakers.tokay", "--"],
            "tokay record --no-wakers": [*record, "plain.tokay", "--no-wakers", "--"],
        }
        loads = {
            name: partial(
                transactions_a_second,
                stack.enter_context(postgres(folder, f"data{number}", tool)),
                transactions,
            )
            for number, (name, tool) in enumerate(tools.items())
        }
        rates = interleave(loads, rounds)

    report = Report("PostgreSQL under pgbench: throughput kept")
    bare = rates.pop("bare")
    report.figure("Transactions a second, bare", median(bare), plain)
    for name, rate in rates.items():
        if name == "tokay record":
            report.target(name, ratio(rate, bare), percent, at_least=0.98)
        else:
            report.figure(name, ratio(rate, bare), percent)
    return report
