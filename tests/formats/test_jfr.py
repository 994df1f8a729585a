"""Java Flight Recorder files: small ones made here, and the JDK's own against `jfr print`."""

import json
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from examples import JDK_EVENTS, jfr, jfr_setting

STACKS = {"app.Main.main;app.Main.work": 2}


def test_samples_markers_and_values(opened):
    assert opened.stacks(jfr()) == STACKS
    assert opened.report("top", jfr(), "--value=allocated")["total"] == 4096
    assert opened.report("info", jfr())["interval_ms"] == 10
    assert opened.markers(jfr()) == [("ThreadPark", 7, 12, "app.Main")]
    out = opened.exported(jfr())
    assert out["threads"][0]["markers"]["data"][0]["timeout"] == 2000
    assert {5, 12} <= set(out["shared"]["frameTable"]["line"])


def test_each_chunk_has_its_own_constants_and_clock(opened):
    both = jfr() + jfr(1_700_000_001 * 10**9, "rest")
    assert opened.stacks(both, "--range=1000:") == {"app.Main.main;app.Main.rest": 2}
    assert len(opened.report("threads", both)["threads"]) == 1


def test_a_cut_file_keeps_what_is_whole(opened):
    for cut, total in [(jfr()[:-1], 1), (jfr() + jfr()[:80], 2), (jfr() + b"FL", 2)]:
        assert opened.report("top", cut)["total"] == total
        assert not opened.report("info", cut)["complete"]
    assert "JFR chunk at byte 0" in opened.refusal(jfr()[:80])
    assert "version 0.9" in opened.refusal(b"FLR\0\0\0\0\x09" + bytes(100))


WORK, POLL = "app.Main.main;app.Main.work", "app.Main.main;poll"


def async_profiler(event, *events, **settings):
    """The settings come last, where a reader could miss them."""
    chosen = [jfr_setting("jdk.ExecutionSample", *pair) for pair in settings.items()]
    return jfr(events=[*events, jfr_setting("jdk.ActiveRecording", "event", event), *chosen])


def execution(time, stack, state):
    return "jdk.ExecutionSample", time, 1, stack, f"STATE_{state}"


def times_of(opened, content, *flags):
    [thread] = opened.report("threads", content, *flags)["threads"]
    return thread["running_ms"], thread["blocked_ms"]


def test_cpu_and_wall_clock_samples_stay_apart(opened):
    states = [(1, "DEFAULT")] * 3 + [(1, "RUNNABLE")] + [(2, "SLEEPING")] * 2
    events = [execution(100 + i, *state) for i, state in enumerate(states)]
    content = async_profiler("cpu", *events, interval=2_000_000, wall=7_000_000)
    assert opened.stacks(content, "--state=all") == {WORK: 3}
    assert opened.stacks(content, "--value=wall") == {WORK: 1}
    assert opened.stacks(content, "--value=wall", "--state=blocked") == {POLL: 2}
    assert times_of(opened, content) == (6, 0)
    assert times_of(opened, content, "--value=wall") == (7, 14)
    assert opened.stacks(content, "--value=wall", "--state=all", "--implementation=native") == {
        "poll": 2
    }


def test_a_run_of_wall_clock_samples_is_spread_over_its_time(opened):
    running = ("profiler.WallClockSample", 100, 1, 1, "STATE_RUNNABLE", 1, 0)
    asleep = ("profiler.WallClockSample", 150, 1, 2, "STATE_SLEEPING", 8, 350)
    content = async_profiler("wall", running, asleep, interval=0)
    assert opened.stacks(content, "--state=all") == {WORK: 1, POLL: 8}
    assert opened.stacks(content, "--state=all", "--range=250:") == {POLL: 4}
    assert times_of(opened, content) == (50, 400)


def test_a_hardware_event_is_not_a_time(opened):
    content = async_profiler("cache-misses", execution(100, 1, "DEFAULT"), interval=1000)
    top = opened.report("top", content)
    assert (top["value"], top["total"], top["interval_ms"]) == ("cache-misses", 1, 0)


def test_allocations_weigh_their_buffer(opened):
    events = [
        ("jdk.ObjectAllocationInNewTLAB", 100, 1, 1, 24, 5000),
        ("jdk.ObjectAllocationOutsideTLAB", 101, 1, 1, 70000),
        ("profiler.Malloc", 102, 1, 2, 64),
    ]
    assert opened.stacks(async_profiler("", *events)) == {WORK: 75000}
    assert opened.stacks(async_profiler("", *events), "--value=malloc") == {POLL: 64}
    both = jfr(events=events + JDK_EVENTS)
    assert opened.report("top", both, "--value=allocated")["total"] == 4096
    assert opened.report("top", both, "--value=allocated_tlab")["total"] == 75000


def test_lock_waits_are_blocked_time(opened):
    events = [("jdk.JavaMonitorEnter", 100, 1, 1, 30), JDK_EVENTS[4]]
    flags = "--value=lock", "--state=blocked"
    assert opened.stacks(async_profiler("", *events), *flags) == {WORK: 35e6}
    assert opened.stacks(jfr(events=events), *flags) == {WORK: 35e6}
    assert len(opened.markers(jfr(events=events))) == 2


def test_lock_waits_count_beside_execution_samples(opened):
    content = jfr(events=[("jdk.JavaMonitorEnter", 130, 1, 1, 30), *JDK_EVENTS])
    assert opened.stacks(content) == {WORK: 2}
    assert times_of(opened, content) == (20, 35)
    waits = {wait["object"]: wait["total_ms"] for wait in opened.report("waits", content)["waits"]}
    assert waits["app.Main"] == 5


def test_source_is_found_by_its_package(opened, tmp_path):
    for folder, package in [("", "other"), ("a", ""), ("shop/src/main/java/app", "app")]:
        declaration = f"package {package};" if package else ""
        lines = ["/* package app; */ // package app;", declaration, *[f"in {package}"] * 20]
        (tmp_path / "src" / folder).mkdir(parents=True, exist_ok=True)
        (tmp_path / "src" / folder / "Main.java").write_text("\n".join(lines))
    flags = "app.Main.work", "--source-dir", tmp_path / "src"
    (listing,) = opened.report("annotate", jfr(), *flags)["functions"]
    assert [line["text"] for line in listing["lines"] if line["total"]] == ["in app"]


def test_cpu_time_samples_weigh_their_period(opened):
    events = [("jdk.CPUTimeSample", 100 + 10 * ms, 1, 1, ms) for ms in [4, 4, 16]]
    content = jfr(events=[*events, ("jdk.CPUTimeSamplesLost", 200, 5)])
    assert opened.stacks(content) == {WORK: 24e6}
    assert opened.stacks(content, "--value=cpu_samples") == {WORK: 3}
    assert opened.report("info", content)["quality"]["lost"] == 5


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    if not shutil.which("jfr"):
        pytest.skip("there is no JDK")
    folder = tmp_path_factory.mktemp("jfr")
    subprocess.run(["javac", "-d", folder, Path(__file__).with_name("Recorded.java")], check=True)
    subprocess.run(["java", "-cp", folder, "Recorded", folder / "out.jfr"], check=True)
    summary = subprocess.check_output(["jfr", "summary", folder / "out.jfr"], text=True)
    assert int(re.search(r"Chunks: (\d+)", summary)[1]) > 1
    return folder / "out.jfr"


@pytest.fixture(scope="module")
def printed(recording):
    command = ["jfr", "print", "--json", "--stack-depth", "100", recording]
    return json.loads(subprocess.check_output(command))["recording"]["events"]


def name_of(frame):
    owner = re.sub(r"(\$\$Lambda|(?=\+0x)).*", r"\1", frame["method"]["type"]["name"])
    return f"{owner.replace('/', '.')}.{frame['method']['name']}"


def test_stacks_agree_with_the_jdk(opened, recording, printed):
    wanted = Counter()
    for sample in (e["values"] for e in printed if e["type"] == "jdk.ExecutionSample"):
        trace = sample["stackTrace"]
        names = [*map(name_of, trace["frames"]), *["(truncated)"] * trace["truncated"]]
        # The JDK's own reader garbles what lies above U+FFFF.
        thread = sample["sampledThread"]["javaName"].replace("\ufffd\ufffd", "😀")
        wanted[";".join([thread, *reversed(names)])] += 1
    assert any(stack.startswith("Wörker 😀;(truncated)") for stack in wanted)
    found = opened.stacks(recording.read_bytes(), "--by=thread")
    assert Counter({re.sub(r" \(\d+\);", ";", stack): n for stack, n in found.items()}) == wanted


def test_markers_agree_with_the_jdk(opened, recording, printed):
    found = opened.markers(recording.read_bytes())
    for kind in ["jdk.GarbageCollection", "jdk.ThreadSleep", "jdk.JavaMonitorWait", "example.Step"]:
        seconds = [float(e["values"]["duration"][2:-1]) for e in printed if e["type"] == kind]
        ours = [(end or start) - start for name, start, end, _ in found if kind.endswith(name)]
        assert seconds
        assert sorted(ours) == pytest.approx(sorted(1000 * s for s in seconds), abs=0.002)
    assert {text for name, *_, text in found if name == "example.Step"} == {"step 0", "step 1"}
