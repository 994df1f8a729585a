"""What `record --memory` costs, beside heaptrack and jemalloc's profiler."""

import argparse
import json
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import (
    BUILD,
    TOKAY,
    Command,
    Report,
    interleave,
    median,
    percent,
    run,
    scratch,
    seconds,
    size,
)

PROGRAM = BUILD / "tests" / "bin" / "bench_memory"
JEMALLOC = ["env", "LD_PRELOAD=libjemalloc.so.2"]
# Every row makes and frees several strings.
SQL = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300000)
SELECT sum(length(replace(upper(printf('row %d of %s', i, hex(i))), 'R', 'rr') || lower(hex(i))))
FROM n;"""
SQLITE = ["sqlite3", "-init", "/dev/null", ":memory:", SQL]


def recorder(folder: Path, *options: str) -> Command:
    return [TOKAY, "record", "-q", "-o", folder / "memory.tokay", *options, "--"]


def pair_seconds(wrapper: Command, count: int) -> float:
    return float(
        re.findall(r"^pair (\S+)", run([*wrapper, PROGRAM, "pairs", count]).stdout, re.M)[0]
    )


def added(with_tool: list[float], without: list[float]) -> list[float]:
    return [a - b for a, b in zip(with_tool, without, strict=True)]


def pairs(folder: Path, rounds: int) -> Report:
    # CPU sampling has its own cost, which bench/record measures, so it is turned down.
    plain, memory = recorder(folder, "--rate=1"), recorder(folder, "--rate=1", "--memory")
    wrappers: dict[str, tuple[Command, int]] = {
        "glibc": ([], 3_000_000),
        "tokay": (plain, 3_000_000),
        "--memory": (memory, 3_000_000),
        "every call": (recorder(folder, "--rate=1", "--memory-interval=0"), 50_000),
        "heaptrack": (["heaptrack", "-o", folder / "peer"], 50_000),
        "jemalloc": (JEMALLOC, 3_000_000),
        "jemalloc's profiler": ([*JEMALLOC, "MALLOC_CONF=prof:true,lg_prof_sample:17"], 3_000_000),
        "--memory on jemalloc": ([*memory, *JEMALLOC], 3_000_000),
    }
    times = interleave(
        {name: partial(pair_seconds, *how) for name, how in wrappers.items()}, rounds
    )
    report = Report("One malloc and free")
    for name in "glibc", "jemalloc":
        report.figure(f"{name} alone", median(times[name]), seconds)
    ours = added(times["--memory"], times["glibc"])
    report.target("added by --memory", median(ours), seconds, at_most=10e-9)
    on_jemalloc = median(added(times["--memory on jemalloc"], times["jemalloc"]))
    report.target("added by --memory, on jemalloc", on_jemalloc, seconds, at_most=10e-9)
    profiler = median(added(times["jemalloc's profiler"], times["jemalloc"]))
    report.figure("added by jemalloc's profiler, at the same interval", profiler, seconds)
    every_call = median(added(times["every call"], times["glibc"]))
    report.figure("added by --memory-interval 0", every_call, seconds)
    peer = median(added(times["heaptrack"], times["glibc"]))
    report.figure("added by heaptrack", peer, seconds)
    report.target("heaptrack's / --memory's", peer.value / median(ours).value, at_least=20)
    without = median(added(times["tokay"], times["glibc"]))
    report.figure("added by tokay without --memory", without, seconds)
    report.target("the least that this may be", without.low, seconds, at_most=0)
    return report


def own_seconds(wrapper: Command) -> float:
    return float(run([*wrapper, PROGRAM, "time", *SQLITE]).stdout.split()[-1])


def real_program(folder: Path, rounds: int) -> Report:
    contenders: dict[str, Callable[[], float]] = {
        "alone": partial(own_seconds, []),
        "control": partial(own_seconds, recorder(folder, "--rate=1")),
        "--memory": partial(own_seconds, recorder(folder, "--rate=1", "--memory")),
        "both": partial(own_seconds, recorder(folder, "--memory")),
    }
    times = interleave(contenders, rounds)
    report = Report("sqlite3, making strings")
    alone = median(times["alone"])
    report.figure("CPU time alone", alone, seconds)
    run([*recorder(folder, "--memory"), *SQLITE])
    top = run([TOKAY, "top", folder / "memory.tokay", "--value=allocations", "--json"]).stdout
    report.figure("millions of allocations a second", json.loads(top)["total"] / alone.value / 1e6)

    def slowdown(name: str) -> list[float]:
        return [a / b - 1 for a, b in zip(times[name], times["alone"], strict=True)]

    report.figure("slower under tokay without --memory", median(slowdown("control")), percent)
    report.target("slower with --memory", median(slowdown("--memory")), percent, at_most=0.03)
    report.figure("and with CPU samples at 1,000 Hz", median(slowdown("both")), percent)
    peer = run(["heaptrack", "-o", folder / "peer", *SQLITE]).cpu_seconds
    report.figure("heaptrack's CPU time / alone", peer / alone.value)
    return report


def recorder_memory(folder: Path, count: int) -> Report:
    report = Report("The recorder's memory, while as many blocks stay live")
    peaks = []
    for pairs_made in count // 5, count:
        command = [*recorder(folder, "--memory"), PROGRAM, "pairs", pairs_made]
        peaks.append(run(command, memory=True).peak_bytes)
        report.figure(f"peak over {pairs_made:,} allocations", peaks[-1], size)
    report.target("long / short", peaks[1] / peaks[0], at_most=1.1)
    return report


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench memory --", description=__doc__)
    parts = ["pairs", "sqlite3", "recorder"]
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--rounds", type=int, default=30, help="of each interleaved comparison")
    parser.add_argument("--count", type=int, default=500_000_000, help="allocations in a long run")
    asked = parser.parse_args()
    with scratch() as folder:
        runs = [
            partial(pairs, folder, asked.rounds),
            partial(real_program, folder, asked.rounds),
            partial(recorder_memory, folder, asked.count),
        ]
        chosen = [how for name, how in zip(parts, runs, strict=True) if asked.only in (None, name)]
        return max(how().finish() for how in chosen)


if __name__ == "__main__":
    sys.exit(main())
