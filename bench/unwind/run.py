"""The time that a walk of a stack takes, beside libunwind's unw_backtrace."""

import subprocess
import sys
from functools import partial

from harness import BUILD, Report, interleave, median, ratio, seconds


def walk_seconds(walker: str, depth: int) -> float:
    """For each frame or, from outside, for the whole stack."""
    command = [str(BUILD / "tests" / "bin" / "bench_unwind"), walker, str(depth)]
    taken, frames = subprocess.check_output(command, text=True).split()
    if int(frames) < depth:
        sys.exit(f"{walker}: the stack is cut")
    return float(taken) / (1 if walker == "outside" else int(frames))


def main() -> int:
    report = Report("Walking a stack")
    for depth in (40, 200):
        walkers = ("cached", "libunwind", "uncached", "outside")
        taken = interleave({name: partial(walk_seconds, name, depth) for name in walkers}, 9)
        for name, title in {
            "cached": "a frame, rules cached",
            "libunwind": "a frame, unw_backtrace",
            "uncached": "a frame, no rule cached",
            "outside": "a waiting thread's stack, from outside",
        }.items():
            report.figure(f"{depth} deep: {title}", median(taken[name]), seconds)
        share = ratio(taken["cached"], taken["libunwind"])
        report.target(f"{depth} deep: tokay / unw_backtrace", share, at_most=1.1)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
