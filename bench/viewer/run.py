"""Opens and uses the viewer in Chromium on very large profiles, beside profiler-cli.

The profiles are made by ../shared/tools/make-big-profile, and kept for the next run.
"""

import argparse
import json
import sys
import time
from functools import partial
from pathlib import Path

from analysis import profiler_cli
from harness import BUILD, ROOT, Report, interleave, median, plain, ratio, run, seconds, size

GENERATOR = ROOT.parent / "shared" / "tools" / "make-big-profile"
# Samples and threads. Dropped frames are compared with those of the first.
PROFILES = {"10k": (10_000, 32), "10M": (10_000_000, 32), "1M-1000threads": (1_000_000, 1000)}
SMALL, *LARGE = PROFILES


def make_profile(name: str, folder: Path) -> Path:
    path = folder / f"{name}.json"
    if not path.exists():
        if not GENERATOR.exists():
            sys.exit(f"{GENERATOR} is absent, and it makes this benchmark's profiles")
        folder.mkdir(parents=True, exist_ok=True)
        samples, threads = PROFILES[name]
        unfinished = path.with_suffix(".part")
        run([sys.executable, GENERATOR, samples, "--threads", threads, "--gecko", unfinished])
        unfinished.rename(path)
    return path


def drive(*arguments: Path | int) -> dict[str, list[float]]:
    script = Path(__file__).with_name("drive.mjs")
    figures: dict[str, list[float]] = json.loads(run(["node", script, *arguments]).stdout)
    return figures


def open_in_viewer(profile: Path) -> float:
    return drive(profile)["open"][0]


def load_in_peer(profile: Path) -> float:
    start = time.perf_counter()
    with profiler_cli.loaded(profile):
        return time.perf_counter() - start


def report_opening(report: Report, profile: Path, rounds: int) -> None:
    contenders = {"tokay": partial(open_in_viewer, profile), "peer": partial(load_in_peer, profile)}
    times = interleave(contenders, rounds, warm_up=0)
    report.figure("from the command to a painted tree", median(times["tokay"]), seconds)
    report.figure("profiler-cli load", median(times["peer"]), seconds)
    report.target("times sooner", ratio(times["peer"], times["tokay"]), at_least=5)


def report_use(report: Report, figures: dict[str, list[float]]) -> None:
    for query in ("invert", "focus", "search", "range"):
        report.target(f"{query}: to the painted tree", median(figures[query]), seconds, at_most=0.1)
        report.figure(f"{query}: tracks and sidebar too", median(figures[f"{query} all"]), seconds)
    for gesture in ("scroll", "tracks", "drag"):
        usual = median(figures[f"{gesture} small"])
        report.figure(f"{gesture}: frames dropped in 60, at 10,000 samples", usual)
        # More means beyond what the small profile's own rounds differ by.
        report.target(
            f"{gesture}: frames dropped", median(figures[gesture]), plain, at_most=usual.high
        )
    report.target("the page's heap", max(figures["heap"]), size, at_most=200e6)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profiles", nargs="+", choices=LARGE, default=LARGE)
    parser.add_argument("--files", type=Path, default=BUILD / "big-profiles", metavar="FOLDER")
    parser.add_argument("--rounds", type=int, default=9, help="of queries and gestures")
    parser.add_argument("--peer-rounds", type=int, default=1, help="of opening; 0 for none")
    args = parser.parse_args()
    try:
        if args.peer_rounds:
            profiler_cli.install()
    except profiler_cli.UnavailableError as error:
        sys.exit(f"cannot install profiler-cli: {error}")

    status = 0
    small = make_profile(SMALL, args.files)
    for name in args.profiles:
        profile = make_profile(name, args.files)
        report = Report("The viewer at {:,} samples in {:,} threads".format(*PROFILES[name]))
        if args.peer_rounds:
            report_opening(report, profile, args.peer_rounds)
        report_use(report, drive(profile, args.rounds, small))
        status |= report.finish()
    return status


if __name__ == "__main__":
    sys.exit(main())
