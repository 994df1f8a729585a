"""Times the reports on waits, at ten million samples and a million waits, beside a plain tree."""

import sys
from functools import partial

from harness import BUILD, TOKAY, Report, interleave, median, run, scratch, seconds, size

THREADS = 16
HAND_OVERS = 1_000_000
ROUNDS = 3
COMMANDS = [
    "tree --state all",
    "waits",
    "tree --by wait",
    "tree --critical-path",
    "tree --critical-path --threads *",
]


def main() -> int:
    report = Report(f"{THREADS} threads that take one lock in turn")
    with scratch() as folder:
        path = folder / "convoy.tokay"
        run([BUILD / "tests" / "bin" / "bench_critical_path_convoy", THREADS, HAND_OVERS, path])
        jobs = {
            command: partial(run, [TOKAY, *command.split(), path], memory=True)
            for command in COMMANDS
        }
        for command, usages in interleave(jobs, ROUNDS).items():
            report.figure(f"{command}: CPU time", median([u.cpu_seconds for u in usages]), seconds)
            report.figure(f"{command}: memory", max(usage.peak_bytes for usage in usages), size)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
