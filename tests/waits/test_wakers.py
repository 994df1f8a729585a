"""Each kind of wait gets its object, its time, and the thread that ended it."""

import re
import signal
import subprocess

import pytest

from recording import long, wait_until

# The kind, a pattern for the object, and the function in which the wait is ended.
CASES = {
    "mutex": ("mutex", "ledger_lock", "wake_mutex"),
    "heap_mutex": ("mutex", r"0x\w+ .*wait_heap_mutex.*", "wake_heap_mutex"),
    "rwlock": ("rwlock", "table_lock", "wake_rwlock"),
    "condvar": ("condvar", "queue_filled", "wake_condvar"),
    "semaphore": ("semaphore", "free_slots", "wake_semaphore"),
    "futex": ("futex", "gate", "wake_futex"),
    "join": ("thread", "join .*", "run_waker"),
    "eventfd": ("other", "eventfd", "wake_eventfd"),
    "timer": ("timer", "timer.*", None),
    "file": ("file", "/.*/wakers.lock", None),
    "shared_semaphore": ("semaphore", r"0x\w+ .*", "wake_shared_semaphore"),
    "pipe": ("pipe", r".* pipe \(pid \d+\)", "wake_pipe"),
    "stdio": ("pipe", r".* stdio \(pid \d+\)", "wake_stdio"),
    "full_pipe": ("pipe", r".* full_pipe \(pid \d+\)", "wake_full_pipe"),
    "tcp": ("socket", r"127.0.0.1:\d+ -> 127.0.0.1:\d+ .* tcp .*", "wake_tcp"),
    "accept": ("socket", r"127.0.0.1:\d+ .*", "wake_accept"),
    "unix": ("socket", r".* unix \(pid \d+\)", "wake_unix"),
    "hang_up": ("socket", r".* hang_up \(pid \d+\)", "main"),
    "signal": ("other", "signal", "wake_signal"),
    "child": ("child", r".* child \(pid \d+\)", "main"),
}


def waits_of(run, *query):
    return run.json("waits", "--state", "blocked,idle", "--limit", 0, *query)["waits"]


def wait_in(waits, function):
    """The object on which a function waited longest."""
    rows = [
        (w["total_ms"], row) for row in waits for w in row["waiters"] if w["function"] == function
    ]
    assert rows, function
    return max(rows, key=lambda pair: pair[0])[1]


def enders(row):
    return [(ender["thread"], ender["function"]) for ender in row["ended_by"]]


def test_each_wait_has_its_object_its_time_and_its_waker(record, program):
    run = record(program("waits/wakers"))
    waits = waits_of(run)
    for name, (kind, pattern, waker) in CASES.items():
        row = wait_in(waits, f"wait_{name}")
        assert row["kind"] == kind and re.fullmatch(pattern, row["object"]), row
        assert row["total_ms"] == pytest.approx(run.said[name], rel=0.1), row
        assert row["count"] == 1, row
        assert enders(row) == ([(name[:15], waker)] if waker else []), row
    assert wait_in(waits, "wait_tcp")["object"].startswith(f"127.0.0.1:{run.said['port']:.0f} ")


def test_stacks_that_share_a_stack_pointer_are_told_apart(record, program):
    run = record(program("waits/same_place"))
    stacks = run.stacks("--state", "blocked,idle")
    for place, true_ms in run.said.items():
        found_ms = sum(ms for stack, ms in stacks.items() if f";{place};" in ";".join(stack))
        assert found_ms == pytest.approx(true_ms, rel=0.1), place
    for caller in ("first", "second", "third"):
        query = ["--state=blocked,idle", f"--search=await_{caller}", "--stacks"]
        text = subprocess.check_output([run.tokay, "waits", run.path, *query], text=True)
        assert re.findall(r"\b(first|second|third)\b", text) == [caller], text


def test_without_the_agent_objects_are_known_and_no_waker_is_guessed(record_once, program):
    if record_once.sampler != "inside":
        pytest.skip("this machine denies perf events")
    names = ["mutex", "condvar", "pipe", "tcp", "join"]
    run = record_once(program("waits/wakers"), *names, options=["--sampler", "outside"])
    waits = waits_of(run)
    for name in names:
        row = wait_in(waits, f"wait_{name}")
        assert row["kind"] == CASES[name][0], row
        assert row["total_ms"] == pytest.approx(run.said[name], rel=0.1), row
        # An exit can be seen from outside.
        assert [thread for thread, _ in enders(row)] == ([name] if name == "join" else []), row
    assert wait_in(waits, "wait_condvar")["object"] == "queue_filled"
    assert wait_in(waits, "wait_tcp")["object"].startswith(f"127.0.0.1:{run.said['port']:.0f} -> ")


def test_short_waits_are_sampled_in_proportion(record_once, program):
    run = record_once(program("waits/hand_overs"), "turns", 6000)
    waits = [row for row in waits_of(run, "--threads", "asker") if row["kind"] == "semaphore"]
    assert {row["object"] for row in waits} <= {"answered"}
    assert waits[0]["count"] == pytest.approx(run.said["sleeps"], rel=0.25)
    assert enders(waits[0])[0] == ("answerer", "answer")


def test_the_critical_path_follows_a_chain_and_passes_over_a_bystander(record, program):
    run = record(program("waits/chain"))
    path = run.stacks("--critical-path", "--threads", "index:0")
    fetch_ms = sum(ms for stack, ms in path.items() if "fetch" in stack)
    assert fetch_ms == pytest.approx(run.said["fetch"], rel=0.1)
    assert run.total_ms("bystander", "--state", "blocked") > 500
    assert not [stack for stack in path if "bystander" in stack]


def test_a_deadlock_names_each_holder(record_once, program):
    process = record_once.launch(program("waits/hand_overs"), "deadlock")

    def saved_waits():
        done = record_once.bare(record_once.tokay, "info", record_once.path, status=None)
        return "deadlock" in (done.stdout + done.stderr).lower().replace("hand_overs deadlock", "")

    wait_until(saved_waits, "the deadlock to be in the file")
    process.send_signal(signal.SIGTERM)
    waits = waits_of(record_once.finish(process, status=None))
    holders = {row["object"]: enders(row)[0][0] for row in waits if row["kind"] == "mutex"}
    assert holders == {"first_lock": "forward", "second_lock": "backward"}


@pytest.mark.parametrize("rate", [1000, long(20000)])
def test_a_wait_can_still_be_cancelled_interrupted_and_jumped_out_of(record, program, rate):
    record.unharmed(program("waits/escapes"), options=["--rate", rate])
