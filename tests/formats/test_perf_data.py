"""perf.data files written byte by byte. test_perf_record.py has those that perf writes."""

import gzip
import os
import random
import re
import struct
import subprocess

import pytest

import examples_perf_data as make
from cuts import assert_cuts_are_told
from examples_perf_data import MS, ROUND, Event, words

KERNEL_START = 0xFFFFFFFF81000000
A, B, C = "a.so+0x10", "b.so+0x10", "c.so+0x10"


def three_libraries(event):
    """They are on no machine. 0x1010 is in A, and 0x2011 is a return address in B."""
    return [event.mmap(f"/nowhere/{n}.so", 0x1000 * i, 0x1000) for i, n in enumerate("abc", 1)]


def simple(event, *records, features=None):
    return make.file([event], [event.comm("app"), *three_libraries(event), *records], features)


def warnings(opened, content):
    return "\n".join(opened.report("info", content)["warnings"])


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PERF_BUILDID_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("DEBUGINFOD_URLS", "")
    return tmp_path / "cache"


def test_any_choice_of_sample_fields_gives_the_same_stacks(opened):
    optional = sorted(set(make.FIELDS) - {"ip", "tid", "chain"})
    chooser = random.Random(1)
    for _ in range(25):
        fields = ["ip", "tid", "chain", *chooser.sample(optional, chooser.randrange(len(optional)))]
        event = Event(fields=fields)
        content = simple(event, event.sample(MS, 0x1010, 0x2011), event.sample(2 * MS, 0x3010))
        assert opened.stacks(content) == {f"{B};{A}": 1, C: 1}, fields


def test_every_form_of_one_recording_is_the_same(opened, tokay):
    events, records, features = make.everything()
    whole = make.file(events, records, features)
    expected = opened.stacks(whole, "--state=all")
    assert sum(expected.values()) == 5  # Three samples, and a wait of two intervals.
    for form in [
        make.pipe(events, records, features),
        make.file(events, make.packed(records), features),
        make.pipe(events, make.packed(records, kind=83), features),
        gzip.compress(whole),
    ]:
        assert opened.stacks(form, "--state=all") == expected
    assert tokay.json("top", "-", input=whole, text=False)["total"] == 3


def test_a_large_file_from_a_pipe(tokay):
    event = Event(fields=(*make.USUAL, "raw"))
    sample = event.sample(MS, 0x1010, raw=make.sized(bytes(60004)))
    content = simple(event, *[sample] * 900, features=make.arch("aarch64"))
    assert len(content) > 50 << 20
    report = tokay.json("top", "-", input=content, text=False)
    assert (report["total"], report["complete"]) == (900, True)


def test_records_are_put_in_order_of_time(opened):
    event = Event()
    content = simple(
        event,
        event.sample(1 * MS, 0x1010),
        event.sample(5 * MS, 0x1010),
        ROUND,
        event.mmap("/nowhere/c.so", 0x1000, 0x800, time=3 * MS),  # From another CPU's ring.
        event.sample(6 * MS, 0x1810),
        ROUND,
    )
    assert opened.stacks(content) == {A: 1, C: 1, "a.so+0x810": 1}


def test_forks_execs_and_reused_ids(opened):
    event = Event()
    content = simple(
        event,
        event.fork(1 * MS, 10, 12),
        event.comm("worker", 2 * MS, tid=12),
        event.sample(3 * MS, 0x1010, tid=12),
        event.fork(4 * MS, 11, 11),
        event.sample(5 * MS, 0x2010, pid=11),
        event.comm("tool", 6 * MS, pid=11, is_exec=True),
        event.mmap("/nowhere/c.so", 0x2000, 0x1000, 6 * MS, pid=11),
        event.sample(7 * MS, 0x2010, pid=11),
        event.exit(8 * MS, 11),
        event.fork(9 * MS, 11, 11),
        event.sample(10 * MS, 0x2010, pid=11),
    )
    assert opened.stacks(content, "--threads=worker") == {A: 1}
    assert opened.stacks(content, "--threads=tool") == {B: 1, C: 1}
    assert opened.stacks(content, "--range=6.5:") == {B: 1}
    threads = opened.report("threads", content)["threads"]
    assert sorted((t["tid"], t["name"]) for t in threads) == [
        (11, "app"),
        (11, "tool"),
        (12, "worker"),
    ]


def test_events_are_values(opened):
    clock, faults = Event(), Event(make.PAGE_FAULTS, ("identifier", "ip", "tid", "time"), number=2)
    records = [
        *three_libraries(clock),
        clock.sample(MS, 0x1010, period=7),
        faults.sample(MS, 0x2010),
    ]
    content = make.file([clock, faults], records)
    assert opened.stacks(content, "--value=period") == {A: 7}
    assert opened.stacks(content, "--value=page-faults") == {B: 1}
    assert opened.stacks(content, "--value=page-faults:period") == {B: MS}  # The fixed period.


def test_a_group_that_its_leader_samples(opened):
    group = {"fields": (*make.USUAL, "read"), "read_format": 0b1101}
    cycles, faults = Event(make.CYCLES, **group), Event(make.PAGE_FAULTS, number=2, **group)
    records = [
        *three_libraries(cycles),
        cycles.sample(1 * MS, 0x1010, read=words(2, 0, 100, 1, 5, 2)),
        cycles.sample(2 * MS, 0x2010, read=words(2, 0, 300, 1, 5, 2)),
        cycles.sample(3 * MS, 0x3010, read=words(2, 0, 350, 1, 9, 2)),
    ]
    content = make.file([cycles, faults], records)
    assert opened.stacks(content, "--value=cycles:period") == {A: 100, B: 200, C: 50}
    assert opened.stacks(content, "--value=page-faults:period") == {A: 5, C: 4}


@pytest.mark.parametrize("with_index", [False, True])
def test_lbr_call_stacks(opened, with_index):
    event = Event(make.CYCLES, (*make.USUAL, "branches"), branch_type=1 << 11 | with_index << 17)

    def calls(*sites):
        entries = (words(site, 0x1000, 0) for site in sites)
        return words(len(sites), *[0] * with_index) + b"".join(entries)

    samples = [
        event.sample(1 * MS, 0x1010, branches=calls(0x2010, 0x3010)),
        event.sample(2 * MS, 0x1010, branches=calls(0x2010, 0x2010, 0x3010)),
    ]
    depth = {28: struct.pack("<I", 1) + make.sized(b"branches\0") + make.sized(b"3\0")}
    assert opened.stacks(simple(event, *samples, features=depth)) == {
        f"{C};{B};{A}": 1,
        f"(truncated);{C};{B};{B};{A}": 1,
    }


def test_a_chain_that_the_kernel_cut_or_deferred(opened):
    event = Event()
    deferred = words(4, make.IN_KERNEL, KERNEL_START, make.DEFERRED, 77)
    content = simple(
        event,
        event.sample(1 * MS, 0x1010, *[0x2011] * 126),
        event.sample(2 * MS, kernel=[KERNEL_START], chain=deferred),
        event.other(22, words(77, 3, make.IN_USER, 0x1010, 0x3011), 3 * MS),
    )
    assert opened.stacks(content) == {
        ";".join(["(truncated)", *[B] * 126, A]): 1,
        f"{C};{A};[kernel]": 1,
    }


def test_kernel_symbols_from_the_cache_of_another_boot(opened, own_cache):
    event, build = Event(), "12" * 20
    folder = own_cache / ".build-id" / build[:2] / build[2:]
    folder.mkdir(parents=True)
    symbols = {
        0: "T _text",
        0x100: "T do_syscall",
        0x200: "t copy.constprop.0",
        0x300: "t fw\t[mod]",
    }
    lines = (f"{KERNEL_START + at:x} {name}\n" for at, name in symbols.items())
    (folder / "kallsyms").write_text("".join(lines))
    start, program = KERNEL_START + 0x40_0000, 0xFFFFFFFFC0000000
    content = simple(
        event,
        event.mmap("[kernel.kallsyms]_text", start, 0x1000, offset=start, misc=make.KERNEL),
        event.other(17, struct.pack("<QIHH", program, 64, 1, 0) + make.padded("bpf_prog_x"), 0),
        event.sample(1 * MS, 0x1010, kernel=[start + 0x210, start + 0x200]),
        event.sample(2 * MS, kernel=[program + 8]),
        features=make.build_ids({"[kernel.kallsyms]": build}, make.KERNEL),
    )
    assert opened.stacks(content) == {f"{A};do_syscall;copy": 1, "bpf_prog_x": 1}
    (folder / "kallsyms").unlink()
    assert opened.stacks(content) == {f"{A};[kernel];[kernel]": 1, "bpf_prog_x": 1}
    assert "the kernel's functions have no names" in warnings(opened, content)


def test_switch_records_become_waits(opened):
    clock, switch = Event(), Event(make.TRACEPOINT, (*make.USUAL, "raw"), number=2)
    records = [
        *three_libraries(clock),
        clock.sample(1 * MS, 0x1010),
        switch.sample(2 * MS, 0x2010, raw=make.switch_fields(1, 0)),
        clock.switch(2 * MS, True),
        clock.switch(9 * MS, False),
        clock.switch(10 * MS, True, preempted=True),
        clock.switch(13 * MS, False),
        switch.sample(14 * MS, 0x3010, raw=make.switch_fields(1, 0)),
        clock.switch(14 * MS, True),
        clock.sample(19 * MS, 0x1010, tid=11),
    ]
    content = make.file([clock, switch], records, make.SCHED_SWITCH)
    assert opened.stacks(content) == {A: 2}
    assert opened.stacks(content, "--state=blocked") == {B: 7, C: 5}
    assert opened.stacks(content, "--state=ready", "--value=period") == {
        "(wait without a stack)": 3 * MS
    }


def test_sched_switch_alone_gives_waits_if_it_sees_threads_come_back(opened):
    switch = Event(make.TRACEPOINT, (*make.USUAL, "raw"))

    def switches(*rows):
        samples = (
            switch.sample(ms * MS, address, tid=tid, raw=make.switch_fields(state, next_tid))
            for ms, tid, address, state, next_tid in rows
        )
        return simple(switch, *samples, features=make.SCHED_SWITCH)

    content = switches((1, 10, 0x1010, 1, 11), (5, 11, 0x2010, 256, 10), (7, 10, 0x1010, 2, 11))
    assert opened.stacks(content, "--value=wait", "--state=blocked") == {A: 4 * MS}
    assert opened.stacks(content, "--value=wait", "--state=ready") == {B: 2 * MS}
    content = switches((1, 10, 0x1010, 1, 0), (5, 10, 0x1010, 1, 0))
    assert opened.stacks(content, "--state=blocked") == {}
    assert "--switch-events" in warnings(opened, content)


def test_a_thread_is_ready_from_its_wake_up(opened):
    clock, waking = Event(), Event(make.TRACEPOINT, (*make.USUAL, "raw"), number=2)
    records = [
        clock.sample(1 * MS, 0x1010),
        clock.switch(2 * MS, True),
        waking.sample(7 * MS, 0x1010, tid=11, raw=make.sized(struct.pack("<i", 10))),
        clock.switch(9 * MS, False),
    ]
    formats = make.tracing_data("sched", "sched_waking", ("pid_t pid", 0, 4, 1))
    content = make.file([clock, waking], records, formats)
    totals = [opened.report("top", content, f"--state={s}")["total"] for s in ("blocked", "ready")]
    assert totals == [5, 2]


def test_tracepoints_are_markers_with_their_fields(opened):
    switch = Event(make.TRACEPOINT, (*make.USUAL, "raw"))
    sample = switch.sample(MS, 0x1010, raw=make.switch_fields(1, -3))
    (marker,) = opened.report("markers", simple(switch, sample, features=make.SCHED_SWITCH))[
        "markers"
    ]
    assert marker["name"] == "sched:sched_switch"
    fields = {field["key"]: field["value"] for field in marker["fields"]}
    assert fields == {"prev_comm": "app", "prev_state": 1, "next_pid": -3, "note": "hello"}


def test_jitdump_names_code_by_the_time_of_the_sample(opened, tmp_path):
    def entry(kind, time, body):
        return struct.pack("<IIQ", kind, 16 + len(body), time) + body

    def load(time, address, number, name):
        body = words(0, address, address, 0x100, number) + name.encode() + bytes(0x101)
        return entry(0, time, body)

    dump = tmp_path / "jit-10.dump"
    header = struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 10, 0, 0)
    moved = entry(1, 5 * MS, words(0, 0x9800, 0x9000, 0x9800, 0x100, 2))
    dump.write_bytes(
        header + load(MS, 0x9000, 1, "first") + load(3 * MS, 0x9000, 2, "second") + moved
    )

    def stacks(monotonic):
        event = Event(monotonic=monotonic)
        mappings = event.mmap(dump, 0x5000, 0x1000), event.mmap("//anon", 0x9000, 0x1000)
        samples = (event.sample(ms * MS, at) for ms, at in [(2, 0x9010), (4, 0x9010), (6, 0x9810)])
        return opened.stacks(simple(event, *mappings, *samples))

    assert stacks(monotonic=True) == {"first": 1, "second": 2}
    assert stacks(monotonic=False) == {"0x9010": 2, "second": 1}


def test_a_perf_map_names_a_process_and_its_forks(opened):
    event, pid = Event(), os.getpid()
    path = f"/tmp/perf-{pid}.map"
    records = [
        event.mmap("//anon", 0x9000, 0x1000, pid=pid),
        event.sample(1 * MS, 0x9010, 0x9100, pid=pid),
        event.fork(2 * MS, 2**30, 2**30, parent=pid),
        event.sample(3 * MS, 0x9110, pid=2**30),
    ]
    try:
        with open(path, "w") as names:
            names.write("9000 100 py::parse:/src/a.py\r\n9100 100 JS:*draw /src/b.js:3:1\n")
        assert opened.stacks(make.file([event], records)) == {"parse;parse": 1, "draw": 1}
    finally:
        os.unlink(path)


def test_another_architecture_keeps_the_stacks_that_it_holds(opened):
    event = Event(fields=(*make.USUAL, "regs", "stack"), regs=0xFFFF)
    copied = {"regs": words(1, *[0] * 15, 0x3010), "stack": words(8, 0x2011, 8)}
    content = simple(
        event,
        event.sample(1 * MS, 0x1010, 0x2011),
        event.sample(2 * MS, kernel=[KERNEL_START], **copied),
        features=make.arch("armv7l"),
    )
    assert opened.stacks(content) == {f"{B};{A}": 1, f"(truncated);{C};[kernel]": 1}
    assert "copied stacks have no callers" in warnings(opened, content)


def test_simpleperf_with_off_cpu_time(opened):
    app, poll = (
        "main;com.example.App.run",
        "main;com.example.App.loop;android::Looper::pollInner(int)",
    )
    content = make.android()
    assert opened.stacks(content) == {f"{app};draw": 1, app: 1, "main;draw": 2}
    assert opened.stacks(content, "--implementation=managed") == {"com.example.App.run": 2}
    assert opened.stacks(content, "--state=blocked") == {f"{app};read": 7}
    assert opened.stacks(content, "--state=idle") == {poll: 20}
    as_simpleperf_reports = {
        f"{app};draw": MS,
        app: 1,
        f"{app};read": 8 * MS,
        "main;draw": 1,
        poll: 21 * MS,
    }
    assert opened.stacks(content, "--value=until-next-sample") == as_simpleperf_reports
    # Its first versions had no switch records, so a wait lasts until the next sample.
    content = make.android(switch_records=False)
    assert opened.stacks(content, "--state=blocked,idle") == {f"{app};read": 8, poll: 21}


def test_simpleperf_with_a_symbol_map(opened):
    event, saved = Event(), make.simpleperf({"perf-10.map": (4, 0, 0, {"script": 0x9000})})
    assert opened.stacks(simple(event, event.sample(MS, 0x9010), features=saved)) == {"script": 1}


def test_losses_are_counted_once(opened):
    for read_format, lost in [(0, 7), (16, 4)]:
        event = Event(read_format=read_format)
        losses = event.other(2, words(1, 3), MS), event.other(13, words(4), 0)
        content = simple(event, event.sample(MS, 0x1010), *losses)
        assert opened.report("top", content)["quality"]["lost"] == lost


def test_a_file_that_is_cut_short(opened):
    events, records, features = make.everything()
    content = make.file(events, records, features)
    assert assert_cuts_are_told(opened, content, [*range(9, len(content), 53), -1]) > 20
    stream = make.pipe(events, records, features)
    assert assert_cuts_are_told(opened, stream, [-1, -100, -300]) == 3
    unfinished = bytearray(make.file(events, records))
    unfinished[48:56] = words(0)
    report = opened.report("top", bytes(unfinished))
    assert (report["total"], report["complete"]) == (3, False)
    assert "was killed" in warnings(opened, bytes(unfinished))


def test_malformed_records_give_their_offset(opened):
    event, other = Event(), Event(number=2)
    good = event.sample(MS, 0x1010)
    for bad, complaint in [
        (struct.pack("<IHH", 9, 0, 0), "smaller than its own header"),
        (event.sample(MS, 0x1010, chain=words(2**61)), "a sample is too short"),
        (Event(number=9).sample(MS, 0x1010), "does not describe"),
        (event.other(10, words(1, 2, 3), MS), "a mapping is too short"),
        (make.record(81, b"not zstd"), "cannot unpack"),
        (good[:-8], "runs past the end"),
    ]:
        content = make.file([event, other], [good, bad])
        assert re.search(f"byte {content.rindex(bad)}: .*{complaint}", opened.refusal(content))
    content = simple(event, features={2: b"\x43\0\0\0\0\0\x09\0"})
    assert f"byte {len(content) - 8}: the section of build ids" in opened.refusal(content)


def test_variants_that_are_not_read_are_refused_by_name(opened):
    event = Event()
    trace = make.record(70, words(1)) + make.record(71, words(16, 0, 0, 0, 0)) + b"\xff" * 16
    for content, name in [
        (b"2ELIFREP" + bytes(96), "big-endian"),
        (b"PERFFILE" + bytes(96), "before Linux 3.4"),
        (simple(event, features={19: b""}), "perf stat record"),
        (simple(event, features={24: words(1)}), "perf record --threads"),
        (simple(event, trace), "hardware trace"),
    ]:
        assert name in opened.refusal(content)
    content = simple(event, trace, event.sample(MS, 0x1010))
    assert opened.stacks(content) == {A: 1}
    assert "hardware trace" in warnings(opened, content)


def test_limits(opened):
    event = Event()
    bomb = subprocess.check_output(["zstd", "-c"], input=ROUND * 2_000_000)
    assert "limit" in opened.refusal(make.file([event], [make.record(81, bomb)]))
    mappings = [event.mmap("//anon", 0x2000 * i, 0x1000) for i in range(3000)]
    forks = [event.fork(MS, pid, pid) for pid in range(100, 1000)]
    assert "more mappings at once than the limit" in opened.refusal(
        simple(event, *mappings, *forks)
    )
