"""What recording at 1 kHz costs Python: launched, and attached beside py-spy."""

import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from harness import ROOT, TOKAY, Report, interleave, median, percent, ratio, run, scratch, times

CALLS = """
import time
def f(n): return n if n < 2 else f(n - 1) + f(n - 2)
start = time.thread_time()
f(29)
print(time.thread_time() - start)
"""
# Reads the clock, 30 calls deep, and prints the share of its time that went in gaps. A longer gap
# is another process's turn on the CPU.
GAPS = """
import sys, time
def watch(clock=time.perf_counter):
    taken = seen = 0
    before = clock()
    while seen < 0.3:
        now = clock()
        gap, before = now - before, now
        if gap < 1e-3:
            seen += gap
            taken += gap if gap > 2e-6 else 0
    return taken / seen
def down(n): return down(n - 1) if n else watch()
print(flush=True)
sys.stdin.readline()
print(down(30))
"""


def time_taken(profiler: list[str], is_ready: str) -> float:
    """With the profiler attached. It is ready once it has printed that text."""
    pipe = subprocess.PIPE
    target = subprocess.Popen([sys.executable, "-c", GAPS], stdin=pipe, stdout=pipe, text=True)
    assert target.stdout
    target.stdout.readline()
    if not profiler:
        return float(target.communicate("\n")[0])
    command = [*profiler, "--pid", str(target.pid)]
    with subprocess.Popen(command, stdout=pipe, stderr=subprocess.STDOUT, text=True) as attached:
        assert attached.stdout
        next(line for line in attached.stdout if is_ready in line)
        share = float(target.communicate("\n")[0])
        attached.communicate()
    return share


def measure_launched(report: Report, record: list[str], rounds: int) -> None:
    ways: dict[str, list[str]] = {
        "alone": [],
        "tokay": [*record, "--"],
        "native": [*record, "--no-script-frames", "--"],
    }

    def cpu_seconds(way: str) -> float:
        return float(run([*ways[way], sys.executable, "-c", CALLS]).stdout)

    taken = interleave({way: partial(cpu_seconds, way) for way in ways}, rounds)
    label = "Python, nothing but calls"
    report.target(f"{label}: tokay", ratio(taken["tokay"], taken["alone"]), at_most=1.03)
    report.figure(f"{label}: --no-script-frames", ratio(taken["native"], taken["alone"]), times)


def measure_attached(report: Report, folder: Path, rounds: int) -> None:
    py_spy = shutil.which("py-spy") or shutil.which(f"{ROOT}/build/tools/py-spy/bin/py-spy")
    if not py_spy:
        print("there is no py-spy; `./dev long python` fetches one", file=sys.stderr)
        return
    spy = [py_spy, "record", "--rate", "1000", "--format", "raw", "-o", str(folder / "spy")]
    ways = {
        "nothing": partial(time_taken, [], ""),
        "tokay": partial(time_taken, [str(TOKAY), "record", "-o", str(folder / "a")], "attached"),
        "py-spy": partial(time_taken, spy, "Sampling"),
        "py-spy --nonblocking": partial(time_taken, [*spy, "--nonblocking"], "Sampling"),
    }
    taken = interleave(ways, rounds, warm_up=0)
    for way, shares in taken.items():
        report.figure(f"Python, attached: time taken by {way}", median(shares), percent)
    report.target(
        "Python, attached: tokay / py-spy", ratio(taken["tokay"], taken["py-spy"]), at_most=1
    )


def measure(report: Report, rounds: int = 15) -> None:
    with scratch() as folder:
        record = [str(TOKAY), "record", "-q", "-o", str(folder / "profile.tokay")]
        measure_launched(report, record, 2 * rounds)
        measure_attached(report, folder, max(rounds // 3, 3))


if __name__ == "__main__":
    own = Report("Python")
    measure(own, *map(int, sys.argv[1:]))
    sys.exit(own.finish())
