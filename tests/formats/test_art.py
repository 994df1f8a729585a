"""ART's method traces."""

import gzip
import random
import re
import shutil
import subprocess
from collections import Counter

import pytest

from cuts import assert_cuts_are_told
from examples_art import ENTER, EVENTS, EXIT, PARSE, POLL, RUN, WAIT, regular, streaming


def microseconds(opened, content, *flags):
    return {stack: ns / 1000 for stack, ns in opened.stacks(content, *flags).items()}


CPU = {RUN: 1000, f"{RUN};{PARSE}": 3000, f"{RUN};{POLL}": 20, PARSE: 750, f"{PARSE};{WAIT}": 10}
WALL = {**CPU, f"{RUN};{POLL}": 5000, f"{PARSE};{WAIT}": 6000}
forms = pytest.mark.parametrize("write", [regular, streaming])


@forms
def test_the_cpu_clock_is_running_time_and_the_wall_clock_all_time(opened, write):
    assert microseconds(opened, write()) == CPU
    assert microseconds(opened, write(), "--state=all") == WALL
    assert microseconds(opened, write(), "--state=idle") == {f"{RUN};{POLL}": 4980}
    assert microseconds(opened, write(), "--state=blocked") == {f"{PARSE};{WAIT}": 5990}


@forms
def test_one_clock(opened, write):
    assert microseconds(opened, write(clock="thread-cpu"), "--state=all") == CPU
    assert microseconds(opened, write(clock="wall"), "--state=all") == WALL
    assert microseconds(opened, write(clock="wall"), "--state=idle") == {f"{RUN};{POLL}": 5000}


@forms
def test_every_thread_has_a_track_and_obeys_the_filter(opened, write):
    names = [thread["name"] for thread in opened.report("threads", write())["threads"]]
    assert sorted(names) == ["Signal Catcher", "main", "worker-1", "worker-2"]
    workers = {PARSE: 750, f"{PARSE};{WAIT}": 10}
    assert microseconds(opened, write(), "--threads=worker") == workers
    assert microseconds(opened, write(), "--threads=tid:8") == {PARSE: 250}


def test_a_pools_wait_for_a_job_is_idle_and_a_jobs_own_wait_is_blocked(opened):
    def state_of(*stack):
        events = [(5, ENTER, name, 0, 0) for name in stack] + [(5, EXIT, stack[-1], 0, 9)]
        (stack,) = opened.stacks(regular(events), "--state=all", "--by=state")
        return stack.partition(";")[0]

    park, worker = (
        "sun.misc.Unsafe.park",
        "kotlinx.coroutines.scheduling.CoroutineScheduler$Worker.run",
    )
    assert (
        state_of("java.util.concurrent.ThreadPoolExecutor.getTask", "a.Queue.take", park) == "idle"
    )
    assert state_of(worker, park) == "idle"
    assert state_of(worker, PARSE, park) == "blocked"
    assert state_of(POLL, PARSE) == "blocked"


def test_a_range_is_on_the_wall_clock(opened):
    flags = ["--threads=main", "--range=1.1:2.1"]
    assert microseconds(opened, regular(), *flags) == pytest.approx({f"{RUN};{PARSE}": 1000})


def test_a_marker_shows_where_a_thread_was_left(opened):
    assert opened.markers(regular(), "--threads=main") == [("Last stack", 9.1, 10, RUN)]


def test_categories(opened):
    names = {
        "android.view.View.draw": "Android",
        "androidx.compose.runtime.Composer.compose": "AndroidX",
        "kotlinx.coroutines.Job.start": "Kotlin",
        "java.util.HashMap.get": "JDK",
        "com.example.App.run": "Program",
    }
    events = [(5, ENTER, name, i, i) for i, name in enumerate([*names, "last.event"])]
    nodes = opened.report("tree", regular(events))["nodes"]
    assert {node["name"]: node["category"] for node in nodes} == names


def test_calls_that_began_before_the_trace_are_callers(opened):
    events = [(5, ENTER, WAIT, 0, 0), (5, EXIT, WAIT, 10, 10), (5, EXIT, PARSE, 30, 30)]
    assert microseconds(opened, regular([*events, (5, EXIT, RUN, 70, 70)])) == {
        f"{RUN};{PARSE};{WAIT}": 10,
        f"{RUN};{PARSE}": 20,
        RUN: 40,
    }


def test_clocks_that_wrap_or_disagree_keep_both_totals(opened):
    late = 2**32 - 5
    events = [(5, ENTER, RUN, late, late), (5, ENTER, PARSE, 7, 5), (5, EXIT, PARSE, 8, 25)]
    assert sum(microseconds(opened, regular(events)).values()) == 13
    assert sum(microseconds(opened, regular(events), "--state=all").values()) == 30


def test_two_traces_are_compared_by_method(opened, tokay, tmp_path):
    slower = [(t, a, m, 2 * cpu, 2 * wall) for t, a, m, cpu, wall in EVENTS if t == 8]
    (tmp_path / "before").write_bytes(regular([event for event in EVENTS if event[0] == 8]))
    report = tokay.run(
        "diff", "--absolute", tmp_path / "before", opened.write(streaming(slower))
    ).stdout
    assert re.search(rf"250 us .* 500 us .*{PARSE}", report)


@forms
def test_a_trace_that_is_cut_short(opened, write):
    content = write()
    sizes = [*range(20, len(content), 29), len(content) - 14, len(content) - 1]
    assert assert_cuts_are_told(opened, content, sizes) > 4


def test_a_full_buffer_is_told(opened):
    assert not opened.report("top", regular(settings={"data-file-overflow": "true"}))["complete"]


def test_refusals(opened):
    content = regular()
    assert "version 5" in opened.refusal(b"SLOW\xf5\0" + bytes(40))
    assert f"byte {len(content)}: a record is neither" in opened.refusal(content + b"\3" * 14)
    assert "clock that is not known" in opened.refusal(content.replace(b"=dual", b"=lunar"))
    assert "do not fit" in opened.refusal(content.replace(b"=dual", b"=wall"))


def assert_totals_are_dmtracedumps(opened, content):
    if not shutil.which("dmtracedump"):
        pytest.skip("dmtracedump is absent")
    text = subprocess.check_output(["dmtracedump", opened.write(content)], text=True)
    table = text.partition("Inclusive elapsed")[0]
    own, total = Counter(), {}
    for us, name in re.findall(r"(?m)^ *(\d+) +[\d.]+ +[\d.]+ +\[\d+\] (\S+)", table):
        own[name] += int(us)
    # Overloads are one function here, and may call each other.
    inclusive = re.findall(r"(?m)^\[\d+\] +[\d.]+% +\d+\+\d+ +(\d+) (\S+)", text)
    overloads = Counter(name for _, name in inclusive)
    total = {name: int(us) for us, name in inclusive if overloads[name] == 1}

    report = opened.report("top", content, "--limit=0")
    assert report["total"] == 1000 * int(re.search(r"Total cycles: (\d+)", text)[1])
    rows = {row["name"]: row for row in report["functions"]}
    assert {name: row["self"] / 1000 for name, row in rows.items() if row["self"]} == +own
    compared = total.keys() & rows.keys() - {"(toplevel)"}
    assert len(compared) > 5
    assert {name: rows[name]["total"] / 1000 for name in compared} == {
        n: total[n] for n in compared
    }


def test_random_calls_against_dmtracedump(opened):
    rng = random.Random(1)
    events, stacks, cpu, wall = [], {5: [], 7: []}, {5: 0, 7: 0}, 0
    for _ in range(2000):
        tid, ran = rng.choice([5, 7]), rng.randrange(1, 50)
        cpu[tid] += ran
        wall += ran + rng.randrange(20)
        if stacks[tid] and rng.random() < 0.5:
            events.append((tid, EXIT, stacks[tid].pop(), cpu[tid], wall))
        else:
            stacks[tid].append(f"app.Class.m{rng.randrange(12)}")
            events.append((tid, ENTER, stacks[tid][-1], cpu[tid], wall))
    assert_totals_are_dmtracedumps(opened, regular(events))
    assert opened.stacks(streaming(events)) == opened.stacks(regular(events))


def test_the_public_traces(opened, shared):
    public = shared / "cases" / "public"
    content = gzip.decompress((public / "art-trace-regular.trace.gz").read_bytes())
    assert_totals_are_dmtracedumps(opened, content)
    assert opened.report("top", (public / "art-trace-streaming.trace.gz").read_bytes())["complete"]
