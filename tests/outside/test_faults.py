"""The faults that tests/record tries on the agent, tried on the samplers that have none."""

import os
import sys

import pytest

from record import test_confined as confined
from record import test_harm as harm
from record import test_lifecycle as lifecycle
from record import test_stacks as stacks
from recording import held_up, wait_until


def cases(*rows):
    """A row is a test, and what it takes after the recorder and the programs."""
    params = []
    for test, *arguments in rows:
        words = [test.__name__[5:], *(word for word in arguments[:1] if isinstance(word, str))]
        params.append(pytest.param(test, arguments, id="-".join(words)))
    return pytest.mark.parametrize(("test", "arguments"), params)


@cases(
    (harm.test_h5_a_child_with_an_empty_environment,),
    (harm.test_h8_its_signals_stay_its_own, "own"),
    (harm.test_h8_its_signals_stay_its_own, "breakpoint"),
    (harm.test_h9_threads_that_block_and_wait_for_every_signal,),
    (confined.test_h16_no_extra_thread_or_child_shows,),
    (lifecycle.test_h19_a_killed_recorder_leaves_the_program_and_the_file,),
    (lifecycle.test_h19_ctrl_c_ends_the_program_and_completes_the_file,),
    (lifecycle.test_h19_ctrl_z_stops_both_and_fg_continues_both,),
    (stacks.test_s1_past_the_limit_a_stack_says_that_it_is_cut,),
    (stacks.test_the_callers_are_exactly_these, "tail", ()),
    (stacks.test_the_callers_are_exactly_these, "noreturn", ("ends_in_a_call", "never_returns")),
    (stacks.test_the_callers_are_exactly_these, "realigned", ("realigned",)),
    (
        stacks.test_s2_through_libc_and_nested_signal_handlers,
        "handlers",
        ["outer_handler", "inner_handler"],
    ),
    (stacks.test_s5_without_true_tables_the_leaf_is_kept, "wrong_table"),
)
def test_on_both(outside, program, test, arguments):
    test(outside, program, *arguments)


@cases(
    (harm.test_h1_no_wait_or_transfer_is_cut_short,),
    (harm.test_h2_no_deadlock_on_the_locks_of_libc,),
    (confined.test_h7_a_process_that_cannot_be_dumped,),
    (lifecycle.test_s6_a_full_ring_is_counted_and_no_stack_is_spliced,),
    (stacks.test_s2_the_vdso_and_lazy_binding, "vdso", "[vdso]"),
    (stacks.test_n1_a_library_in_the_place_of_another,),
    (stacks.test_n5_each_thread_has_its_last_name,),
)
def test_on_perf_events(by_perf, program, test, arguments):
    test(by_perf, program, *arguments)


@cases(
    (harm.test_a_walk_that_outlasts_the_interval_lets_the_program_get_on,),
    (stacks.test_s1_recursion_10000_deep_is_whole,),
    (stacks.test_the_callers_are_exactly_these, "huge", ("huge_frame",)),
)
def test_on_ptrace(by_ptrace, program, test, arguments):
    test(by_ptrace, program, *arguments)


def test_h1_no_wait_fails_that_would_not_have(outside, program):
    run = outside(program("outside/brief_waits"), options=["--rate", 20000])
    assert run.info["sampler"] == outside.sampler
    assert run.sampled_ms("main") > 0


def test_h6_a_daemon(outside, program, folder):
    harm.test_h6_a_daemon_that_closes_every_descriptor(outside, program, folder)


def test_h10_small_stacks(outside, program):
    run = outside.unharmed(program("record/h10_small_stacks"), options=["--rate", 10000])
    assert run.sampled_ms("nearly_full") > 30
    assert run.sampled_ms("slow_handler") > 30


def test_h13_a_filter_that_kills(outside, program):
    program("record/libfirst.so")
    path = program("record/h13_seccomp")
    run = outside.unharmed(path, "seccomp", path, options=["--rate", 10000])
    assert run.sampled_ms("main") > 0


def test_s1_a_copy_holds_as_much_as_was_asked_for(by_perf, program):
    def roots(*options):
        run = by_perf(program("record/shapes"), "deep", 200, options=options)
        return {stack[0] for stack in stacks.stacks_through(run, "leaf")}

    assert roots() == {"_start"}
    assert roots("--stack-bytes", 1024) == {"(truncated)"}


NAPS = """
import os, time
os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
input(f"{os.getpid()}\\n")
for _ in range(10000):
    time.sleep(1e-5)
"""


def test_s6_a_loss_is_counted_when_no_record_follows_it(by_perf):
    tokay = by_perf.launch(sys.executable, "-c", NAPS, options=["--rate", 1])
    pid = int(tokay.stdout.readline())
    with held_up(tokay):
        print(file=tokay.stdin, flush=True)
        wait_until(lambda: lifecycle.state_of(pid) == "Z", "the program to end")
    run = by_perf.finish(tokay)
    # A nap makes two records, and the ring holds 8,192.
    assert run.info["quality"]["lost"] > 10000
    assert "includes context switches" in run.warnings


def test_h2_no_deadlock_under_ptrace(by_ptrace, program):
    program("record/libfirst.so")
    run = by_ptrace(program("record/h2_locks"), options=["--rate", 10000])
    assert run.info["sampler"] == "ptrace"
    assert any(stack[-1] != "(unsampled)" for stack in run.stacks())


@pytest.fixture(params=["outside", "ptrace", ""], ids=["outside", "ptrace", "denied"])
def any_way(request):
    name = {"outside": "by_perf", "ptrace": "by_ptrace", "": "denied"}[request.param]
    return request.getfixturevalue(name)


def test_t2_the_time_of_short_threads_is_never_lost(any_way, program):
    run = any_way(program("record/short_threads"), 500)
    true_ms = run.said["brief"] + run.said["outlive_main"]
    others_ms = sum(thread["running_ms"] for thread in run.threads[1:])
    run.assert_cpu_time(others_ms, true_ms, 0.1)
    if any_way.sampler == "outside":
        assert sum(1 for thread in run.threads if thread["tid"]) == 502
        assert run.info["quality"]["lost"] == 0


def test_t3_samples_add_up_to_each_clock(any_way, program):
    run = any_way(program("outside/relay"), "work")
    assert len(run.info["processes"]) == 1
    total_ms = sum(thread["running_ms"] for thread in run.threads)
    run.assert_cpu_time(total_ms, run.said["work"], 0.05)


def test_t4_a_thread_that_is_kept_from_the_cpu_is_ready(by_perf, program):
    spin = program("record/spin")
    run = by_perf(
        "taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c", f"{spin} 60 & {spin} 60; wait"
    )
    for thread in run.threads[1:]:
        assert thread["ready_ms"] > 30
        assert thread["blocked_ms"] < thread["ready_ms"] / 2


def test_the_profile_can_be_renewed_meanwhile(outside, program):
    run = outside(program("outside/relay"), "work", options=["--part-time", "50ms"])
    assert run.sampled_ms("relay_work") > 0.5 * run.said["work"]
    assert {stack[0] for stack in run.stacks() if "relay_work" in stack} == {"_start", "clone3"}
