"""`tokay merge`."""

import pytest

import gecko


def timed(interval, *stacks, name="main", markers=()):
    return gecko.profile(gecko.thread(name, stacks, markers, interval=interval), interval=interval)


def speedscope(unit, weight):
    profile = {"type": "sampled", "unit": unit, "samples": [[0]], "weights": [weight]}
    return {"profiles": [profile], "shared": {"frames": [{"name": "s"}]}}


def perf(event, period):
    return f"app 1 1.000000: {period:10} {event}:\n\t  4010 {event} (/bin/app)\n"


def merge(work, *contents):
    sources = [work.write(content, f"part{i}") for i, content in enumerate(contents)]
    out = work.folder / "all.tokay"
    return out, work.tokay.run("merge", *sources, "-o", out).stderr


def test_functions_are_matched_and_threads_kept(work):
    first = timed(1, ["a", "b"], ["idle"], name="one", markers=[("M", None)])
    out, warnings = merge(work, first, timed(1, ["c"], ["a", "b"], name="two"))
    nodes = work.tokay.json("tree", out)["nodes"]
    assert [(node["name"], node["total"]) for node in nodes] == [("a", 2), ("b", 2), ("c", 1)]
    threads = work.tokay.json("threads", out)["threads"]
    assert [(t["name"], t["running_ms"], t["idle_ms"]) for t in threads] == [
        ("one", 1, 1),
        ("two", 2, 0),
    ]
    assert [marker["name"] for marker in work.tokay.json("markers", out)["markers"]] == ["M"]
    assert warnings == ""


@pytest.mark.parametrize("step", [1, -1])
def test_samples_are_weighed_by_their_time(work, step):
    parts = [timed(10, ["slow"], ["slow"]), timed(2, ["fast"]), speedscope("seconds", 0.5)]
    out, warnings = merge(work, *parts[::step])
    assert work.costs(out) == {"slow": 10, "fast": 1, "s": 250}
    assert (work.tokay.json("info", out)["interval_ms"], warnings) == (2, "")


def test_times_in_different_units_add_up(work):
    out, _ = merge(work, speedscope("seconds", 2), speedscope("milliseconds", 5))
    tree = work.tokay.json("tree", out)
    assert (tree["total"], tree["unit"]) == (2005, "milliseconds")


def test_counts_without_a_time_make_no_time_up(work):
    out, warnings = merge(work, timed(1, ["a"]), "a 3\n")
    assert work.costs(out) == {"a": 4}
    assert not work.tokay.json("info", out)["interval_ms"]
    assert "part1 does not say what time" in warnings


def test_different_values_are_never_summed(work):
    out, warnings = merge(work, timed(1, ["a"]), speedscope("bytes", 4096))
    assert (work.costs(out), work.costs(out, "--value=bytes")) == ({"a": 1}, {"s": 4096})
    assert "part1 has no samples" in warnings

    out, _ = merge(work, perf("cycles", 900), perf("cpu-clock", 70))
    assert work.costs(out, "--value=period") == {"cycles": 900}
    assert work.costs(out, "--value=period:nanoseconds") == {"cpu-clock": 70}


def test_what_was_lost_is_kept(work):
    lossy = perf("cycles", 1) + "app 1 1.000000: PERF_RECORD_LOST lost 5\ngarbled\n"
    info = work.tokay.json("info", merge(work, lossy, lossy)[0])
    assert (info["quality"]["lost"], info["complete"], len(info["warnings"])) == (10, False, 2)


def test_one_bad_input_means_no_output(work):
    bad, out = work.write("", "bad"), work.folder / "all.tokay"
    assert str(bad) in work.tokay.run("merge", work.write("a 1\n"), bad, "-o", out, status=1).stderr
    assert not out.exists()


def test_merging_one_profile_changes_no_report(work, shared):
    source = shared / "corpus" / "firefox-dashboard.gecko.json.gz"
    out, _ = merge(work, source.read_bytes())
    assert work.costs(out, "--state=all") == work.costs(source, "--state=all")
    for report in "threads", "markers":
        assert work.tokay.json(report, out)[report] == work.tokay.json(report, source)[report]
