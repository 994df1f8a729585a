"""Perfetto's traces, read and written, with Perfetto's own engine as the judge."""

import gzip
import subprocess
import zlib
from collections import Counter

import pytest

import examples_art
import examples_perfetto as pf
from cuts import assert_cuts_are_told
from examples_perfetto import BEGIN, END, MAIN, MS, TRACKS, WORKER, event, trace
from perfetto_engine import query
from protobuf import Fixed64, encode

LOOP = "android.os.Looper.loop"
ERRORS = "select name from stats where value > 0 and severity != 'info'"
SLICES = "select ts, dur, slice.name from slice order by 1, 2, 3"
COUNTERS = """select name, unit, ts, value from counter join counter_track t on t.id = track_id
    where name != 'cpu-clock' order by 1, 3"""
STATES = """select tid, s.name, sum(dur) from slice s join thread_track t on t.id = track_id
    join thread using (utid) where category = 'state' group by 1, 2"""
STACKS = """with recursive path(id, names) as (
        select c.id, name from stack_profile_callsite c
        join stack_profile_frame f on f.id = frame_id where parent_id is null
        union all select c.id, names || ';' || ifnull(name, '?')
        from stack_profile_callsite c
        join stack_profile_frame f on f.id = frame_id join path on path.id = parent_id)
    select names, count(*) from perf_sample join path on path.id = callsite_id group by 1"""


def spans(opened, content, *flags):
    return [marker[:3] for marker in opened.markers(content, *flags)]


def exported(opened, content, *flags):
    out = opened.path.with_name("out.pftrace")
    opened.tokay.run("export", opened.write(content), "-o", out, *flags)
    return out


def test_slices_land_on_their_threads(opened):
    content = trace(pf.TRACK_EVENTS)
    assert spans(opened, content, "--threads=main") == [("load", 0, 5), ("post", 1, 2)]
    assert spans(opened, content, "--threads=worker") == [("take", 3, None)]
    assert spans(opened, content, "--threads=Requests") == [("fetch", 2, 9)]
    load = opened.report("markers", content, "--threads=main")["markers"][0]
    assert load["category"] == "io"
    assert {f["key"]: f["value"] for f in load["fields"]} == {"size": -3, "page.url": "a.html"}


def test_slices_counters_and_samples_are_those_that_perfetto_finds(opened):
    """The counters are seen through an export, which keeps their times."""
    content = trace(pf.INCREMENTAL_CLOCK[:1] + pf.TRACK_EVENTS + pf.INCREMENTAL_CLOCK[1:])
    content += pf.compressed(pf.FTRACE) + trace(pf.PERF_SAMPLES)
    theirs = query(opened.write(content), slices=SLICES, counters=COUNTERS, stacks=STACKS)
    assert len(theirs["slices"]) == 7
    assert sorted(
        (name, start, end or start) for name, start, end in spans(opened, content)
    ) == sorted(
        (name, (ts - pf.START) / MS, (ts + dur - pf.START) / MS)
        for ts, dur, name in theirs["slices"]
    )
    assert opened.stacks(content, "--no-demangle") == {
        names.replace("?", "libc.so+0x30"): count for names, count in theirs["stacks"]
    }
    ours = query(exported(opened, content), counters=COUNTERS)["counters"]
    assert len(ours) == 6
    assert [(name, ts + pf.START, value) for name, _, ts, value in ours] == [
        (name, ts, value) for name, _, ts, value in theirs["counters"]
    ]


def test_atrace_finds_its_thread_in_the_process_tree(opened):
    assert spans(opened, trace(pf.FTRACE), "--threads=RenderThread") == [("draw|frame", 0, 3)]
    assert len(spans(opened, trace(pf.FTRACE), "--threads=pid:20")) == 2


def test_thread_states_are_those_that_perfetto_finds(opened):
    content = trace(pf.SCHEDULER)
    # The engine gives a state that has not ended the duration -1.
    states = """select thread.name, state, sum(iif(dur < 0, trace_end() - ts, dur)) / 1e6 as ms
        from thread_state join thread using (utid) where tid > 0 and state != 'X'
        group by 1, 2 having ms > 0"""
    theirs = query(opened.write(content), states=states)["states"]
    assert len(theirs) == 8
    letters = {"(running)": "Running", "(sleeping)": "S", "(uninterruptible sleep)": "D"}
    ours = Counter()
    for path, ns in opened.stacks(content, "--state=all", "--by=thread").items():
        thread, activity = path.split(";")
        ours[thread, letters.get(activity, "R")] += ns / MS
    assert ours == {(thread, state): ms for thread, state, ms in theirs}
    assert opened.stacks(content, "--state=ready") == {"(preempted)": 5 * MS, "(woken)": 3 * MS}


def test_thread_states_stay_apart_from_sampled_stacks(opened):
    content = trace(pf.SCHEDULER + pf.PERF_SAMPLES)
    assert opened.stacks(content, "--state=all") == opened.stacks(trace(pf.PERF_SAMPLES))
    assert opened.stacks(content, "--value=sched") == {"(running)": 25 * MS}


def test_a_gap_in_the_switches_is_not_taken_for_running(opened):
    before = {1: {1: 0, 2: [pf.switch(0, 0, 0, 20), pf.switch(1, 20, 1, 21)]}}
    after = {1: {1: 0, 3: 1, 2: [pf.switch(50, 20, 1, 22), pf.switch(52, 22, 1, 0)]}}
    assert opened.stacks(trace([before, after]), "--state=all") == {
        "(running)": 3 * MS,
        "(sleeping)": 2 * MS,
    }


def test_events_of_old_chromes(opened):
    assert spans(opened, trace(pf.LEGACY), "--threads=old") == [("async", 1, 5), ("whole", 0, 3)]


def test_perf_samples_have_times_symbols_and_losses(opened):
    faults = [pf.perf_sample(30, 1, {16: 3}), {10: 3, 66: {17: 4}}, {10: 3, 66: {18: 1}}]
    content = trace([*pf.PERF_SAMPLES, *faults, pf.SYMBOLS])
    assert opened.stacks(content) == {
        f"{LOOP};parse()": 2,
        f"{LOOP};parse();outer;inner": 1,
        f"(truncated);{LOOP};parse()": 1,
    }
    report = opened.report("top", content, "--implementation=managed", "--range=5:25")
    assert [(row["category"], row["self"]) for row in report["functions"]] == [("Android", 2)]
    assert (report["interval_ms"], report["quality"]["lost"]) == (10, 5)


def test_the_other_kinds_of_sample(opened):
    assert opened.stacks(trace(pf.STREAMING_PROFILE), "--range=1:") == {
        f"{LOOP};parse();libc.so+0x30": 1,
        f"{LOOP};parse()": 1,
    }
    assert opened.stacks(trace([pf.STACK_SAMPLE])) == {"main;work": 1}
    tables = {48: {1: 1, 2: 10, 3: 12}, 50: {1: 1, 2: "instructions"}, **pf.STACKS}
    interned = trace([{12: tables, 8: pf.START, 135: {2: 1, 6: 1, 10: 1, 11: 500}}])
    assert opened.stacks(interned, "--value=period", "--threads=tid:12") == {f"{LOOP};parse()": 500}
    assert sorted(opened.stacks(trace(pf.HEAP_PROFILE), "--value=live").values()) == [100, 4096]
    assert opened.report("top", trace(pf.HEAP_PROFILE), "--value=allocated")["total"] == 8292


def test_android_10_defines_a_heaps_stacks_after_its_dump(opened):
    dump = {5: {1: 10, 2: {1: 1, 8: 640}}, 6: 1}
    tables = {1: pf.texts("libz.so", "inflate"), 2: {1: 1, 2: 2, 3: 1}, 4: {1: 1, 7: 1}}
    content = trace([{37: dump}, {37: {**tables, 3: {1: 1, 2: 1}}}])
    assert opened.stacks(content, "--value=peak") == {"inflate": 640}


def test_what_a_ring_buffer_overwrote_is_counted(opened):
    orphans = [{13: pf.NEEDS_STATE, **event(1, MAIN, BEGIN, more={10: 1})}, event(2, MAIN, END)]
    content = trace([*TRACKS, *orphans, event(3, MAIN, BEGIN, "kept"), event(4, MAIN, END)])
    assert spans(opened, content) == [("kept", 0, 1)]
    assert opened.report("top", content)["quality"]["lost_markers"] == 2


def test_zstd_packets(opened):
    packed = subprocess.check_output(["zstd"], input=trace(pf.FTRACE))
    assert spans(opened, encode({1: {133: packed}})) == spans(opened, trace(pf.FTRACE))


def test_what_is_not_read_is_named(opened):
    done = opened.tokay.run("info", opened.write(trace([*pf.FTRACE, {39: {}}, {56: {}}])))
    assert "not read: Android's log; Java heap graphs" in done.stdout


def test_a_trace_that_is_cut_short(opened):
    ends = [len(trace(pf.PERF_SAMPLES[:count])) for count in (2, 3, 4)]
    sizes = [end - back for end in ends for back in (1, 9, 17)]
    assert assert_cuts_are_told(opened, trace(pf.PERF_SAMPLES), sizes) == 6


def test_refusals(opened):
    start = trace(TRACKS)
    assert f"byte {len(start)}: a packet should start" in opened.refusal(start + b"\x12\0")
    assert "a protobuf message is malformed" in opened.refusal(start + trace([{11: b"\x0f"}]))
    assert "compressed packet is damaged" in opened.refusal(
        start + encode({1: {50: b"\x78\x9c\7"}})
    )
    twice = encode({1: {50: zlib.compress(pf.compressed(TRACKS))}})
    assert "in the compressed packet at byte 3" in opened.refusal(twice)
    bomb = subprocess.check_output("head -c 64M /dev/zero | zstd", shell=True)
    assert "more than the limit" in opened.refusal(encode({1: {133: bomb}}))
    # The limit follows the size on disk, which padding that compresses well does not raise.
    padded = gzip.compress(trace([*TRACKS, {900: bytes(1 << 20)}]) + encode({1: {133: bomb}}))
    assert "more than the limit" in opened.refusal(padded)


def test_export_has_threads_markers_flows_and_counters(opened):
    # These two overlap in part, which the slices of one track cannot.
    child = {60: {1: 9, 5: MAIN}}
    overlap = [child, event(4, 9, BEGIN, "overlap", {47: Fixed64(8)}), event(8, 9, END)]
    back_to_back = [event(5, MAIN, BEGIN, "next"), event(6, MAIN, END)]
    answer = event(9, WORKER, pf.INSTANT, "answer", {48: Fixed64(8)})
    found = query(
        exported(opened, trace([*pf.TRACK_EVENTS, *overlap, *back_to_back, answer])),
        errors=ERRORS,
        threads="""select pid, p.name, tid, t.name from thread t join process p using (upid)
            where pid > 0 and tid < 100 order by tid""",
        slices="""select s.name, ts / 1000000, dur / 1000000, depth, tid from slice s
            join thread_track t on t.id = track_id join thread using (utid) where tid < 100
            order by ts""",
        flows="""select a.name, b.name from flow join slice a on a.id = slice_out
            join slice b on b.id = slice_in order by 1""",
        arguments="""select key, display_value from slice join args using (arg_set_id)
            where name = 'load' and key glob 'debug.*' order by 1""",
        counters=COUNTERS,
    )
    assert found == {
        "errors": [],
        "threads": [(10, "app", 10, "main"), (10, "app", 11, "worker")],
        "slices": [
            ("load", 0, 5, 0, 10),
            ("post", 1, 1, 1, 10),
            ("take", 3, 0, 0, 11),
            ("overlap", 4, 4, 0, 10),
            ("next", 5, 1, 0, 10),
            ("answer", 9, 0, 0, 11),
        ],
        "flows": [("overlap", "answer"), ("post", "take")],
        "arguments": [("debug.page_url", "a.html"), ("debug.size", "-3")],
        "counters": [
            ("frames", "count", MS, 2),
            ("frames", "count", 2 * MS, 5),
            ("heap", "bytes", MS, 4096),
            ("heap", "bytes", 2 * MS, 1536),
        ],
    }


def test_export_keeps_each_states_total_and_samples_by_time(opened):
    found = query(
        exported(opened, examples_art.regular()),
        errors=ERRORS,
        states=STATES,
        stacks=STACKS,
        wait="select extract_arg(arg_set_id, 'debug.stack') from slice where name = 'Blocked'",
    )
    assert found["errors"] == []
    assert [(tid, name, ns / 1000) for tid, name, ns in found["states"]] == [
        (5, "Idle", 4980),
        (5, "Running", 4020),
        (7, "Blocked", 5990),
        (7, "Running", 510),
        (8, "Running", 250),
    ]
    run, parse, wait = examples_art.RUN, examples_art.PARSE, examples_art.WAIT
    assert dict(found["stacks"]) == {run: 1, f"{run};{parse}": 3, parse: 1}
    assert found["wait"] == [(f"{wait}\n{parse}",)]


def test_export_of_a_recording(tokay, tmp_path):
    path, out = tmp_path / "run.tokay", tmp_path / "run.pftrace"
    script = "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; sleep 0.05"
    tokay.run("record", "-q", "-o", path, "--", "sh", "-c", script)
    tokay.run("export", path, "--to=perfetto", "-o", out)
    found = query(out, errors=ERRORS, states=STATES, samples="select count(*) from perf_sample")
    assert found["errors"] == []
    threads = tokay.json("threads", path)["threads"]
    theirs, ours = Counter(), Counter()
    for _, name, ns in found["states"]:
        theirs[name] += ns / MS
    for thread in threads:
        for name in ["Running", "Ready", "Blocked", "Idle"]:
            ours[name] += thread[f"{name.lower()}_ms"]
    assert ours["Blocked"] + ours["Idle"] > 40
    assert dict(+theirs) == pytest.approx(dict(+ours), abs=0.01)
    assert found["samples"][0][0] == pytest.approx(
        tokay.json("top", path)["total"], abs=len(threads)
    )


def test_export_without_times_or_ids_opens_again(opened):
    folded = "main;parse 3\nmain;draw\xff 2\n".encode("latin-1")
    again = exported(opened, folded).read_bytes()
    assert opened.stacks(again) == {"main;parse": 3, "main;draw\ufffd": 2}
    done = opened.tokay.run("export", opened.write("a -1\nb 2\n"), "--to=perfetto", "-o-", status=1)
    assert "negative weights" in done.stderr
