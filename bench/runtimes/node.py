"""What recording at 1 kHz costs Node: the CPU time that a program measures, over that alone."""

import shutil
import sys
from functools import partial
from pathlib import Path

from harness import TOKAY, Report, interleave, ratio, run, scratch, times

HERE = Path(__file__).resolve().parent
PROGRAMS = {"nothing but calls": "calls.js", "function_churn.js": "function_churn.js"}


def cpu_seconds(command: list[str]) -> float:
    return float(run(command).stdout)


def measure(report: Report, rounds: int = 15) -> None:
    if not shutil.which("node"):
        print("there is no node", file=sys.stderr)
        return
    with scratch() as folder:
        record = [str(TOKAY), "record", "-q", "-o", str(folder / "profile.tokay")]
        ways = {
            "alone": ["node"],
            "tokay": [*record, "--", "node"],
            "native": [*record, "--no-script-frames", "--", "node"],
            "peer": ["node", "--cpu-prof", f"--cpu-prof-dir={folder}"],
        }
        for name, file in PROGRAMS.items():
            commands = {way: [*words, str(HERE / file)] for way, words in ways.items()}
            taken = interleave({way: partial(cpu_seconds, commands[way]) for way in ways}, rounds)
            label = f"Node, {name}"
            report.target(f"{label}: tokay", ratio(taken["tokay"], taken["alone"]), at_most=1.03)
            for way, title in (("native", "--no-script-frames"), ("peer", "node --cpu-prof")):
                report.figure(f"{label}: {title}", ratio(taken[way], taken["alone"]), times)


if __name__ == "__main__":
    own = Report("Node")
    measure(own, *map(int, sys.argv[1:]))
    sys.exit(own.finish())
