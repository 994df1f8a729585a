"""A seccomp filter punishes no call of tokay's, whether the program sets it or inherits it."""

import pytest

from recording import long

# What systemd's `SystemCallFilter=@system-service ~@resources ~@memlock`, or firejail, kills.
DEBUGGING = ["perf_event_open", "ptrace", "process_vm_readv", "get_robust_list", "membarrier"]
RESOURCES = ["sched_setattr", "sched_setaffinity", "sched_setscheduler", "mlock2", "munlock"]
NEW = ["pidfd_open", "close_range"]
NETWORK = ["socket", "socketpair", "connect", "accept4", "sendto", "sendmsg", "shutdown"]
PYTHON = """
import time
def spin():
    while time.process_time() < 0.3: sum(range(1000))
spin()
time.sleep(0.05)
print("done")
"""


@pytest.mark.parametrize("how", ["prctl", "seccomp", "no_signals", "no_getpid", "strict"])
def test_h13_a_filter_that_kills_on_every_other_call(record, program, how):
    if how == "strict" and record.sampler == "tick":
        pytest.skip("strict mode cannot follow the filter that denies perf events")
    program("record/libfirst.so")
    confined = program("record/h13_seccomp")
    run = record.unharmed(confined, how, confined, options=["--rate", 10000])
    assert "seccomp filter" in run.warnings
    assert "no timer or memory" not in run.warnings
    # No timer may outlast such a filter. Without perf events, only its time is counted.
    assert (run.sampled_ms("confined_work") > 0) == (record.sampler != "tick")
    assert sum(thread["running_ms"] for thread in run.threads) > 20


def test_h13_a_filter_that_only_refuses_costs_nothing(record, program, prefix):
    run = record(prefix / "bin" / "without_perf", program("record/spin"), 200)
    assert run.sampled_ms("work") > 100
    assert "seccomp filter forbids" not in run.warnings
    assert "set a seccomp filter" not in run.warnings


@pytest.mark.parametrize("rounds", [40, long(1000)])
def test_a_filter_for_all_threads_finds_none_halfway_through_a_call(record, program, rounds):
    run = record(program("record/late_filter"), rounds, program("record/libfirst.so"))
    assert run.stdout == ""


@pytest.mark.parametrize("calls", [DEBUGGING, long(["process_vm_readv"]), long(RESOURCES)])
def test_a_program_inherits_a_filter_from_a_recorded_one(record, under_filter, calls):
    run = record.unharmed(*under_filter(*calls), "/usr/bin/python3", "-c", PYTHON)
    assert run.sampled_ms("spin") > 150


@pytest.mark.parametrize("calls", [DEBUGGING + RESOURCES + NEW, DEBUGGING[1:] + RESOURCES + NEW])
def test_tokay_itself_inherits_a_filter(record_once, under_filter, calls):
    record = record_once
    record.wrapper += under_filter(*calls)
    run = record.unharmed("/usr/bin/python3", "-c", PYTHON)
    assert run.sampled_ms("spin") > 150
    assert ("denies perf events" in run.warnings) == ("perf_event_open" in calls) or (
        record.sampler == "tick"
    )
    assert "Running threads" in record.bare(record.tokay, "doctor", status=None).stdout


@pytest.mark.parametrize(
    ("verdict", "calls"),
    [
        ("kill", NETWORK),
        ("refuse", ["timer_delete"]),
        long("refuse", NETWORK),
        long("kill", ["memfd_create"]),
    ],
)
def test_an_inherited_filter_keeps_the_agent_out(record, program, under_filter, verdict, calls):
    record.wrapper += under_filter(*calls, verdict=verdict)
    run = record(program("record/spin"), 200)
    assert "its seccomp filter forbids" in run.info["processes"][0]["no_agent_reason"]
    assert sum(thread["running_ms"] for thread in run.threads) > 190
    assert record.sampler == "tick" or run.sampled_ms("work") > 100
