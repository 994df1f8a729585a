"""The slower faults of tests/record, tests/api and tests/jvm, on the samplers without an agent."""

import os
import re

import pytest

from jvm.java import Programs, check_stress, system_jdk, time_in
from outside.samplers import needs_root
from record import test_confined as confined
from record import test_harm as harm
from record import test_real_programs as real_programs
from record import test_time as times

FAST = ["--rate", 10000]


@pytest.fixture
def java(folder):
    return Programs(system_jdk(), folder)


def test_h3_every_way_of_making_a_child(by_perf, program):
    harm.test_h3_every_way_of_making_a_child(by_perf, program)


def test_h3_under_ptrace_every_child_returns(by_ptrace, program):
    """Brief children may be missed, as docs/limits.md says."""
    run = by_ptrace(program("record/h3_children"), 256, options=FAST)
    assert run.sampled_ms("main") > 0
    assert run.total_ms("in_forked_child", "--threads", f"pid:{run.threads[0]['pid']}") == 0


@needs_root("set this up")
@pytest.mark.parametrize("what", ["user", "root"])
def test_h7_root_gives_something_up(outside, program, build_program, what):
    confined.test_h7_root_gives_something_up(outside, program, build_program, what)


@needs_root("set this up")
def test_h7_a_setuid_child_gains_its_privilege(by_perf, program):
    who = program("record/h7_privilege")
    os.chown(who, 1, 1)
    who.chmod(0o4755)
    assert "effective 1\n" in by_perf.unharmed("sh", "-c", f"{who}; true").stdout


def test_h7_under_ptrace_a_process_that_cannot_be_dumped_has_its_time(by_ptrace, program):
    run = by_ptrace.unharmed(program("record/h7_privilege"), "dumping", "/bin/true")
    assert run.threads[0]["running_ms"] > 60
    assert "trace" in run.warnings


def test_h14_started_under_a_debugger(by_perf, program):
    confined.test_h14_started_under_a_debugger(by_perf, program)


def test_h14_under_ptrace_the_debugger_keeps_its_program(by_ptrace, program):
    steps = ["-ex", "break work", "-ex", "run", "-ex", "continue"]
    run = by_ptrace(*confined.GDB, *steps, "--args", program("record/spin"), 200)
    assert "Breakpoint 1, work" in run.stdout
    assert "exited normally" in run.stdout
    assert run.thread("spin")["running_ms"] > 150


def test_h17_5000_threads_under_low_limits(by_perf, program):
    confined.test_h17_5000_threads_under_low_limits(by_perf, program)


def test_h17_under_ptrace_the_threads_that_are_missed_are_summed(by_ptrace, program):
    run = confined.record_under_low_limits(by_ptrace, program)
    names = [thread["name"] for thread in run.threads]
    assert len(names) == 5001 or "(short-lived threads)" in names

    script = f"{program('record/h17_limits')} 5000 >/dev/null; times"
    run = by_ptrace("bash", "-c", script)
    true_ms = 1000 * sum(map(float, re.findall(r"0m([\d.]+)s", run.stdout)))
    assert sum(row["running_ms"] for row in run.threads) == pytest.approx(true_ms, rel=0.05)


def test_h20_unloading_deoptimising_overflowing_and_exiting_under_load(outside, java):
    tiny = ["-XX:ReservedCodeCacheSize=4m", "-Xlog:disable", "-XX:-PrintWarnings", "-Xmx100m"]
    run = outside(*java(*tiny, "Stress", 5), options=FAST)
    if outside.sampler == "ptrace":
        check_stress(run)
    else:
        assert time_in(run.stacks(), "Stress.unload", r"Stress\$Plugin.\.run") > 0
        assert "may have another's name" in run.warnings


def test_h21_from_a_script_beside_jfr(outside, java):
    jfr = ["-XX:StartFlightRecording=filename=own.jfr", "-Xlog:jfr+startup=off"]
    run = outside.unharmed("sh", "-c", '"$@"; echo done', "sh", *java("-Xcheck:jni", *jfr, "Names"))
    assert time_in(run.stacks(), "Names.main", "Work.spin") > 60
    assert len({thread["tid"] for thread in run.threads}) == len(run.threads)


def test_s4_a_coroutine_is_walked_to_its_entry(outside, linked):
    stacks = outside.unharmed(*linked("coroutines")).stacks()
    for name in ("red", "green", "plain"):
        (root,) = {stack[:2] for stack in stacks if f"{name}_work" in stack}
        assert root == ("__start_context", name)


def test_s7_stubs_and_jni_both_ways(outside, java, build_program):
    library = build_program("jvm/programs/libplaces.c", "-shared", "-fPIC", *java.jdk.include)
    run = outside(*java("Places", library), options=["--rate", 2000])
    stacks = run.stacks()
    assert time_in(stacks, "Places.copy") > 0.8 * run.said["Places.copy"]
    assert time_in(stacks, "Places.dispatch") > 0.8 * run.said["Places.dispatch"]
    down = ("Places.main", "Places.down", "Java_Places_down")
    assert time_in(stacks, *down, "native_spin.*") > 0
    assert time_in(stacks, *down, "call_back.*", "Places.calledBack", "Work.spin") > 0


def test_s8_a_virtual_thread_that_has_parked_is_marked(outside, jdk_of, folder):
    stacks = outside(*Programs(jdk_of(21), folder)("Virtual"), options=["--rate", 4000]).stacks()
    assert time_in(stacks, "Virtual.plainWork") > 0
    for stack in stacks:
        if "Virtual.plainWork" in stack and "jdk.internal.vm.Continuation.enter" not in stack:
            assert stack[0] == "(truncated)"


@pytest.mark.parametrize("period_ms", [1, 4, 10])
def test_t1_a_loop_locked_to_the_clock(outside, program, period_ms):
    times.test_t1_a_loop_locked_to_the_clock(outside, program, period_ms)


def test_t2_50000_short_threads(by_perf, program):
    run = by_perf(program("record/short_threads"), 50000)
    # The kernel's work in ending them is on a row of its own.
    assert sum(1 for thread in run.threads if thread["tid"]) == 50002
    assert run.info["quality"]["lost"] == 0


def test_5000_processes(by_perf):
    run = by_perf("sh", "-c", "i=0; while [ $i -lt 5000 ]; do /bin/true; i=$((i + 1)); done")
    assert sum(1 for process in run.info["processes"] if process["pid"]) == 5001
    assert run.info["quality"]["lost"] == 0


def test_real_programs_are_whole(by_perf):
    real_programs.test_sqlite3(by_perf)
    real_programs.test_python3(by_perf)
