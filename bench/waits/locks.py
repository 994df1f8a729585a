"""What recording wakers adds to a lock, and to the file."""

from functools import partial
from pathlib import Path

from harness import BUILD, TOKAY, Command, Report, interleave, median, ratio, run, size
from harness import seconds as show_seconds

PROGRAM = BUILD / "tests" / "bin" / "bench_waits_locks"
ALONE = {"mutex": 400_000, "semaphore": 400_000}
TOGETHER = {"hand-over": 20_000, "condvar": 20_000, "crowd": 400_000}


def one_use(folder: Path, tool: Command, way: str, count: int) -> float:
    """In seconds. All threads share one CPU, or where they land would decide the result."""
    pinned: Command = [] if way == "crowd" else ["taskset", "-c", "0"]
    return float(run([*tool, *pinned, PROGRAM, way, count], cwd=folder).stdout) * 1e-9


def compare(folder: Path, rounds: int) -> Report:
    record: Command = [TOKAY, "record", "-q", "--no-kernel-stacks", "-o"]
    tools: dict[str, Command] = {
        "bare": [],
        "tokay": [*record, "wakers.tokay", "--"],
        "--no-wakers": [*record, "plain.tokay", "--no-wakers", "--"],
    }
    report = Report("Locks: what tokay adds")
    for way, count in (ALONE | TOGETHER).items():
        uses = {name: partial(one_use, folder, tool, way, count) for name, tool in tools.items()}
        times = interleave(uses, rounds)
        report.figure(f"{way}, bare", median(times["bare"]), show_seconds)
        if way in ALONE:
            added = [ours - bare for ours, bare in zip(times["tokay"], times["bare"], strict=True)]
            report.target(f"{way}, added", median(added), show_seconds, at_most=2e-9)
            continue
        report.target(f"{way}, tokay / bare", ratio(times["tokay"], times["bare"]), at_most=1.3)
        report.figure(f"{way}, --no-wakers / bare", ratio(times["--no-wakers"], times["bare"]))
        report.figure(f"{way}, file", (folder / "wakers.tokay").stat().st_size, size)
        report.figure(
            f"{way}, file with --no-wakers", (folder / "plain.tokay").stat().st_size, size
        )
    return report
