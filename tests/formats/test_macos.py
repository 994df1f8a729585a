"""The reports of macOS's sample and spindump."""

import pytest

from cuts import assert_cuts_are_told
from examples_sample import REPORT
from examples_spindump import HEADER, HEAVY, MICROSTACKSHOTS, TIMELINE

LOOP = "main;__CFRunLoopRun"
DRAW = f"{LOOP};-[View draw:]"
PLUS = "operator+(A const&, A const&)"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_sample_gives_each_line_the_samples_that_its_callees_lack(opened, newline):
    assert opened.stacks(REPORT.replace("\n", newline)) == {
        DRAW: 20,
        f"{DRAW};My App Helper (GPU)+0x3f2": 3,
        f"{DRAW};My App Helper (GPU)+0x3f2;0x344e2239cf47": 2,
        PLUS: 30,
    }


def test_a_run_loops_wait_is_idle_and_a_handlers_is_blocked(opened):
    assert opened.stacks(REPORT, "--state=idle") == {
        f"{LOOP};__CFRunLoopServiceMachPort;mach_msg;mach_msg2_trap": 60,
        "start_wqthread;__workq_kernreturn": 100,
    }
    assert opened.stacks(REPORT, "--state=blocked") == {
        f"{DRAW};mach_msg2_trap": 15,
        f"{PLUS};__psynch_cvwait": 70,
    }


def test_samples_threads_interval_and_categories(opened):
    threads = opened.report("threads", REPORT)["threads"]
    assert sorted((thread["tid"], thread["name"], thread["running_ms"]) for thread in threads) == [
        (71, "com.apple.main-thread", 50),
        (72, "worker 1", 60),
        (73, "(unnamed)", 0),
    ]
    rows = opened.report("top", REPORT, "--state=all")["functions"]
    categories = {row["name"]: row["category"] for row in rows}
    assert [categories[name] for name in ["main", "mach_msg", "__CFRunLoopRun"]] == [
        "Program",
        "libc",
        "Apple",
    ]


def test_a_cut_does_not_give_a_callees_samples_to_its_caller(opened):
    cut = REPORT[: REPORT.index("    +       15 mach") + 7]
    report = opened.report("top", cut, "--state=all")
    assert (report["total"], report["quality"]["lost"], report["complete"]) == (60, 40, False)
    sizes = range(REPORT.index("Path"), REPORT.index("\n\nTotal"), 47)
    assert assert_cuts_are_told(opened, REPORT, sizes) > 5


def test_sample_refusals(opened):
    assert "line 14: a function has more" in opened.refusal(REPORT.replace("40 -[", "41 -["))
    assert "line 14: a line of the call" in opened.refusal(REPORT.replace("40 -[", "x -["))
    assert "inverted" in opened.refusal(REPORT.replace("Thread_71", "read"))


def test_the_public_sample(opened, shared):
    content = (shared / "cases" / "public" / "sample.txt").read_text()
    report = opened.report("top", content, "--state=all", "--limit=0")
    assert report["total"] == 3 * 825
    for name in ["__open", "read", "__ulock_wait"]:
        lines = [line.strip(" +!:|").split() for line in content.splitlines()]
        expected = sum(int(words[0]) for words in lines if words[1:2] == [name])
        assert [row["self"] for row in report["functions"] if row["name"] == name] == [expected]


PARSE = "main;static App.parse(_:)"


@pytest.mark.parametrize("report", [TIMELINE, HEAVY], ids=["timeline", "heavy"])
def test_spindump_has_the_states_that_it_recorded(opened, report):
    assert opened.stacks(report) == {PARSE: 2, "0xffffff8000001234": 10}
    assert opened.stacks(report, "--state=ready") == {f"{PARSE};App Helper (GPU)+0x1000": 1}
    assert opened.stacks(report, "--state=idle") == {
        "main;__CFRunLoopServiceMachPort;mach_msg2_trap;ipc_mqueue_receive_continue": 4
    }
    assert opened.stacks(report, "--state=blocked") == {
        "main": 1,
        "main;__psynch_mutexwait;psynch_mtxcontinue": 2,
        "(truncated);read": 10,
    }
    assert opened.stacks(report, "--state=all", "--threads=pid:43") == {"(truncated);read": 10}
    (kernel,) = opened.report("top", report, "--threads=worker")["functions"]
    assert kernel["category"] == "Kernel"


def test_the_kernels_idle_threads_are_idle(opened):
    report = TIMELINE.replace("??? [0xffffff8000001234]", "machine_idle + 9 (kernel + 1) [0x1]")
    assert opened.stacks(report, "--threads=worker", "--state=idle") == {"machine_idle": 10}


def test_spindumps_steps_are_times(opened):
    flags = ["--state=all", "--threads=main-thread"]
    assert opened.stacks(TIMELINE, *flags, "--range=400:600") == {"main": 1, PARSE: 1}
    assert opened.stacks(TIMELINE, *flags, "--range=700:800") == {PARSE: 1}


@pytest.mark.parametrize("first_line", ["", '{"bug_type":"202"}\n'], ids=["macOS", "iOS"])
def test_microstackshots_all_ran(opened, first_line):
    assert opened.stacks(first_line + MICROSTACKSHOTS) == {"main": 3, "main;hash": 7}


def test_a_spindump_that_is_cut_short_or_has_no_stacks(opened):
    sizes = range(len(HEADER), TIMELINE.index("  Binary Images"), 61)
    assert assert_cuts_are_told(opened, TIMELINE, sizes) > 5
    assert "without stacks" in opened.refusal(HEADER + "Spindump binary format\n")
    old = TIMELINE.replace("<process frontmost,", "User stack:")
    assert "separate user and kernel" in opened.refusal(old)
