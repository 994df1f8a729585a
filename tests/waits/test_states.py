"""Every moment of every thread has a state, and what could not be seen is told."""

import json
import os
import subprocess
from collections import Counter

import pytest

from checks import assert_states_add_up, mainly_one_sampler, time_ms
from recording import held_up, wait_until

OWN_FRAMES = ("first_outer", "first_inner", "second_outer", "second_inner")


def test_T4_sleeper_spinners_and_more_threads_than_cores(record, program):
    one_cpu = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    run = record(*one_cpu, program("waits/states"), 3)
    assert_states_add_up(run)
    assert all(thread["idle_ms"] == 0 for thread in run.threads)
    for name in ("sleeper", "both", "spinner-1", "spinner-2", "spinner-3"):
        thread = run.thread(name)
        assert thread["running_ms"] == pytest.approx(run.said[f"{name} running"], rel=0.05, abs=5)
        blocked_ms = time_ms(run, "--state", "blocked", "--threads", name, "--drop", "say")
        assert blocked_ms == pytest.approx(run.said[f"{name} asleep"], rel=0.1, abs=20)
        assert thread["ready_ms"] >= 0.9 * run.said[f"{name} ready"] - 5
    ready = run.stacks("--state", "ready", "--threads", "spinner")
    assert sum(ready.values()) > 300
    assert sum(ms for stack, ms in ready.items() if "spinner" in stack) > 0.9 * sum(ready.values())


@mainly_one_sampler
def test_short_waits_share_their_time_truly(record, program):
    """The shares are estimates. On a busy machine, where looks are rare, one recording's have a
    standard error of over 4%, so more are added to it."""
    alternate, shown_ms, true_ms = program("waits/alternate"), Counter(), Counter()
    for _ in range(12):
        run = record(alternate, 300, 6000, 3000)
        assert_states_add_up(run)
        true_ms.update(run.said)
        shown_ms.update({name: run.total_ms(name, "--state", "blocked") for name in run.said})
        if shown_ms == pytest.approx(true_ms, rel=0.1):
            break
    assert set(true_ms) == {"first_inner", "second_inner"}
    assert shown_ms == pytest.approx(true_ms, rel=0.1)


def test_S6_no_stack_is_spliced_from_two_waits(record_once, program):
    alternate, whole = program("waits/alternate"), {OWN_FRAMES[:2], OWN_FRAMES[2:]}

    # On a crowded machine, a recording may catch no wait as short as these.
    def catches_both():
        stacks = record_once(alternate, 6000, 10, 10).stacks("--state", "blocked")
        own = {tuple(name for name in stack if name in OWN_FRAMES) for stack in stacks} - {()}
        assert own <= whole
        assert not [stack for stack in stacks if stack[0] == "(truncated)"]
        return own == whole

    wait_until(catches_both, "a recording with both waits")


@mainly_one_sampler
def test_S6_waits_that_a_stopped_recorder_missed_are_told(record, program):
    recorder = record.launch(program("waits/alternate"), 15, 40000, 40000, "show")
    assert recorder.stderr.readline() == "begun\n"
    children = f"/proc/{recorder.pid}/task/{recorder.pid}/children"

    def has_exited():
        with open(children) as pids:
            states = ["ps", "-o", "state=", "-p", ",".join(pids.read().split())]
        return "Z" in subprocess.run(states, capture_output=True, text=True, check=False).stdout

    with held_up(recorder):
        wait_until(has_exited, "the program's end")
    run = record.finish(recorder)
    assert_states_add_up(run)
    assert "held up" in run.warnings
    slept_ms = run.said["first_inner"] + run.said["second_inner"]
    assert time_ms(run, "--state", "blocked") > 0.9 * slept_ms
    for name in ("first_inner", "second_inner"):
        assert run.total_ms(name, "--state", "blocked") < 1.1 * run.said[name]


def test_H7_hidden_waits_keep_their_time_and_are_told(record, program):
    run = record(program("waits/alternate"), 4, 50000, 50000, "hide")
    assert_states_add_up(run)
    slept_ms = run.said["first_inner"] + run.said["second_inner"]
    assert run.total_ms("(hidden wait)", "--state", "blocked") == pytest.approx(slept_ms, rel=0.1)
    assert "alternate's waits are hidden" in run.warnings


def test_the_recorder_is_named_to_yama_once(record_once):
    trace = ["strace", "-f", "-qq", "-e", "trace=prctl", "-e", "signal=none", "-o", "trace"]
    command = ["record", "-q", "sh", "-c", "echo recorder $PPID; (true); exec true"]
    # LeakSanitizer cannot work under strace.
    run = record_once.bare(
        *trace, record_once.tokay, *command, env={"ASAN_OPTIONS": "detect_leaks=0"}
    )
    lines = (record_once.folder / "trace").read_text().splitlines()
    calls = [line.split(maxsplit=1) for line in lines if "PR_SET_PTRACER" in line]
    # The agent withdraws from a traced process, so the child that this forks has none.
    assert len(calls) == 1
    assert all(f"PR_SET_PTRACER, {run.said['recorder']:.0f}" in call for _, call in calls)


def test_doctor_says_whether_waits_have_stacks(record_once):
    found = json.loads(record_once.bare(record_once.tokay, "doctor", "--json").stdout)
    assert "stacks are read from outside" in json.dumps(found)


@mainly_one_sampler
def test_waits_in_odd_places(record, program):
    run = record.unharmed(program("waits/odd_places"), env={"LD_BIND_NOW": "1"})
    assert_states_add_up(run)
    blocked = ("--state", "blocked")
    expected = {"in_constructor": 200, "descend": 300, "on_full_stack": 200, "after_jump": 300}
    for name, ms in expected.items():
        assert run.total_ms(name, *blocked) == pytest.approx(ms, rel=0.15), name
    assert run.total_ms("until_cancelled", *blocked) > 150
    top = {row["name"] for row in run.json("top", *blocked)["functions"]}
    assert "(truncated)" not in top


def test_a_long_wait_costs_the_file_nothing_to_speak_of(record_once):
    short = record_once("sleep", "0.1").path.stat().st_size
    run = record_once("sleep", "2.1")
    assert time_ms(run, "--state", "blocked") == pytest.approx(2100, rel=0.05)
    assert run.path.stat().st_size - short < 1000
