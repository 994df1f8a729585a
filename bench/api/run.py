"""What libtokay's calls cost, beside empty calls, the clock and the creation of a thread."""

import argparse
import json
import sys
from collections import defaultdict
from pathlib import Path

from harness import BUILD, TOKAY, Command, Report, median, plain, ratio, run, scratch, seconds

PROGRAM = BUILD / "tests" / "bin" / "bench_api"
CALLS = {
    "empty_calls": "two empty calls into a shared library",
    "label": "TOKAY_LABEL with a literal",
    "label_with_text": "TOKAY_LABEL_TEXT",
    "push_and_pop": "tokay_label_push with a literal, and pop",
    "read_clock": "clock_gettime",
    "marker": "tokay_mark",
    "span": "TOKAY_SPAN",
    "count": "tokay_counter_add",
    "create": "creating and joining a thread",
    "register": "registering and unregistering a new thread",
}


def figures_of(command: Command) -> dict[str, list[float]]:
    figures = defaultdict(list)
    for name, value in map(str.split, run(command).stdout.splitlines()):
        figures[name].append(float(value))
    return figures


def compare_calls(path: Path, rounds: int) -> Report:
    bare = figures_of([PROGRAM, rounds])
    recorded = figures_of([TOKAY, "record", "-q", "-o", path, PROGRAM, rounds])
    report = Report("libtokay's calls")
    for state, figures in (("not recording", bare), ("recording", recorded)):
        for name, meaning in CALLS.items():
            report.figure(f"{meaning}, {state}", median(figures[name]), seconds)
        for name, shown in (("label", "scoped label"), ("push_and_pop", "push and pop")):
            labels = ratio(figures[name], figures["empty_calls"])
            report.target(f"{shown} / two empty calls, {state}", labels, at_most=1.5)
    report.target("marker / clock", ratio(recorded["marker"], recorded["read_clock"]), at_most=2)
    registering = ratio(recorded["register"], bare["create"])
    report.target("registering a sampled thread / creating a bare one", registering, at_most=0.1)
    quality = json.loads(run([TOKAY, "info", path, "--json"]).stdout)["quality"]
    report.figure("markers lost meanwhile", quality["lost_markers"])
    return report


def kept_and_lost(path: Path) -> tuple[int, int]:
    listed = json.loads(run([TOKAY, "markers", path, "--limit", 1, "--json"]).stdout)
    return listed["count"], listed["quality"]["lost_markers"]


def steady(path: Path) -> Report:
    said = figures_of([TOKAY, "record", "-q", "-o", path, PROGRAM, "steady"])
    kept, lost = kept_and_lost(path)
    report = Report("Ten million markers from one thread, at two million a second")
    report.target("lost", lost, plain, at_most=0)
    report.target("millions kept a second", round(kept / said["seconds"][0] / 1e6, 2), at_least=2)
    return report


def flood(path: Path) -> Report:
    said = figures_of([TOKAY, "record", "-q", "-o", path, PROGRAM, "flood"])
    kept, lost = kept_and_lost(path)
    report = Report("A flood of markers")
    report.figure("kept", kept)
    report.figure("counted as lost", lost)
    report.figure("CPU time of each", said["marker"][0], seconds)
    report.target("not accounted for", abs(said["written"][0] - kept - lost), plain, at_most=0)
    report.target("times that the thread slept", said["sleeps"][0], plain, at_most=0)
    return report


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench api --", description=__doc__)
    parser.add_argument("--rounds", type=int, default=100, help="of each interleaved comparison")
    asked = parser.parse_args()
    with scratch() as folder:
        path = folder / "api.tokay"
        reports = [compare_calls(path, asked.rounds), steady(path), flood(path)]
        return max(report.finish() for report in reports)


if __name__ == "__main__":
    sys.exit(main())
