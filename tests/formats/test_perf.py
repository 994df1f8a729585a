"""The text of `perf script`."""

import random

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
def test_headers(opened, name, header, pid):
    content = header.format(name) + "\n" + FRAMES
    assert opened.stacks(content) == {"main;leaf": 1}
    assert threads_of(opened, content) == [(name, pid, 42)]


@pytest.mark.parametrize(
    "header", ["worker 1 42 ", "worker 1 42     250000 cpu-clock: ", "worker 1 42 cpu-clock: "]
)
def test_headers_without_a_time(opened, header):
    content = (header + "\n" + FRAMES) * 2
    assert opened.stacks(content) == {"main;leaf": 2}
    assert threads_of(opened, content) == [("worker 1", 0, 42)]


def test_no_headers(opened):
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
def test_names(opened, text, name, library):
    [node] = opened.report("tree", f"a 1 1.000000: cycles:\n\t  40a1 {text}\n")["nodes"]
    assert (node["name"], node["library"]) == (name, library)


def test_no_call_graph(opened):
    content = (
        "              dd    42  1.000000:     250000 cpu-clock:  ffffffff816d92ca zap+0x7 "
        "([kernel.kallsyms])\n"
        "              dd    42  1.001000:     250000 cpu-clock:            401000 add (/bin/dd)\n"
        "              dd    42  1.002000:            401000 add (/bin/dd)\n"
    )
    assert opened.stacks(content) == {"zap": 1, "add": 1}
    nodes = opened.report("tree", content)["nodes"]
    assert [node["name"] for node in nodes if node["category"] == "Kernel"] == ["zap"]


def test_tracepoints_without_frames_count_as_their_event(opened):
    line = "            bash    42 [000]  1.000000: sched:sched_wakeup: comm=a pid=12 prio=120\n"
    assert opened.stacks(line * 3) == {"sched:sched_wakeup": 3}


def sample(event, period, leaf, tid=1):
    return f"app {tid} 1.000000: {period:10} {event}:\n\t  4010 {leaf} (/bin/app)\n\n"


def test_events_are_never_summed(opened):
    content = sample("page-faults", 7, "touch") + sample("cycles", 100, "spin") * 2
    assert opened.stacks(content) == {"spin": 2}
    assert opened.stacks(content, "--value=period") == {"spin": 200}
    assert opened.stacks(content, "--value=page-faults") == {"touch": 1}
    assert opened.stacks(content, "--value=page-faults:period") == {"touch": 7}
    assert "page-faults" in opened.report("info", content)["warnings"][0]


def test_modifiers_make_another_event_only_within_a_thread(opened):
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


# The fields of -F, each as perf prints it, in perf's order.
BEFORE_FRAMES = {
    "comm": None,
    "tid": "  507/512   ",
    "cpu": "[003] ",
    "misc": "U     ",
    "tod": "2026-01-05 10:00:00.000001 ",
    "time": "   12.000001: ",
    "period": "    250000 ",
    "event": "cpu-clock:u: ",
    "addr": "    7f0000abc000",
    "weight": "               3",
}
AFTER_FRAMES = {
    "iregs": " ABI:2    AX:0x1    SP:0x7ffc0000 ",
    "brstack": " 0x4010/0x4020/P/-/-/0  0x4030/0x4040/M/-/-/7 ",
    "insn": " ilen: 3 insn: 48 01 c2",
    "phys_addr": "        1a2b3000",
    "page_size": " N/A 4K",
    "ipc": " \t IPC: 0.50 (10/20) ",
}


def printed(fields, stack, chains):
    """One sample, as perf prints it with those fields."""

    def frame(name):
        text = f"{0x401000 + len(name):16x} {name}" + "+0x1f" * ("symoff" in fields)
        return text + " (/opt/my app (2)/x)" * ("dso" in fields) + "\n  x.c:7" * ("line" in fields)

    parts = {**BEFORE_FRAMES, "comm": "cc1 " if chains else f"{'cc1':>16} "}
    text = "".join(part for name, part in parts.items() if name in fields)
    text += "\n" + "".join(f"\t{frame(f)}\n" for f in stack) if chains else " " + frame(stack[0])
    text += "".join(part for name, part in AFTER_FRAMES.items() if name in fields)
    return text + "\n" + "|7        n += i;\n" * ("srccode" in fields)


@pytest.mark.parametrize("chains", [False, True])
def test_any_choice_of_fields(opened, chains):
    names = [*BEFORE_FRAMES, *AFTER_FRAMES, "symoff", "dso", "line", "srccode"]
    choices = [[], *([name] for name in names), names]
    chooser = random.Random(1)
    choices += [chooser.sample(names, chooser.randrange(2, 9)) for _ in range(20)]
    stacks = [["add", "main"], ["f(int, char)", "main"], ["add", "main"]]
    wanted = {"main;" * chains + "add": 2, "main;" * chains + "f(int, char)": 1}
    for fields in choices:
        content = "".join(printed(fields, stack, chains) for stack in stacks)
        assert opened.stacks(content) == wanted, fields
        assert opened.report("info", content)["warnings"] == [], fields
        thread = ("cc1" if "comm" in fields else "Program", *[(0, 0), (507, 512)]["tid" in fields])
        assert threads_of(opened, content) == [thread], fields


def test_frames_that_have_lost_their_indentation(opened):
    content = "app 31337 cycles:\n401136 leaf (/bin/app)\n401200 main (/bin/app)\n\n"
    assert opened.stacks(content * 2) == {"main;leaf": 2}


def test_deferred_user_frames_join_their_samples(opened):
    def in_kernel(name, cookie):
        return (
            f"app 7 1.000001: cycles:\n\tffffffff81000010 {name} ([kernel.kallsyms])\n"
            f"\t{cookie:16x} (cookie) ([unknown])\n\n"
        )

    content = in_kernel("copy", 0xB01) + in_kernel("other", 0xB02) + in_kernel("lock", 0xB01)
    content += f"app 7 1.000002: DEFERRED CALLCHAIN [cookie: b01]\n{FRAMES}"
    wanted = {"main;leaf;copy": 1, "main;leaf;lock": 1, "(truncated);other": 1}
    assert opened.stacks(content) == wanted


@pytest.mark.many_runs
def test_text_that_ends_in_mid_sample_is_incomplete(opened):
    whole = f"app 1 1.000000: cycles:\n{FRAMES}"
    for size in range(1, len(whole) - 2):
        tree = opened.report("tree", whole + whole[:size])
        assert not tree["complete"], size
        names = {node["name"] for node in tree["nodes"]}
        assert names <= {"main", "leaf", "(truncated)"}, size
        assert {n["name"] for n in tree["nodes"] if not n["depth"]} <= {"main", "(truncated)"}, size
    assert opened.report("info", whole + whole.rstrip())["complete"]


def test_a_cut_line_without_a_call_chain_is_left_out(opened):
    line = printed(["comm", "time", "dso"], ["compute"], chains=False)
    cut = line + line[: line.index("pute")]
    assert opened.stacks(cut) == {"compute": 1}
    assert "line 2: the text ends in the middle" in opened.report("info", cut)["warnings"][0]


def test_the_last_sample_may_be_of_an_event_without_call_chains(opened):
    fields = ["comm", "time", "dso"]
    content = printed(fields, ["f", "main"], chains=True) + printed(fields, ["g"], chains=False)
    assert opened.stacks(content) == {"main;f": 1, "g": 1}
    assert opened.report("info", content)["complete"]
