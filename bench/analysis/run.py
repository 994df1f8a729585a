"""Opens and queries profiles of a million and ten million samples, beside profiler-cli.
Then times each of the page's requests at ten million.

The profiles are made by ../shared/tools/make-big-profile, and kept for the next run.
"""

import argparse
import statistics
import sys
import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from analysis import latency, profiler_cli
from analysis.server import Server, cpu_seconds, served
from harness import (
    BUILD,
    ROOT,
    TOKAY,
    Report,
    Usage,
    interleave,
    median,
    peak_resident_bytes,
    ratio,
    run,
    scratch,
    seconds,
    size,
)

SAMPLES = {"1M": 1_000_000, "10M": 10_000_000}
GENERATOR = ROOT.parent / "shared" / "tools" / "make-big-profile"
FORMS = ["Gecko JSON", ".tokay", "folded"]
QUERIES = ["invert", "focus", "search", "range"]
# Both tools remember answers, so each round of queries asks about another of the busiest threads.
THREADS = range(5)
ROWS = 100  # As many as profiler-cli prints.
SEARCH = "paintGlyph"


@dataclass
class Subject:
    """What to ask about one thread."""

    thread: int
    function: str
    handle: str
    start_ms: int
    end_ms: int


@dataclass
class Peer:
    first_tree_seconds: float
    cpu_seconds: float
    peak_bytes: int
    subjects: list[Subject] = field(default_factory=list)
    seconds: dict[str, list[float]] = field(default_factory=dict)
    totals: dict[str, list[float]] = field(default_factory=dict)


def make_files(name: str, folder: Path, temporary: Path) -> dict[str, Path]:
    gecko, folded = folder / f"{name}.json", folder / f"{name}.folded"
    if not folded.exists():
        if not GENERATOR.exists():
            sys.exit(f"{GENERATOR} is absent, and it makes this benchmark's profiles")
        folder.mkdir(parents=True, exist_ok=True)
        unfinished = folded.with_suffix(".part")
        run([sys.executable, GENERATOR, SAMPLES[name], "--gecko", gecko, "--folded", unfinished])
        unfinished.rename(folded)
    saved = temporary / f"{name}.tokay"
    run([TOKAY, "export", gecko, "--to=tokay", "-o", saved])
    return dict(zip(FORMS, [gecko, saved, folded], strict=True))


def ask_peer(
    session: profiler_cli.Session, peer: Peer, query: str, *words: str, zoom: str | None = None
) -> None:
    before = cpu_seconds(session.pid)
    if zoom:
        session.run("zoom", "push", zoom)
    answer = session.ask("thread", *words)
    peer.seconds.setdefault(query, []).append(cpu_seconds(session.pid) - before)
    tree = answer.get("regularCallTree") or answer["invertedCallTree"]
    peer.totals.setdefault(query, []).append(tree["totalSamples"])


def query_peer(session: profiler_cli.Session, peer: Peer, thread: int) -> None:
    on = ["--thread", f"t-{thread}"]
    total = session.ask("thread", "samples-top-down", *on)["regularCallTree"]["totalSamples"]
    function = session.ask("thread", "functions", *on, "--limit", "1")["functions"][0]
    subject = Subject(
        thread,
        function["name"],
        function["functionHandle"],
        total // 4000 * 1000,
        total // 1500 * 1000,
    )
    peer.subjects.append(subject)
    ask_peer(session, peer, "invert", "samples-bottom-up", *on)
    ask_peer(session, peer, "focus", "samples-top-down", *on, "--root-at", subject.handle)
    ask_peer(session, peer, "search", "samples-top-down", *on, "--search", SEARCH)


def measure_peer(gecko: Path, queries: bool) -> Peer:
    start = time.perf_counter()
    with profiler_cli.loaded(gecko) as session:
        session.ask("thread", "samples-top-down", "--thread", "t-0")
        peer = Peer(
            time.perf_counter() - start, cpu_seconds(session.pid), peak_resident_bytes(session.pid)
        )
        for thread in THREADS if queries else []:
            query_peer(session, peer, thread)
        # These come last, because neither `zoom pop` nor `zoom clear` undoes a range's effect.
        for subject in peer.subjects:
            words = ["samples-top-down", "--thread", f"t-{subject.thread}"]
            zoom = f"{subject.start_ms / 1000},{subject.end_ms / 1000}"
            ask_peer(session, peer, "range", *words, zoom=zoom)
    return peer


def ask_tree(server: Server, **query: str) -> tuple[float, float]:
    """Finds the heaviest path, and lists the tree opened along it. Gives the time and the total."""
    before = server.cpu_seconds()
    node = server.ask("heaviest", query, node=0, levels=ROWS)["node"]
    tree = server.ask("tree", query, first=0, count=ROWS, steps=f"reveal,{node}")
    return server.cpu_seconds() - before, tree["total"]


def report_queries(report: Report, profile: Path, peer: Peer) -> None:
    ours: dict[str, list[tuple[float, float]]] = {query: [] for query in QUERIES}
    with served(profile) as server:
        for subject in peer.subjects:
            on_thread = partial(ask_tree, server, threads=f"index:{subject.thread}")
            on_thread()
            ours["invert"].append(on_thread(invert=""))
            ours["focus"].append(on_thread(focus=subject.function))
            ours["search"].append(on_thread(search=SEARCH))
            ours["range"].append(on_thread(range=f"{subject.start_ms}:{subject.end_ms}"))
    for query, answers in ours.items():
        times, totals = zip(*answers, strict=True)
        if list(totals) != peer.totals[query]:
            sys.exit(f"{query}: the totals are {totals}, and profiler-cli's {peer.totals[query]}")
        report.figure(f"{query}: tokay", median(times), seconds)
        report.figure(f"{query}: profiler-cli", median(peer.seconds[query]), seconds)
        report.target(f"{query}: times faster", ratio(peer.seconds[query], times), at_least=5)


def report_opening(report: Report, usages: dict[str, list[Usage]], peers: list[Peer]) -> None:
    peer_seconds = statistics.median(peer.first_tree_seconds for peer in peers)
    peer_bytes = statistics.median(peer.peak_bytes for peer in peers)
    report.figure("profiler-cli, Gecko JSON: first tree", peer_seconds, seconds)
    peer_cpu = statistics.median(peer.cpu_seconds for peer in peers)
    report.figure("profiler-cli, Gecko JSON: CPU time", peer_cpu, seconds)
    report.figure("profiler-cli, Gecko JSON: memory", peer_bytes, size)
    for form, goal in zip(FORMS, [8, 50, None], strict=True):
        times = [usage.seconds for usage in usages[form]]
        peak = max(usage.peak_bytes for usage in usages[form])
        report.figure(f"{form}: first tree", median(times), seconds)
        report.figure(f"{form}: CPU time", median([u.cpu_seconds for u in usages[form]]), seconds)
        if goal:
            report.target(
                f"{form}: times faster", median([peer_seconds / t for t in times]), at_least=goal
            )
        if form == ".tokay":
            report.target(f"{form}: time", median(times), seconds, at_most=0.15)
        report.target(f"{form}: memory", peak, size, at_most=peer_bytes / 6 if goal else 1e9)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SAMPLES, default=list(SAMPLES))
    parser.add_argument("--files", type=Path, default=BUILD / "big-profiles", metavar="FOLDER")
    parser.add_argument("--rounds", type=int, default=7, help="of tokay")
    parser.add_argument("--peer-rounds", type=int, default=1, help="of profiler-cli's loading")
    parser.add_argument("--latency", action="store_true", help="only time the page's requests")
    args = parser.parse_args()
    if args.latency:
        with scratch() as temporary:
            saved = make_files("10M", args.files, temporary)[".tokay"]
            return latency.measure(saved, temporary, args.rounds)
    try:
        profiler_cli.install()
    except profiler_cli.UnavailableError as error:
        sys.exit(f"cannot install profiler-cli: {error}")

    status = 0
    with scratch() as temporary:
        files = {name: make_files(name, args.files, temporary) for name in args.sizes}
        # tokay's first tree is of all the threads, and profiler-cli's only of the busiest.
        openings = {
            f"{name} {form}": partial(run, [TOKAY, "tree", path], memory=True)
            for name in files
            for form, path in files[name].items()
        }
        usages = interleave(openings, args.rounds)
        for name, paths in files.items():
            peers = [measure_peer(paths[FORMS[0]], not i) for i in range(args.peer_rounds)]
            report = Report(f"{name} samples")
            report_opening(report, {form: usages[f"{name} {form}"] for form in FORMS}, peers)
            report_queries(report, paths[".tokay"], peers[0])
            status |= report.finish()
        if "10M" in files:
            status |= latency.measure(files["10M"][".tokay"], temporary, args.rounds)

    if len(files) == len(SAMPLES):
        report = Report("Ten times the samples")
        for form in FORMS:
            small, large = (
                [usage.seconds for usage in usages[f"{name} {form}"]] for name in SAMPLES
            )
            report.target(f"{form}: time to the first tree", ratio(large, small), at_most=12)
        status |= report.finish()
    return status


if __name__ == "__main__":
    sys.exit(main())
