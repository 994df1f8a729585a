"""The text of `perf script`."""

import pytest

FRAMES = "\t          401136 leaf+0x16 (/bin/app)\n\t          401200 main+0x8 (/bin/app)\n\n"


def threads_of(opened, content):
    return [(t["name"], t["pid"], t["tid"]) for t in opened.report("threads", content)["threads"]]


@pytest.mark.parametrize("name", ["app", "sort worker 1", "[a] 2/3", "dd", "x 1.5: y", "a:b:"])
@pytest.mark.parametrize(
    ("header", "pid"),
    [
        ("{} 42  10.000001:     250000 cpu-clock: ", 0),
        ("{} 41/42  10.000001: cpu-clock: ", 41),
        ("{} 41/42 [003]  10.000000001:          1 cycles:u: ", 41),
        ("{}\t42 [007] 10.000001:\t\t1000000 task-clock:u:", 0),
        ("{} 42 K      10.000001:     250000 cpu-clock: ", 0),
        ("{} 42 [001] 10.000001: sched:sched_switch: prev_comm=a 1.500000: ==> next_pid=0", 0),
        ("{} 42  10.000001: ", 0),
    ],
)
def test_F2_headers(opened, name, header, pid):
    content = header.format(name) + "\n" + FRAMES
    assert opened.stacks(content) == {"main;leaf": 1}
    assert threads_of(opened, content) == [(name, pid, 42)]


@pytest.mark.parametrize(
    "header", ["worker 1 42 ", "worker 1 42     250000 cpu-clock: ", "worker 1 42 cpu-clock: "]
)
def test_F2_headers_without_a_time(opened, header):
    content = (header + "\n" + FRAMES) * 2
    assert opened.stacks(content) == {"main;leaf": 2}
    assert threads_of(opened, content) == [("worker 1", 0, 42)]


def test_F2_no_headers(opened):
    assert opened.stacks("\n" + FRAMES * 2) == {"main;leaf": 2}


@pytest.mark.parametrize(
    ("text", "name", "library"),
    [
        ("f(int, char (*) [3]) const+0x1f (/a b/x.so)", "f(int, char (*) [3]) const", "/a b/x.so"),
        ("(anonymous namespace)::f (/x.so)", "(anonymous namespace)::f", "/x.so"),
        ("operator+ (/x.so (deleted))", "operator+", "/x.so (deleted)"),
        ("f (/opt/a (x86)/x.so)", "f", "/opt/a (x86)/x.so"),
        ("JS:*f a.js:1:2 (/tmp/perf-1.map)", "JS:*f a.js:1:2", "/tmp/perf-1.map"),
        ("a;b 12 ([vdso])", "a;b 12", "[vdso]"),
        ("[unknown] ([unknown])", "[unknown]", "[unknown]"),
    ],
)
def test_F2_names(opened, text, name, library):
    [node] = opened.report("tree", f"a 1 1.000000: cycles:\n\t  40a1 {text}\n")["nodes"]
    assert (node["name"], node["library"]) == (name, library)


def test_F2_no_call_graph(opened):
    content = (
        "              dd    42  1.000000:     250000 cpu-clock:  ffffffff816d92ca zap+0x7 "
        "([kernel.kallsyms])\n"
        "              dd    42  1.001000:     250000 cpu-clock:            401000 add (/bin/dd)\n"
        "              dd    42  1.002000:            401000 add (/bin/dd)\n"
    )
    assert opened.stacks(content) == {"zap": 1, "add": 1}
    nodes = opened.report("tree", content)["nodes"]
    assert [node["name"] for node in nodes if node["category"] == "Kernel"] == ["zap"]


def test_F2_tracepoints_without_frames_count_as_their_event(opened):
    line = "            bash    42 [000]  1.000000: sched:sched_wakeup: comm=a pid=12 prio=120\n"
    assert opened.stacks(line * 3) == {"sched:sched_wakeup": 3}


def sample(event, period, leaf, tid=1):
    return f"app {tid} 1.000000: {period:10} {event}:\n\t  4010 {leaf} (/bin/app)\n\n"


def test_F2_events_are_never_summed(opened):
    content = sample("page-faults", 7, "touch") + sample("cycles", 100, "spin") * 2
    assert opened.stacks(content) == {"spin": 2}
    assert opened.stacks(content, "--value=period") == {"spin": 200}
    assert opened.stacks(content, "--value=page-faults") == {"touch": 1}
    assert opened.stacks(content, "--value=page-faults:period") == {"touch": 7}
    assert "page-faults" in opened.report("info", content)["warnings"][0]


def test_F2_modifiers_make_another_event_only_within_a_thread(opened):
    first = sample("cycles:u", 1, "f")
    assert opened.stacks(first + sample("cycles", 1, "g")) == {"f": 1}
    assert opened.stacks(first + sample("cycles", 1, "g", tid=2)) == {"f": 1, "g": 1}


def test_samples_are_sorted_and_a_thread_has_its_last_name(opened):
    content = (
        f"sh 7 5.003000: 1000000 cpu-clock:\n{FRAMES}ls 7 5.001000: 1000000 cpu-clock:\n{FRAMES}"
    )
    assert threads_of(opened, content) == [("ls", 0, 7)]
    assert opened.report("info", content)["interval_ms"] == 1
    assert opened.stacks(content, "--range=1:3") == {"main;leaf": 1}


def test_source_lines_comments_and_lost_samples(opened):
    content = (
        "# ========\n# hostname : box\n#\n"
        "app 1 1.000000: PERF_RECORD_COMM exec: app:1/1\n"
        "app 1 1.000000: PERF_RECORD_LOST lost 12\n"
        "app 1 1.000001: cycles:\n\t  4010 leaf (/bin/app)\n  app.c:12\n"
        "\t  4020 main (/bin/app)\n  app[4020]\n"
    )
    assert opened.stacks(content) == {"main;leaf": 1}
    info = opened.report("info", content)
    assert (info["quality"]["lost"], info["warnings"]) == (12, [])


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("\t", "    "),
        lambda text: text.replace("\n", "  \n").rstrip(),
        lambda text: text.encode("utf-16"),
    ],
)
def test_files_as_people_save_them(opened, change):
    assert opened.stacks(change(f"app 1 1.000000: cycles:\n{FRAMES}" * 2)) == {"main;leaf": 2}


def test_frames_under_an_unreadable_header_join_no_other_sample(opened):
    good = f"app 1 1.000000: cycles:\n{FRAMES}"
    content = f"{good}garbled header\n{FRAMES}{good}"
    assert opened.stacks(content) == {"main;leaf": 2}
    [warning] = opened.report("info", content)["warnings"]
    assert warning.startswith("3 lines are left out; the first is line 5")
