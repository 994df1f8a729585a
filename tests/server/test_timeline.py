"""Tracks, moments, the stack chart and the markers, against a naive model."""

import json
from itertools import pairwise

import pytest
from pytest import approx

import model
from client import ALL_ROWS, strip, viewing

STATES = ("running", "ready", "blocked", "idle")
SPANS = [
    {"start_ms": -50, "end_ms": 2600, "width": 41},
    {"start_ms": 700.25, "end_ms": 1100, "width": 97},
    {"start_ms": 800, "end_ms": 812, "width": 60},  # A sample is several columns wide.
]
spans = pytest.mark.parametrize("span", SPANS, ids=["all", "part", "close"])


def samples_of(raw, threads):
    return [{**s, "thread": t} for t in threads for s in model.laid_out(raw["threads"][t])]


def assert_strip(text, samples, span, scale):
    for height, load in zip(strip(text, span["width"]), model.loads(samples, span), strict=True):
        assert height == approx(min(load / scale * 255, 255), abs=1)
        assert height or load < 1e-9


def assert_layers(layers, samples, span, scale):
    strips = {layer["category"]: layer["strip"] for layer in layers}
    for category in range(3):
        own = [s for s in samples if s["category"] == category]
        assert_strip(strips.pop(category, ""), own, span, scale)
    assert not strips


@spans
def test_activity_and_states(server, raw, span):
    groups = [[0], [1, 2], [3], [4]]
    tracks = server.ask("tracks", tracks=groups, **span)["tracks"]
    for threads, track in zip(groups, tracks, strict=True):
        samples = samples_of(raw, threads)
        running = [s for s in samples if s["state"] == "running"]
        assert 1 <= track["scale"] <= len(threads)
        assert max(model.loads(running, span)) <= track["scale"] + 0.2
        assert_layers(track["activity"], running, span, track["scale"])
        for state in STATES:
            own = [s for s in samples if s["state"] == state]
            assert_strip(track["states"][state], own, span, len(threads))
        assert track["matched"] is None
        assert track["selected"] is None


@spans
@pytest.mark.parametrize("invert", [[], ["--invert"]], ids=["plain", "inverted"])
def test_matches_and_the_selected_node_light_up_in_every_track(server, raw, span, invert):
    query = ["--search=lex", "--state=running,blocked", "--threads=io", "--range=0:400", *invert]
    row = next(r for r in server.whole_tree(query=query)["rows"] if r["depth"] == 1)
    (track,) = server.ask("tracks", tracks=[[1, 2]], query=query, node=row["node"], **span)[
        "tracks"
    ]

    samples = samples_of(raw, [1, 2])
    matched = [s for s in samples if "lex" in s["stack"] and s["state"] in ("running", "blocked")]
    selected = [s for s in matched if s["stack"][:: -1 if invert else 1][:2] == row["path"]]
    assert selected
    assert_layers(track["matched"], matched, span, track["scale"])
    assert_layers(track["selected"], selected, span, track["scale"])


def test_a_function_and_a_group_light_up(server, raw):
    span, query = SPANS[0], ["--by=thread"]
    running = [s for s in samples_of(raw, [1, 2]) if s["state"] == "running" and s["stack"]]
    rows = server.whole_tree(query=query)["rows"]
    worker = next(r for r in rows if "worker#2" in r["name"])
    draw = next(r for r in rows if r["name"] == "draw")
    for choice, expected in [
        ({"node": worker["node"]}, [s for s in running if s["thread"] == 2]),
        ({"func": draw["func"]}, [s for s in running if "draw" in s["stack"]]),
    ]:
        (track,) = server.ask("tracks", tracks=[[1, 2]], query=query, **choice, **span)["tracks"]
        assert_layers(track["selected"], expected, span, track["scale"])


def test_during_lights_only_what_is_inside_the_markers(server, raw):
    inside = [m for m in raw["threads"][0]["markers"] if m["name"] == "gc" and "end" in m]
    expected = [
        s
        for s in samples_of(raw, [0])
        if s["state"] == "running"
        and s["stack"]
        and any(m["start"] <= s["start"] < m["end"] for m in inside)
    ]
    (track,) = server.ask("tracks", tracks=[[0]], query=["--during=gc"], **SPANS[0])["tracks"]
    assert_layers(track["matched"], expected, SPANS[0], 1)


@spans
def test_marks_hold_every_marker_once(server, raw, span):
    (track,) = server.ask("tracks", tracks=[[1, 2]], **span)["tracks"]
    everything, columns = model.markers(raw), model.columns(span)
    for key in ("marks", "janks"):
        shown = [
            m
            for m in everything
            if m["thread"] in (1, 2)
            and (m["name"] == "Jank") == (key == "janks")
            and model.touches(m, span["start_ms"], span["end_ms"])
        ]
        assert sum(mark["count"] for mark in track[key]) == len(shown)
        assert all(everything[mark["marker"]] in shown for mark in track[key])
        covered = {i for mark in track[key] for i in range(mark["start"], mark["end"])}
        assert covered >= {i for m in shown for i, c in enumerate(columns) if model.touches(m, *c)}


@spans
def test_counters(server, raw, span):
    level, rate = server.ask("counters", counters=[0, 1], **span)["counters"]
    duration = server.ask("describe")["profiles"][0]["duration_ms"]
    levels, totals = raw["counters"]
    for i, (start, end) in enumerate(model.columns(span)):
        held = [value for time, value in levels if time <= start <= duration][-1:]
        seen = held + [value for time, value in levels if start < time < end]
        assert level["values"][i] == (max(seen) if seen else None)

        low, high = max(start, totals[0][0]), min(end, totals[-1][0])
        if low >= high:
            assert rate["values"][i] is None
        else:
            change = model.counter_at(totals, high) - model.counter_at(totals, low)
            assert rate["values"][i] == approx(1000 * change / (high - low), rel=1e-4)


@pytest.mark.parametrize("flags", [[], ["--invert"], ["--by=thread"], ["--by=state", "--invert"]])
def test_a_moment_gives_its_stack_and_its_node(server, raw, flags):
    query = ["--state=all", *flags]
    nodes = {row["node"]: row["path"] for row in server.whole_tree(query=query)["rows"]}
    for sample in samples_of(raw, [1])[::23]:
        middle = (sample["start"] + sample["end"]) / 2
        moment = server.ask("moment", threads=[1], time_ms=middle, within_ms=0, query=query)
        assert (moment["thread"], moment["state"]) == (1, sample["state"])
        assert [frame["name"] for frame in moment["stack"]["frames"]] == sample["inside_out"]
        if sample["stack"]:
            group = [
                {"--by=thread": "worker#1", "--by=state": sample["state"]}.get(f) for f in flags
            ]
            path = (*filter(None, group), *sample["stack"])
            assert nodes[moment["node"]] == path[:: -1 if "--invert" in flags else 1]
    assert server.ask("moment", threads=[4], time_ms=100, within_ms=50) is None


def test_v3_the_stack_chart_shows_each_thread_in_its_own_lane(server, raw):
    query = ["--threads=worker", "--state=all", "--merge=main"]
    span = {"start_ms": 500, "end_ms": 900, "width": 8000}
    chart = server.ask("stack_chart", query=query, **span, **ALL_ROWS)
    paths = {row["node"]: row["path"] for row in server.whole_tree(query=query)["rows"]}
    assert [lane["thread"] for lane in chart["lanes"]] == [1, 2]

    for lane in chart["lanes"]:
        expected, last, previous_end = [], {}, None
        for s in samples_of(raw, [lane["thread"]]):
            stack = tuple(name for name in s["stack"] if name != "main")
            assert len(stack) <= lane["depths"]
            for depth in range(len(stack) if s["start"] < 900 and s["end"] > 500 else 0):
                box = last.get(depth)
                # A gap between two neighbouring samples does not end the frames that they share.
                if box and box[0] == stack[: depth + 1] and box[2] == previous_end:
                    box[2] = s["end"]
                else:
                    last[depth] = [stack[: depth + 1], s["start"], s["end"]]
                    expected.append(last[depth])
            previous_end = s["end"]
        boxes = [b for b in chart["boxes"] if 0 < b["row"] - lane["row"] <= lane["depths"]]
        assert not lane["coarse"]
        assert sorted((paths[b["node"]], b["start_ms"], b["end_ms"]) for b in boxes) == [
            (path, approx(start), approx(end)) for path, start, end in sorted(expected)
        ]
        for box in boxes:
            assert box["row"] == lane["row"] + len(paths[box["node"]])
            assert chart["frames"][box["frame"]]["name"] == paths[box["node"]][-1]

    page = server.ask("stack_chart", query=query, **span, first=3, count=9)
    place = [[(b["row"], b["start_ms"], b["node"]) for b in c["boxes"]] for c in (page, chart)]
    assert sorted(place[0]) == sorted(box for box in place[1] if 3 <= box[0] < 12)


def test_a_thread_that_hardly_ran_has_the_last_lane(tokay, tmp_path):
    def thread(count):
        samples = {"samples": [[0]] * count, "weights": [1] * count}
        return {"type": "sampled", "name": "t", "unit": "milliseconds", **samples}

    document = {"shared": {"frames": [{"name": "f"}]}, "profiles": [*map(thread, [1, 50, 100])]}
    (tmp_path / "three.json").write_text(json.dumps(document))
    with viewing(tokay, tmp_path / "three.json") as server:
        chart = server.ask("stack_chart", **SPANS[0], **ALL_ROWS)
    assert [lane["thread"] for lane in chart["lanes"]] == [1, 2, 0]


def test_a_crowded_stack_chart_is_as_large_as_the_screen(server):
    chart = server.ask("stack_chart", query=["--threads=io"], **SPANS[0], **ALL_ROWS)
    (lane,) = chart["lanes"]
    assert lane["coarse"]
    assert 0 < len(chart["boxes"]) <= SPANS[0]["width"] * lane["depths"]


@pytest.mark.parametrize(
    ("search", "takes"),
    [
        ("", lambda m: True),
        ("paint", lambda m: m["name"] == "Paint"),
        (" ITEM 3 , gc", lambda m: m["text"] == "item 3" or m["name"] == "gc"),
        ("name:item", lambda m: False),
        ("size:1001", lambda m: m.get("size") == 1001),
        ("cat:layout,-name:jank", lambda m: m["name"] == "Paint"),
        ("-thread:worker", lambda m: m["thread"] == 3),
    ],
)
def test_the_marker_table(server, raw, search, takes):
    scope = {"query": ["--threads=!main", "--range=300:800"], "search": search}
    kept = [
        m for m in model.markers(raw) if m["thread"] and model.touches(m, 300, 800) and takes(m)
    ]
    kept.sort(key=lambda m: m["start"])
    for sort, key in [
        ("start", lambda m: 0),
        ("duration", lambda m: m["start"] - m.get("end", m["start"])),
        ("name", lambda m: m["name"].lower()),
    ]:
        ids = [m["id"] for m in sorted(kept, key=key)]
        table = server.ask("marker_table", sort=sort, first=2, count=40, find=200, **scope)
        assert table["row_count"] == len(ids)
        assert [row["marker"] for row in table["rows"]] == ids[2:42]
        assert table["found"] == (ids.index(200) if 200 in ids else None)


def test_the_marker_chart_has_each_marker_once_and_none_overlap(server, raw):
    everything = model.markers(raw)
    chart = server.ask("marker_chart", start_ms=0, end_ms=1400, width=8000, **ALL_ROWS)
    assert chart["marker_count"] == len(everything)
    assert sum(box["count"] for row in chart["rows"] for box in row["boxes"]) == len(everything)
    titles = [row["name"] for row in chart["rows"] if row["kind"] != "more"]
    assert titles == ["Layout", "Jank", "Paint", "Other", "gc", "request"]
    for row in chart["rows"]:
        for box, following in pairwise(row["boxes"]):
            assert (box["end_ms"] or box["start_ms"]) <= following["start_ms"]
        for box in (box for box in row["boxes"] if box["count"] == 1):
            marker = everything[box["marker"]]
            assert (marker["name"], marker["start"]) == (row["name"], box["start_ms"])
            assert (marker.get("end"), "flow" in marker) == (box["end_ms"], box["has_flow"])


def test_a_flow_crosses_threads_and_stops_at_its_end(server, raw):
    flows, current = [], {}
    for marker in sorted(model.markers(raw), key=lambda m: m["start"]):
        if "flow" in marker:
            if marker["flow"] not in current:
                flows.append(current.setdefault(marker["flow"], []))
            current[marker["flow"]].append(marker)
            if marker["ends_flow"]:
                del current[marker["flow"]]
    assert any(len({m["thread"] for m in flow}) > 1 for flow in flows)

    for flow in flows:
        marker = flow[len(flow) // 2]
        detail = server.ask("marker", marker=marker["id"])
        assert [[step["marker"] for step in f] for f in detail["flows"]] == [
            [m["id"] for m in flow]
        ]
        assert detail["fields"][1] == {"key": "size", "type": "bytes", "value": marker["size"]}
        assert detail["stack"]["frames"][-1]["name"] == "main"

        chart = server.ask(
            "marker_chart", query=["--threads=worker"], marker=marker["id"], **SPANS[0], **ALL_ROWS
        )
        names = [step["row"] and chart["rows"][step["row"]]["name"] for step in chart["flows"][0]]
        assert names == ["request" if m["thread"] in (1, 2) else None for m in flow]


def test_activity_is_cpu_time_where_samples_are_taken_by_the_clock(tokay, shared):
    profile = shared / "corpus" / "firefox-dashboard.gecko.json.gz"
    with viewing(tokay, profile) as client:
        threads = client.ask("describe")["profiles"][0]["threads"]
        span = {"start_ms": 1000, "end_ms": 5000, "width": 40}
        main, socket = client.ask("tracks", tracks=[[0], [1]], **span)["tracks"]

    def share(*strips):
        return sum(sum(strip(text, 40)) for text in strips) / 255 / 40

    # It sleeps in poll(), under no idle label, so only its CPU time says that it waits.
    assert threads[1]["name"] == "Socket Thread"
    assert share(socket["states"]["running"]) < 0.03
    assert share(socket["states"]["blocked"], socket["states"]["idle"]) > 0.7
    assert share(*(layer["strip"] for layer in socket["activity"])) < 0.03
    assert share(*(layer["strip"] for layer in main["activity"])) > 0.4
