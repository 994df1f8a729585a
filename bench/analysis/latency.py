"""Times each of the page's requests on all the threads of ten million samples.

No answer comes from a cache: each request has a range of its own, which takes nearly everything.
"""

import itertools
from collections.abc import Iterator
from pathlib import Path

from analysis.server import Server, served
from harness import BUILD, Report, median, run, seconds

MOST_SECONDS = 0.1
PAGE: dict[str, str | float] = {"first": 0, "count": 100}

# A title, the endpoint, the query, and the other fields.
Request = tuple[str, str, dict[str, str], dict[str, str | float]]


def requests(server: Server, end_ms: float, has_markers: bool) -> Iterator[Request]:
    hot = server.ask("overview", {}, count=1)["hottest"][0]
    threads = len(server.ask("describe", {})["profiles"][0]["threads"])
    tracks = ";".join(map(str, range(threads)))
    tree: dict[str, str | float] = {**PAGE, "levels": 100}
    span: dict[str, str | float] = {"start_ms": 0, "end_ms": end_ms, "width": 400}
    yield "tree", "tree", {}, tree
    yield "tree, inverted", "tree", {"invert": ""}, tree
    yield "tree, focused", "tree", {"focus": hot["name"]}, tree
    yield "tree, searched", "tree", {"search": "paintGlyph"}, tree
    yield "tree, by a pattern", "tree", {"merge": r"/::paint\w+[0-9]$/"}, tree
    yield "tree, by thread", "tree", {"by": "thread"}, tree
    yield "tree, by executable", "tree", {"by": "executable"}, tree
    yield "tree, by library", "tree", {"by": "library"}, tree
    yield "tree, by package", "tree", {"by": "package"}, tree
    yield "flame graph", "flame", {}, {**PAGE, "width": 1600}
    yield "function list", "functions", {}, {**PAGE, "sort": "self"}
    yield "overview", "overview", {}, {"count": 8}
    yield "one function", "function", {}, {"func": hot["func"]}
    yield "track totals", "track_totals", {}, {"tracks": tracks}
    yield "heat map", "heat_map", {}, {**span, "rows": 50}
    yield "heat map, searched", "heat_map", {"search": "paintGlyph"}, {**span, "rows": 50}
    yield "explain", "explain", {}, {}
    if has_markers:
        yield "tree, in slow markers", "tree", {"during": "request 1>5ms"}, tree
        yield "marker histograms", "marker_stats", {}, PAGE


def measure_file(title: str, profile: Path, rounds: int) -> int:
    report = Report(f"Requests on 10M samples, {title}: the server's CPU time")
    with served(profile) as server:
        described = server.ask("describe", {})["profiles"][0]
        end_ms, starts = described["duration_ms"], itertools.count(1)
        for name, endpoint, query, fields in requests(server, end_ms, described["markers"] > 0):
            times = []
            for start_ms in itertools.islice(starts, rounds):
                before = server.cpu_seconds()
                server.ask(endpoint, {**query, "range": f"{start_ms}:{end_ms - 1}"}, **fields)
                times.append(server.cpu_seconds() - before)
            report.target(name, median(times), seconds, at_most=MOST_SECONDS)
    return report.finish()


def measure(imported: Path, temporary: Path, rounds: int) -> int:
    """Returns 1 if a target is missed."""
    recorded = temporary / "with-waits.tokay"
    run([BUILD / "tests" / "bin" / "bench_analysis_add_waits", imported, recorded])
    return measure_file("as imported", imported, rounds) | measure_file(
        "with weights, waits and a million markers", recorded, rounds
    )
