"""The recorder's own CPU time while it watches many sleeping threads."""

import json
import subprocess
import time
from pathlib import Path

from harness import BUILD, TOKAY, Report, percent, run, size

THREADS = 1000
SETTLING_S = 2


def cpu_seconds(pid: int) -> float:
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def watch(file: Path, period_ms: int, seconds: float) -> tuple[float, float]:
    """The recorder's share of a core, and the bytes that it writes each second."""
    program = BUILD / "tests" / "bin" / "bench_waits_sleepers"
    command = [TOKAY, "record", "-q", "-o", file, "--", program, THREADS, period_ms]
    pipe = subprocess.PIPE
    with subprocess.Popen(list(map(str, command)), stdin=pipe, stdout=pipe, stderr=pipe) as tokay:
        assert tokay.stdout
        tokay.stdout.readline()
        time.sleep(SETTLING_S)
        before = cpu_seconds(tokay.pid), file.stat().st_size, time.monotonic()
        time.sleep(seconds)
        used, written = cpu_seconds(tokay.pid) - before[0], file.stat().st_size - before[1]
        elapsed = time.monotonic() - before[2]
        tokay.communicate()

    top = json.loads(run([TOKAY, "top", file, "--state", "blocked", "--json"]).stdout)
    leaf = "usleep" if period_ms else "pause"
    found = sum(row["total"] for row in top["functions"] if row["name"].endswith(leaf))
    if found * top["interval_ms"] / 1000 < 0.8 * THREADS * (SETTLING_S + seconds):
        raise SystemExit(f"{file}: the threads' time is not under {leaf}")
    return used / elapsed, written / elapsed


def measure(folder: Path, seconds: float) -> Report:
    report = Report(f"The recorder, with {THREADS:,} sleeping threads")
    for name, period_ms in {"asleep throughout": 0, "each waking every 100 ms": 100}.items():
        share, written = watch(folder / "sleepers.tokay", period_ms, seconds)
        if period_ms:
            report.figure(f"Share of a core, {name}", share, percent)
        else:
            report.target(f"Share of a core, {name}", share, percent, at_most=0.03)
        report.figure(f"Bytes written a second, {name}", written, size)
    return report
