"""Figures of the page that have a right value of their own, on profiles made for each."""

import json
from html import unescape

import pytest
from pytest import approx

import model
from client import ALL_ROWS, encode, viewing


def trace(tmp_path, durations_by_name):
    """A Chrome trace with a marker of each duration, in microseconds."""
    events, at = [], 0
    for name, durations in durations_by_name.items():
        for duration in durations:
            events.append({"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": at, "dur": duration})
            at += duration + 10
    (tmp_path / "trace.json").write_text(json.dumps({"traceEvents": events}))
    return tmp_path / "trace.json"


def test_percentiles_and_buckets(tokay, tmp_path):
    durations = [1000 * ((37 * i) % 200 + 1) for i in range(200)]
    path = trace(tmp_path, {"a<1>2": durations, "same": [5000] * 3, "wide": [0, 1, 10**9]})
    with viewing(tokay, path) as client:
        rows = {row["name"]: row for row in client.ask("marker_stats", **ALL_ROWS)["rows"]}
        row = rows["a<1>2"]
        figures = [row[f"{name}_ms"] for name in ("min", "median", "p90", "p99", "max")]
        assert figures == [1, 100.5, 180, 198, 200]
        assert [(b["from_ms"], b["to_ms"], b["count"]) for b in rows["same"]["buckets"]] == [
            (4.5, 5, 3)
        ]
        wide = rows["wide"]["buckets"]
        assert (wide[0]["from_ms"], wide[0]["count"], wide[-1]["to_ms"]) == (0, 1, 10**6)

        def count(test):
            scope = {"query": [f"--during={test}"], "name": "a<1>2"}
            return client.ask("marker_table", sort="start", first=0, count=0, **scope)["row_count"]

        assert 10 < len(row["buckets"]) <= 40
        for bucket in row["buckets"]:
            inside = sum(bucket["from_ms"] < us / 1000 <= bucket["to_ms"] for us in durations)
            assert count(bucket["only"]) == bucket["count"] == inside
            assert count(bucket["slow"]) == bucket["count_from"] == 200 - count(bucket["fast"])
        assert [count(f"a<1>2{bounds}") for bounds in (">=7ms", "<7ms", " >= 7 < 0.009s")] == [
            194,
            6,
            2,
        ]

    text = tokay.run("markers", path, "--histogram", "--search=same").stdout
    assert text.splitlines()[-1].split() == ["4.50", "ms", "5.00", "ms", "3", "#" * 40]


def test_markers_of_exactly_one_name(tokay, tmp_path):
    names = ["GC", "GCMinor", "gc", 'GC, "major"', "GC\\"]
    path = trace(tmp_path, {name: [5] * (i + 1) for i, name in enumerate(names)})
    with viewing(tokay, path) as client:

        def count(**scope):
            return client.ask("marker_table", sort="start", **scope, **ALL_ROWS)["row_count"]

        assert [count(name=name) for name in [*names, "G"]] == [1, 2, 3, 4, 5, 0]
        assert [count(search=f"name:{json.dumps(name)}") for name in names] == [1, 2, 3, 4, 5]
        assert count(search='name:"GC", name:"gc"') == 4
        assert count(search='-name:"GC"') == 14
        assert count(search="name:GC") == count(search='name:"GC,name:GC') == 15


def test_a_function_has_the_category_with_most_of_its_cost(tokay, tmp_path):
    """The heaviest stack of `blur` is in Draw, but most of its time is in Decode."""
    categories = [
        {"name": name, "color": "grey", "subcategories": []} for name in ("Other", "Draw", "Decode")
    ]
    strings = ["paint", "a", "b", "c", "blur"]
    frames = [[0, 1], [1, 2], [2, 2], [3, 2], [4, None]]
    stacks = [[None, i] for i in range(4)] + [[i, 4] for i in range(4)]
    sampled = [4] * 3 + [5, 6, 7] * 2
    thread = {
        "name": "main",
        "pid": 1,
        "tid": 1,
        "stringTable": strings,
        "frameTable": {"schema": {"location": 0, "category": 1}, "data": frames},
        "stackTable": {"schema": {"prefix": 0, "frame": 1}, "data": stacks},
        "samples": {
            "schema": {"stack": 0, "time": 1},
            "data": [[s, i] for i, s in enumerate(sampled)],
        },
    }
    meta = {"version": 27, "interval": 1, "startTime": 0, "categories": categories}
    (tmp_path / "p.json").write_text(json.dumps({"meta": meta, "threads": [thread], "libs": []}))
    with viewing(tokay, tmp_path / "p.json") as client:
        names = [c["name"] for c in client.ask("describe")["profiles"][0]["categories"]]
        listed = client.ask("functions", sort="self", **ALL_ROWS)["rows"][0]
        shown = [
            listed,
            client.ask("function", func=listed["func"]),
            client.ask("overview", count=1)["hottest"][0],
            client.whole_tree(query=["--invert"])["rows"][0],
            client.whole_tree(query=["--focus=blur"])["rows"][0],
        ]
    assert [(row["name"], names[row["category"]]) for row in shown] == [("blur", "Decode")] * 5


def test_what_a_transform_makes_up_has_a_cost_in_the_whole_profile(tokay, tmp_path):
    (tmp_path / "p.folded").write_text("main;a;malloc 3\nmain;b;malloc 4\nmain;b 5\n")
    query = ["--focus=a", "--hide-platform"]
    with viewing(tokay, tmp_path / "p.folded") as client:
        row = client.ask("functions", query=query, sort="self", **ALL_ROWS)["rows"][0]
        detail = client.ask("function", query=query, func=row["func"])
    assert (detail["name"], detail["total"]) == ("Allocator", 3)
    assert detail["whole"] == {"total": 7, "self": 7, "of": 12}


def test_a_group_says_what_it_stands_for(server):
    def groups(by):
        query = [f"--by={by}", "--state=all"]
        roots = server.ask("tree", query=query, **ALL_ROWS)["rows"]
        return {
            r["name"]: server.ask("node", node=r["node"], query=query)["function"]["group"]
            for r in roots
        }

    assert groups("pool") == {
        "main": {"threads": [0]},
        "worker": {"threads": [1, 2]},
        "io": {"threads": [3]},
    }
    assert groups("state")["blocked"] == {"state": "blocked"}
    assert groups("none") == {"main": None}


@pytest.mark.parametrize(
    "view", [{}, {"query": ["--by=thread"]}, {"before": ["--threads=io"]}], ids=str
)
def test_locating_a_function_finds_its_heaviest_node(server, view):
    rows = server.whole_tree(**view)["rows"]
    for name in ("lex", "a;b"):
        own = {row["node"]: row for row in rows if row["name"] == name}
        heaviest = max(own.values(), key=lambda row: row["total"])
        for asked in ({"name": name}, {"func": heaviest["func"]}):
            assert own[server.ask("locate", **asked, **view)["node"]]["total"] == heaviest["total"]
    inverted = {**view, "query": [*view.get("query", []), "--invert"]}
    node = server.ask("node", node=server.ask("locate", name="lex", **inverted)["node"], **inverted)
    assert (node["depth"], node["function"]["name"]) == (0, "lex")
    assert server.ask("locate", name="absent", **view) == {"node": None}


def test_a_difference_opens_on_the_largest_change(tokay, tmp_path):
    """The trunk's total is the same on both sides, and two small roots have changed more."""
    (tmp_path / "a.folded").write_text("main;loop;draw;fill 60\nmain;loop;lock;wait 39\nx 1\n")
    (tmp_path / "b.folded").write_text("main;loop;draw;fill 10\nmain;loop;lock;wait 89\ny 1\n")
    with viewing(tokay, tmp_path / "a.folded", tmp_path / "b.folded") as client:
        for absolute in (False, True):
            view = {"before": [], "absolute": absolute}
            names = {row["node"]: row["name"] for row in client.whole_tree(**view)["rows"]}
            ends = [client.ask("heaviest", node=0, levels=n, **view)["node"] for n in (1, 3, 9)]
            assert [names[node] for node in ends] == ["main", "lock", "wait"]


def test_a_half_typed_filter_takes_no_thread(server):
    filters = {"work*2": [2], "tid:103": [3], "!worker": [0, 3, 4], "pid:": [], "nothing": []}
    assert {
        text: server.ask("match_threads", filter=text)["threads"] for text in filters
    } == filters


@pytest.mark.parametrize("rows", [1, 7, 50])
def test_each_cell_of_the_heat_map(server, raw, rows):
    query = ["--state=running,blocked", "--search=lex", "--range=0:1"]
    heat = server.ask("heat_map", query=query, start_ms=130, end_ms=1500, width=100, rows=rows)
    assert (heat["start_ms"], heat["column_ms"], heat["columns"]) == (100, 50, 28)
    length, expected = 50 / rows, [0] * (28 * rows)
    for s in (s for thread in raw["threads"] for s in model.laid_out(thread)):
        if s["state"] not in ("running", "blocked") or "lex" not in s["stack"]:
            continue
        start, end = s["start"] - 100, s["start"] - 100 + s["duration"]
        for cell in range(max(int(start // length), 0), min(int(end // length) + 1, len(expected))):
            overlap = min(end, (cell + 1) * length) - max(start, cell * length)
            expected[cell] += s["weight"] * (overlap / s["duration"] if s["duration"] else 1)
    assert heat["cells"] == approx(expected, abs=1e-4)
    assert [cell == 0 for cell in heat["cells"]] == [cell == 0 for cell in expected]


@pytest.mark.parametrize(
    ("end_ms", "column_ms"), [(3000, 100), (60_000, 1000), (3_600_000, 10_000)]
)
def test_a_column_of_the_heat_map_is_a_second_where_that_fits(server, end_ms, column_ms):
    assert (
        server.ask("heat_map", start_ms=0, end_ms=end_ms, width=400, rows=5)["column_ms"]
        == column_ms
    )


def test_a_long_wait_is_whole_and_one_thread_uses_one_cpu(tokay, tmp_path):
    spin = "i=0; while [ $i -lt 150000 ]; do i=$((i+1)); done"
    tokay.run("record", "-o", tmp_path / "p.tokay", "--", "sh", "-c", f"sleep 1.6 & {spin}; wait")
    with viewing(tokay, tmp_path / "p.tokay") as client:
        profile = client.ask("describe")["profiles"][0]
        index, sleeper = next(
            pair for pair in enumerate(profile["threads"]) if pair[1]["name"] == "sleep"
        )
        for after_ms in (400, 800, 1200):
            time_ms = sleeper["start_ms"] + after_ms
            moment = client.ask("moment", threads=[index], time_ms=time_ms, within_ms=1)
            # The file is written twice a second, and each write ends a part of the wait.
            assert (
                1400
                < moment["end_ms"] - moment["start_ms"]
                <= sleeper["end_ms"] - sleeper["start_ms"] + 50
            )

        clocks = [
            i for i, counter in enumerate(profile["counters"]) if counter["name"] == "CPU time"
        ]
        span = {"start_ms": 0, "end_ms": profile["duration_ms"], "width": 2000}
        peaks = [
            track["max"] for track in client.ask("counters", counters=clocks, **span)["counters"]
        ]
        assert 0 < max(peaks) <= 1e9 * (1 + 1e-6)


def test_the_server_exports_a_page_with_a_view(tokay, server, build):
    if not (build / "viewer" / "assets" / "engine.wasm").exists():
        pytest.skip("built without WebAssembly")
    view = 'note="><script>&pin=1'
    page = server.post("export", encode({"file": 1, "view": view})).body.decode()
    assert "<title>second.tokay</title>" in page
    assert unescape(page.split('name="tokay-view" content="')[1].split('"')[0]) == view
    assert server.post("export", "file=2").status == 400
