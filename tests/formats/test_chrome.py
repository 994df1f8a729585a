"""Chrome traces and .cpuprofile."""

import itertools
import json
import random

from examples import cpuprofile, event, nested_cpuprofile, node, trace, trace_with_samples

TRACE_STACKS = {"(root);f": 2, "(root);f;g": 1}
TRACE_MARKERS = [
    ("done", 5, None, ""),
    ("fetch", 2, 3.5, ""),
    ("hop", 2.1, None, ""),
    ("hop", 3.1, None, ""),
    ("inner", 1, 1.5, "a.js"),
    ("outer", 0, 3, "why"),
]


def counts(opened, content, *flags):
    return opened.stacks(content, "--value=samples", *flags)


def test_a_sample_stands_for_the_time_until_the_next(opened):
    profile = {**cpuprofile(), "samples": [2, 3, 2], "timeDeltas": [500, 100, 7000]}
    profile["endTime"] = profile["startTime"] + 7900
    anonymous, sort = "(root);(anonymous)", "(root);(anonymous);sort"
    assert opened.stacks(profile) == {anonymous: 400e3, sort: 7e6}
    del profile["endTime"]
    assert opened.stacks(profile) == {anonymous: 100e3 + 3550e3, sort: 7e6}
    profile["timeDeltas"] = [500, 7100, -7000]
    assert opened.stacks(profile) == {anonymous: 7100e3, sort: 3550e3}


def test_the_pause_between_two_profiles_of_a_thread_is_no_sample(opened):
    def profile(number, start, name):
        data = {"cpuProfile": {"nodes": [node(1, name)], "samples": [1, 1]}, "timeDeltas": [0, 10]}
        return [
            event("P", "Profile", start, id=number, args={"data": {"startTime": start}}),
            event("P", "ProfileChunk", start + 1, id=number, args={"data": data}),
        ]

    end = event("P", "ProfileChunk", 9100, id=2, args={"data": {"endTime": 9015}})
    events = [*profile(1, 1000, "first"), *profile(2, 9000, "second"), end]
    assert opened.stacks(events) == {"first": 20e3, "second": 15e3}


def test_a_list_of_samples_beside_the_events(opened):
    content = trace_with_samples()
    assert counts(opened, content) == {"[root];draw": 2, "[root]": 1}
    assert opened.stacks(content, "--implementation=managed") == {"draw": 8e6}
    assert [t["name"] for t in opened.report("threads", content)["threads"]] == ["Main"]
    content["samples"][0]["weight"] = 40
    assert opened.stacks(content) == {"[root];draw": 41, "[root]": 1}
    content["stackFrames"]["1"]["parent"] = 2
    assert "cycle" in opened.refusal(content)


def spans_by_thread(opened, orders):
    """Each order of events goes on a thread of its own."""
    events = [
        event(phase, name, 1000 * ms, tid=tid)
        for tid, order in enumerate(orders)
        for phase, name, ms in order
    ]
    found = [[] for _ in orders]
    for m in opened.report("markers", events)["markers"]:
        found[m["thread"]].append((m["name"], m["start_ms"], m["end_ms"]))
    return [sorted(spans) for spans in found]


def test_spans_that_touch_pair_rightly_in_any_order(opened):
    times = [("B", "a", 0), ("E", "a", 3), ("B", "a", 3), ("E", "a", 8)]
    nested = (times[0], times[2], times[1], times[3])
    orders = [order for order in itertools.permutations(times) if order != nested]
    assert spans_by_thread(opened, orders) == [[("a", 0, 3), ("a", 3, 8)]] * 23
    # In order of time, this is how an empty call within a recursive one is written.
    assert spans_by_thread(opened, [nested]) == [[("a", 0, 8), ("a", 3, 3)]]


def test_an_empty_span_pairs_rightly_in_any_order(opened):
    times = [("B", "all", 0), ("B", "a", 3), ("E", "a", 3), ("E", "all", 8)]
    orders = list(itertools.permutations(times))
    assert spans_by_thread(opened, orders) == [[("a", 3, 3), ("all", 0, 8)]] * 24


def test_cpuprofile(opened):
    assert counts(opened, cpuprofile()) == {"(root);(anonymous)": 1, "(root);(anonymous);sort": 2}
    assert counts(opened, cpuprofile(), "--state=idle") == {"(root);(idle)": 1}
    found = opened.report("top", cpuprofile(), "--implementation=managed")["functions"]
    assert {(f["name"], f["library"] or None, f["category"]) for f in found} == {
        ("(anonymous)", "http://example.org", "JavaScript"),
        ("sort", None, "Native"),
    }


def test_position_ticks_give_costs_by_line(opened, tmp_path):
    (tmp_path / "a b.js").write_text("".join(f"line {n}\n" for n in range(1, 7)))
    url = (tmp_path / "a b.js").as_uri()
    call = {"functionName": "f", "url": url, "lineNumber": 0, "columnNumber": 0}
    ticks = [{"line": 2, "ticks": 7}, {"line": 5, "ticks": 3}, {"line": 6, "ticks": -1}]
    nodes = [{"id": 1, "callFrame": call, "hitCount": 12, "positionTicks": ticks}]

    def by_line(content, *flags):
        (found,) = opened.report("annotate", content, "f", "--value=samples", *flags)["functions"]
        assert "line 5" in {row["text"] for row in found["lines"]}
        return {row["line"]: row["self"] for row in found["lines"] if row["self"] and row["line"]}

    timed = {"nodes": nodes, "samples": [1] * 10, "timeDeltas": [1000] * 10}
    assert by_line(timed) == {2: 7, 5: 3}
    assert counts(opened, timed) == {"f": 10}
    assert by_line({"nodes": nodes}) == {2: 7, 5: 3}
    assert counts(opened, {"nodes": nodes}) == {"f": 12}


def test_older_cpuprofiles(opened):
    assert counts(opened, nested_cpuprofile()) == {"(root);f": 2}
    assert counts(opened, {"nodes": cpuprofile()["nodes"]}) == counts(opened, cpuprofile())


def test_negative_deltas_are_added_up_and_then_sorted(opened):
    profile = {**cpuprofile(), "samples": [2, 3, 2, 3], "timeDeltas": [5000, -3000, 4000, 1000]}
    assert counts(opened, profile, "--range=0:1") == {"(root);(anonymous);sort": 1}
    assert counts(opened, profile, "--range=2.5:4.5") == {"(root);(anonymous)": 2}
    assert opened.report("info", profile)["duration_ms"] == 5


def test_nodes_in_any_order_and_a_missing_parent(opened):
    nodes = [node(3, "g", parent=2), node(2, "f", parent=1)]
    profile = {"nodes": nodes, "samples": [3], "timeDeltas": [1]}
    assert counts(opened, profile) == {"(truncated);f;g": 1}
    assert opened.report("info", profile)["quality"]["truncated"] == 1


def test_a_parent_cycle(opened):
    nodes = [node(1, "f", parent=2), node(2, "g", parent=1)]
    assert "node 1" in opened.refusal({"nodes": nodes, "samples": [1], "timeDeltas": [1]})


def test_a_deep_cpuprofile(opened):
    depth = 100_000
    nodes = [node(i, "f", children=[i + 1] if i < depth else []) for i in range(depth, 0, -1)]
    top = opened.report("top", {"nodes": nodes, "samples": [depth], "timeDeltas": [0.001]})
    assert [(f["name"], f["total"]) for f in top["functions"]] == [("f", 1)]


def test_trace(opened):
    assert counts(opened, trace()) == TRACE_STACKS
    assert opened.markers({"other": [{}], "traceEvents": trace()}) == TRACE_MARKERS
    threads = opened.report("threads", trace())["threads"]
    assert [(t["name"], t["tid"]) for t in threads] == [("Main", 2), ("Chrome Thread", 3)]
    (counter,) = opened.exported(trace())["counters"]
    assert (counter["name"], counter["samples"]["count"]) == ("heap used", [10])


def test_two_profiles_keep_their_own_nodes(opened):
    data = {"cpuProfile": {"nodes": [node(2, "other")], "samples": [2]}, "timeDeltas": [1]}
    second = [
        event("P", "Profile", 1000, tid=4, id="0x2", args={"data": {"startTime": 1000}}),
        event("P", "ProfileChunk", 2000, id="0x2", args={"data": data}),
    ]
    assert counts(opened, trace() + second, "--threads=tid:2") == TRACE_STACKS
    assert counts(opened, trace() + second, "--threads=tid:4") == {"other": 1}


def test_unsorted_events(opened):
    for seed in range(3):
        events = trace()
        random.Random(seed).shuffle(events)
        assert counts(opened, events, "--range=2.5:") == {"(root);f;g": 1}, seed
        assert opened.markers(events) == TRACE_MARKERS, seed


def test_unmatched_and_same_time_events(opened):
    times = [("E", "early", 1), ("B", "a", 2), ("E", "a", 3), ("B", "a", 3), ("B", "b", 3)]
    times += [("E", "b", 3), ("E", "a", 4), ("B", "late", 5), ("i", "end", 6), ("i", "start", 0)]
    events = [event(phase, name, 1000 * ms) for phase, name, ms in times]
    spans = [marker[:3] for marker in opened.markers(events) if marker[2] is not None]
    assert spans == [("a", 2, 3), ("a", 3, 4), ("b", 3, 3), ("early", 0, 1), ("late", 5, 6)]
    assert "2 of the trace's spans" in opened.report("info", events)["warnings"][0]


def test_a_trace_without_its_closing_bracket(opened):
    for end in ["", ",", ",\n", ",]", ",{}]"]:
        assert opened.markers(json.dumps(trace())[:-1] + end) == TRACE_MARKERS, end


def test_a_trace_cut_anywhere(opened):
    events = trace()
    text = json.dumps({"traceEvents": events})
    ends = [text.index(json.dumps(e)) + len(json.dumps(e)) for e in events]
    for size in range(ends[0], len(text), 37):
        whole = events[: sum(end <= size for end in ends)]
        assert counts(opened, text[:size]) == counts(opened, whole), size
        assert opened.markers(text[:size]) == opened.markers(whole), size
    assert "cut short" in opened.report("info", text[:-1])["warnings"][0]


def test_ids_and_times_as_text(opened):
    events = [{"ph": "X", "name": "op", "pid": "GPU", "tid": "stream 7", "ts": "5", "dur": "2000"}]
    assert opened.report("threads", events)["threads"][0]["name"] == "stream 7"
    assert opened.markers(events) == [("op", 0, 2, "")]
