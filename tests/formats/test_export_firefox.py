"""The export for the Firefox Profiler, read back by tokay and by the profiler's own logic."""

import subprocess

import profiler_cli
import pytest

import examples
from recording import long

ALL_STATES = {"main;work": 200, "main;lock": 200, "main;poll": 600}
MARKERS = [
    ("Jank", 10.5, 70.25, "work, running"),
    ("Jank", 70.25, 350, "lock, blocked"),
    ("Jank", 360, 380, "work, running"),
    ("request", 5, 6, "GET </script>"),
]


@pytest.fixture
def recording(build):
    return lambda *args: subprocess.check_output(
        [build / "tests/bin/formats_make_recording", *args]
    )


@pytest.fixture
def profiler(opened):
    try:
        profiler_cli.install()
    except profiler_cli.UnavailableError as error:
        pytest.skip(f"there is no profiler-cli: {error}")
    return lambda content: profiler_cli.loaded(opened.write(opened.exported(content)))


def their_stacks(session, *flags):
    tree = session.ask("thread", "samples-top-down", "--max-lines=100000", *flags)
    costs, pending = {}, [([], node) for node in tree["regularCallTree"]["children"]]
    while pending:
        above, node = pending.pop()
        path = [*above, node["name"]]
        if node["selfSamples"]:
            costs[";".join(path)] = costs.get(";".join(path), 0) + node["selfSamples"]
        pending += [(path, child) for child in node["children"]]
    return costs


def test_waits_and_markers_come_back(opened, recording):
    out = opened.exported(recording())
    assert out["meta"]["preprocessedProfileVersion"] == 70
    assert opened.stacks(out) == {"main;work": 200}
    assert opened.stacks(out, "--state=blocked", "--range=150:999") == {"main;lock": 150}
    assert opened.stacks(out, "--state=all") == ALL_STATES
    assert opened.markers(out) == MARKERS


def test_cpu_use_is_full_while_running_and_none_in_a_wait(opened, recording):
    samples = opened.exported(recording())["threads"][0]["samples"]
    used = list(zip(samples["time"], samples["threadCPUDelta"], strict=True))
    assert sum(us for ms, us in used if ms <= 100) == 100_000
    assert sum(us for ms, us in used if 100 < ms <= 300 or ms > 400) == 0


def test_a_long_wait_keeps_its_weight_and_length_in_fewer_samples(opened, recording):
    hour_ms = 3_600_000
    samples = opened.exported(recording(str(hour_ms)))["threads"][0]["samples"]
    assert samples["length"] < 510_000
    assert sum(samples["weight"]) == pytest.approx(400 + hour_ms)
    assert samples["time"][-1] == 400 + hour_ms - 1


def test_v1_a_deep_stack(opened):
    out = opened.exported(";".join(["f"] * 100_000) + " 3\n")
    assert out["shared"]["stackTable"]["prefixOffset"] == [0] + [1] * 99_999
    assert opened.report("top", out)["total"] == 3


def test_the_profiler_sees_waits_jank_and_markers(profiler, recording):
    with profiler(recording()) as session:
        assert their_stacks(session, "--include-idle") == ALL_STATES
        assert their_stacks(session) == {"main;work": 200, "main;lock": 200}
        listed = session.ask("thread", "markers", "--list")["flatMarkers"]
        spans = sorted((m["name"], m["start"], m["start"] + m["duration"]) for m in listed)
        assert spans == [marker[:3] for marker in MARKERS]
        request = next(m for m in listed if m["name"] == "request")
        assert request["label"] == "GET </script>"
        assert "work" in session.run("marker", "stack", request["handle"])
        assert "queue" in session.run("profile", "info")
        session.run("zoom", "push", "0.2495,0.4495")
        wanted = {"main;lock": 50, "main;work": 100, "main;poll": 50}
        assert their_stacks(session, "--include-idle") == wanted


@pytest.mark.parametrize(
    "example", [examples.gecko(), long(examples.FOLDED)], ids=["gecko", "folded"]
)
def test_the_profiler_sees_the_tree_of_an_import(opened, profiler, example):
    with profiler(example) as session:
        theirs = their_stacks(session, "--thread=t-0", "--include-idle")
    assert theirs == opened.stacks(example, "--threads=index:0", "--state=all")


def test_the_profiler_sees_the_tree_of_real_native_code(opened, profiler, shared):
    content = (shared / "corpus" / "samply-raysort-symbolicated.processed.json.gz").read_bytes()
    with profiler(content) as session:
        theirs = their_stacks(session, "--thread=t-2", "--include-idle")
    assert theirs
    assert theirs == opened.stacks(content, "--threads=index:2", "--state=all")
