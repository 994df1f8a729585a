"""Attaching, beside `perf record -p`: time taken from the target, whole stacks and file size."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import (
    TOKAY,
    Command,
    Report,
    interleave,
    median,
    percent,
    ratio,
    run,
    scratch,
    seconds,
    size,
)
from record import tools

SQL = """
create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < 1500000)
    select i, printf('%x', i * 2654435761 % 1000003) as word from n;
create index by_word on t(word);
select count(*), sum(a.i - b.i) from t a join t b using (word);
"""
PYTHON = """
import json, re, zlib
rows = [{"id": i, "word": "%x" % (i * 2654435761)} for i in range(100000)]
for _ in range(10):
    text = json.dumps(sorted(json.loads(json.dumps(rows)), key=lambda row: row["word"]))
    print(len(re.findall("a[0-9]+b", text)), len(zlib.compress(text.encode())))
"""
SWITCHES = 20_000

# Attaches to a process, and on leaving waits for the recording to end with it.
Attacher = Callable[[int], AbstractContextManager[None]]


def start(command: Command, *kept_fds: int) -> "subprocess.Popen[str]":
    pipe, words = subprocess.PIPE, [str(word) for word in command]
    return subprocess.Popen(
        words, stdin=pipe, stdout=pipe, stderr=pipe, text=True, pass_fds=kept_fds
    )


def finish(process: "subprocess.Popen[str]", text: str = "") -> str:
    stdout, stderr = process.communicate(text)
    if process.returncode:
        raise SystemExit(f"{process.args!r}: status {process.returncode}\n{stderr}")
    return stdout


@contextmanager
def with_tokay(file: Path, sampler: str, pid: int) -> Iterator[None]:
    options: Command = ["-o", file, "--rate", tools.RATE_HZ, "--sampler", sampler, "--pid", pid]
    tokay = start([TOKAY, "record", *options])
    assert tokay.stderr
    next((line for line in tokay.stderr if "attached to" in line), None)
    yield
    finish(tokay)


@contextmanager
def with_perf(file: Path, pid: int) -> Iterator[None]:
    (commands, to_perf), (from_perf, answers) = os.pipe(), os.pipe()
    options: Command = ["-o", file, "-F", tools.RATE_HZ, *tools.DWARF, "-p", pid]
    control = ["--control", f"fd:{commands},{answers}"]
    perf = start(tools.perf(file, "record", *options, *control), commands, answers)
    os.close(answers)
    os.write(to_perf, b"ping\n")
    os.read(from_perf, 16)
    yield
    finish(perf)
    for fd in (commands, to_perf, from_perf):
        os.close(fd)


def attached(attacher: Attacher, command: Command) -> str:
    """Holds the command back until the profiler is ready, and returns what it prints."""
    target = start(["sh", "-c", 'read go; exec "$@"', "sh", *command])
    with attacher(target.pid):
        return finish(target, "go\n")


@dataclass(frozen=True)
class Contest:
    ours: Path
    theirs: Path

    def attachers(self) -> dict[str, Attacher]:
        return {
            "tokay": partial(with_tokay, self.ours, "outside"),
            "perf": partial(with_perf, self.theirs),
        }

    def measure(self, command: Command, rounds: int, **others: Attacher) -> dict[str, list[str]]:
        attachers: dict[str, Attacher] = {"bare": lambda _: nullcontext(), **others}
        attachers |= self.attachers()
        runs = {name: partial(attached, each, command) for name, each in attachers.items()}
        return interleave(runs, rounds, warm_up=0)

    def whole_in_tokay(self) -> float:
        top = tools.tokay_json("top", self.ours)
        totals = {row["name"]: float(row["total"]) for row in top["functions"]}
        sampled = float(top["total"]) - totals.get("(unsampled)", 0)
        return 1 - totals.get("(truncated)", 0) / sampled

    def whole_in_perf(self) -> float:
        """perf does not say whether it got to the end, so libc's start of main is taken for it."""
        fields = ["-F", "ip,sym", "--no-inline", "--max-stack", "1000"]
        script = run(tools.perf(self.theirs, "script", "-i", self.theirs, *fields))
        stacks = script.stdout.strip().split("\n\n")
        return sum("__libc_start_" in stack for stack in stacks) / len(stacks)


def time_taken(report: Report, contest: Contest, rounds: int, depth: int) -> None:
    ptrace = partial(with_tokay, contest.ours.with_stem("ptrace"), "ptrace")
    outputs = contest.measure([tools.program("gaps"), depth, 1], rounds, ptrace=ptrace)
    gaps = {name: [json.loads(text) for text in texts] for name, texts in outputs.items()}
    shares = {
        name: [each["total_ns"] / each["running_ns"] for each in runs]
        for name, runs in gaps.items()
    }
    bare = shares.pop("bare")
    taken = {
        name: [share - usual for share, usual in zip(runs, bare, strict=True)]
        for name, runs in shares.items()
    }
    for name, runs in taken.items():
        report.figure(f"{depth} frames, {name}: time taken", median(runs), percent)
    summed = ratio(taken["tokay"], taken["perf"])
    report.target(f"{depth} frames: tokay / perf, all gaps", summed, at_most=1.0)
    # Most gaps are samples, so this is their usual cost, which other load hardly moves.
    ours, theirs = ([each["median_ns"] for each in gaps[name]] for name in ("tokay", "perf"))
    report.target(f"{depth} frames: tokay / perf, median gap", ratio(ours, theirs), at_most=1.0)


def switching(report: Report, contest: Contest, rounds: int) -> None:
    cpu = max(os.sched_getaffinity(0))
    pipe: Command = ["perf", "bench", "--format=simple", "sched", "pipe", "-l", SWITCHES // 2]
    outputs = contest.measure(["taskset", "-c", cpu, *pipe], rounds)
    each = {name: [float(text) / SWITCHES for text in texts] for name, texts in outputs.items()}
    for name, times in each.items():
        report.figure(f"a context switch, {name}", median(times), seconds)
    report.figure("a context switch: tokay / perf", ratio(each["tokay"], each["perf"]))


def stacks_and_size(report: Report, contest: Contest, name: str, command: Command) -> None:
    for attacher in contest.attachers().values():
        attached(attacher, command)
    theirs = contest.whole_in_perf()
    report.target(
        f"{name}, tokay: whole stacks", contest.whole_in_tokay(), percent, at_least=theirs
    )
    ours_bytes, theirs_bytes = contest.ours.stat().st_size, contest.theirs.stat().st_size
    report.figure(f"{name}, tokay: file", ours_bytes, size)
    report.figure(f"{name}, perf: file", theirs_bytes, size)
    report.target(f"{name}: perf's file / tokay's", theirs_bytes / ours_bytes, at_least=500)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    report = Report("Attaching, beside perf record -p --call-graph dwarf,32000")
    with scratch() as folder:
        contest = Contest(folder / "attached.tokay", folder / "perf.data")
        for depth in (10, 100):
            time_taken(report, contest, rounds, depth)
        switching(report, contest, rounds)
        stacks_and_size(report, contest, "sqlite3", ["sqlite3", ":memory:", SQL])
        stacks_and_size(report, contest, "python3", ["/usr/bin/python3", "-c", PYTHON])
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
