"""Gecko and processed profiles."""

import json

import pytest

from examples import gecko, gecko_thread, processed, rows

GECKO_STACKS = {"main;draw": 2, "main;é 😀 label": 2, "main;0x1010": 1}


def one_thread(version=34, **changes):
    profile = gecko(version, processes=False)
    profile["threads"][0].update(changes)
    return profile


def with_locations(version, *locations, category=None):
    numbers = range(len(locations))
    return one_thread(
        version,
        stringTable=list(locations),
        frameTable=rows("location category", *([i, category] for i in numbers)),
        stackTable=rows("prefix frame", *([None, i] for i in numbers)),
        samples=rows("stack time", *([i, i] for i in numbers)),
        markers=rows("name"),
    )


def functions(opened, profile, *flags):
    found = opened.report("top", profile, "--no-demangle", *flags)["functions"]
    return {(f["name"], f["library"] or None) for f in found}


def test_gecko_samples_and_idle_state(opened):
    assert opened.stacks(one_thread()) == GECKO_STACKS
    assert opened.stacks(one_thread(), "--state=idle") == {"main;wait": 1}


def test_gecko_cpu_use_is_a_value(opened):
    assert opened.stacks(one_thread(), "--value=cpu") == {
        "main;draw": 29e6,
        "main;é 😀 label": 30e6,
    }


def with_cpu(deltas_us):
    """Samples of main > draw, each 30 ms."""
    data = ([1, 30 * i, delta] for i, delta in enumerate(deltas_us))
    return one_thread(samples=rows("stack time threadCPUDelta", *data))


def running_and_blocked(opened, profile):
    [thread] = opened.report("threads", profile)["threads"]
    return thread["running_ms"], thread["blocked_ms"]


@pytest.mark.parametrize(
    ("deltas_us", "running_ms"),
    [
        ([9999] + [0] * 19, 0),
        ([None] + [30000] * 9 + [0] * 10, 300),
        ([None] + [0] * 4 + [6000] * 15, 90),
        ([None, 0, 900000] + [0] * 17, 30),
    ],
)
def test_a_thread_runs_for_as_long_as_its_cpu_time(opened, deltas_us, running_ms):
    assert running_and_blocked(opened, with_cpu(deltas_us)) == (running_ms, 600 - running_ms)


def test_cpu_use_in_cycles_tells_only_whether_a_thread_ran(opened):
    profile = with_cpu([None, 5, 5, 0, 0, 7])
    profile["meta"]["sampleUnits"]["threadCPUDelta"] = "variable CPU cycles"
    assert running_and_blocked(opened, profile) == (120, 60)


def test_a_converter_that_writes_no_cpu_use_has_no_waits(opened):
    profile = processed()
    profile["meta"]["sampleUnits"] = {"threadCPUDelta": "µs"}
    profile["threads"][0]["samples"]["threadCPUDelta"] = [0, 0, 0]
    assert opened.stacks(profile) == {"main;draw": 2}


def test_the_times_of_a_request_are_on_the_profiles_clock(opened):
    profile = gecko()
    times = {"startTime": 120, "requestStart": 130.5, "connectEnd": 0, "endTime": 150}
    request = {"type": "Network", "id": 1, "status": "STATUS_STOP", "count": 120, **times}
    child = profile["processes"][0]["threads"][0]
    child["markers"] = rows("name startTime endTime phase data", [6, 120, 150, 1, request])
    [marker] = opened.report("markers", profile, "--threads=pid:20", "--search=page")["markers"]
    assert (marker["start_ms"], marker["end_ms"]) == (1020, 1050)
    fields = {field["key"]: field["value"] for field in marker["fields"]}
    assert [fields[key] for key in [*times, "count"]] == [1020, 1030.5, 0, 1050, 120]


def test_child_processes_follow_the_parent_on_its_clock(opened):
    threads = opened.report("threads", gecko())["threads"]
    assert [(t["index"], t["pid"], t["tid"]) for t in threads] == [(0, 10, 10), (1, 20, 20)]
    assert opened.stacks(gecko(), "--range=999:1001") == {"main;draw": 1}


@pytest.mark.parametrize(
    ("location", "name", "library"),
    [
        ("0x1010", "0x1010", "app"),
        ("0x2000", "0x2000", None),
        ("f(int) (in libc.so) + 12", "f(int)", "libc.so"),
        ("f (in a) (in b) (f.c:3)", "f (in a)", "b"),
        ("non-virtual thunk to A::f() (in b)", "A::f()", "b"),
        ("f (in b) + x", "f (in b) + x", None),
        ("a (b) (http://u@H:80/x.js:1:2)", "a (b)", "http://h"),
        ("f (https://h:8443/x.js:1)[7]", "f", "https://h:8443"),
        ("f (a.js -> file:///b.js:1:2)", "f", "file:///b.js"),
        ("file:///b.js:12", "(root scope) file:///b.js", "file:///b.js"),
        (" (b.js:1)", "(root scope) b.js", "b.js"),
        ("Reflow (dirty)", "Reflow (dirty)", None),
    ],
)
def test_location_rules(opened, location, name, library):
    assert functions(opened, with_locations(34, location)) == {(name, library)}


def test_old_gecko_labels_and_category_bits(opened):
    labels = ["AutoEntryScript timer", "get Node.id", "URL constructor", "Reflow", "get a b"]
    assert opened.stacks(with_locations(13, *labels), "--implementation=managed") == {
        "timer": 1,
        "get Node.id": 1,
        "URL constructor": 1,
    }
    top = opened.report("top", with_locations(9, "f", category=256))
    assert top["functions"][0]["category"] == "GC / CC"


def test_markers_are_joined_and_jank_is_derived(opened):
    assert opened.markers(one_thread()) == [
        ("Jank", 0, 60, "draw, running"),
        ("Load", 10, 40, "page, some"),
        ("Tick", 15, None, ""),
        ("Tick", 100, 180, ""),
        ("page", 20, 50, "https://example.org/"),
    ]


def test_a_label_with_none_of_its_fields_is_left_out(opened):
    markers = rows("name time data", [8, 110, {"type": "Job"}], [8, 120, {"type": "Job", "n": 3}])
    profile = one_thread(19, markers=markers)
    profile["meta"]["markerSchema"] = [{"name": "Job", "tableLabel": "CPU = {marker.data.n}"}]
    assert [text for *_, text in opened.markers(profile)[1:]] == ["", "CPU = 3"]


def test_markers_before_phases(opened):
    markers = rows(
        "name time data",
        [5, 110, {"type": "tracing", "interval": "start"}],
        [5, 120, {"type": "tracing", "interval": "end"}],
        [8, 200, {"type": "GCMinor", "startTime": 130, "endTime": 131}],
    )
    found = opened.markers(one_thread(19, markers=markers))
    assert found[1:] == [("Load", 10, 20, ""), ("Tick", 30, 31, "")]


def test_fields_stacks_and_counters_reach_an_export(opened):
    out = opened.exported(one_thread())
    strings, markers = out["shared"]["stringArray"], out["threads"][0]["markers"]
    load = markers["data"][markers["name"].index(strings.index("Load"))]
    schema = next(s for s in out["meta"]["markerSchema"] if s["name"] == load["type"])
    formats = {field["key"]: field["format"] for field in schema["fields"]}
    assert (formats["size"], formats["took"], formats["flow"]) == ("bytes", "duration", "flow-id")
    assert (load["size"], load["took"], strings[load["flow"]]) == (2048, 1.5, "ab12")
    frame = out["shared"]["stackTable"]["frame"][load["cause"]["stack"]]
    func = out["shared"]["frameTable"]["func"][frame]
    assert strings[out["shared"]["funcTable"]["name"][func]] == "draw"
    (counter,) = out["counters"]
    assert (counter["samples"]["count"], counter["display"]["unit"]) == ([10, 5, -3], "bytes")


@pytest.mark.parametrize("version", [41, 47, 49, 50, 55, 56, 58, 60, 66, 70, 71, 75])
def test_every_layout_of_the_processed_format(opened, version):
    profile = processed(version)
    assert opened.stacks(profile, "--state=all") == {"main;draw": 2, "main;wait": 3}
    assert opened.stacks(profile, "--implementation=managed", "--search=a.js") == {"draw": 2}
    assert functions(opened, profile) == {("main", "app"), ("draw", "https://example.org")}
    assert opened.markers(profile) == [("Load", 0, 1.5, "page")]
    out = opened.exported(profile)
    assert out["counters"][0]["samples"]["count"] == [10, 5]
    assert 16 in out["shared"]["frameTable"]["address"]


def test_like_rows_of_a_function_table_stay_apart(opened):
    profile = processed()
    funcs = profile["shared"]["funcTable"]
    for column in funcs.keys() - {"length"}:
        funcs[column][2] = funcs[column][1]
    found = opened.report("top", profile, "--state=all")["functions"]
    assert sorted(f["self"] for f in found if f["name"] == "draw") == [2, 3]


def test_versions_out_of_range(opened):
    assert "version 8" in opened.refusal(gecko(8))
    assert "version 40" in opened.refusal(processed(40))
    assert "version 76" in opened.report("info", processed(76))["warnings"][0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"stackTable": rows("prefix frame", [1, 0], [0, 0])}, "stack 0 has the parent 1"),
        ({"stackTable": rows("prefix frame", [None, 9])}, "thread 0 (GeckoMain): stack 0"),
        ({"samples": rows("stack time", [0, 1], [7, 2])}, "sample 1 has the stack 7"),
        ({"samples": rows("stack time", [-2, 1])}, "sample 0 has the impossible stack"),
        ({"samples": rows("stack time", [0, 1e300])}, "sample 0 has no time"),
        ({"frameTable": rows("location", [99])}, "frame 0 has a location"),
    ],
)
def test_a_bad_index_says_where(opened, change, words):
    assert words in opened.refusal(one_thread(**change))


def test_a_cut_file_keeps_its_whole_threads(opened):
    profile = one_thread()
    profile["threads"].append(gecko_thread("Other", tid=11))
    text = json.dumps(profile)
    cut = text[: text.rindex("frameTable")]
    assert opened.stacks(cut) == GECKO_STACKS
    info = opened.report("info", cut)
    assert not info["complete"]
    assert "cut short" in info["warnings"][0]
    assert "cut short" in opened.refusal(text[: text.index("frameTable")])
    assert "cut short" in opened.refusal(json.dumps(processed())[:-30])
