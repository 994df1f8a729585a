"""Samples add up to the CPU time that was really used, under the functions that used it."""

import pytest

from recording import long

TOLERANCE = {"inside": 0.05, "tick": 0.10}


@pytest.mark.parametrize("threads", [long(1), 3])
def test_t3_a_known_split_with_kernel_time(record, program, threads):
    run = record(program("record/split"), threads)
    assert run.info["sampler"] == record.sampler
    for name, true_ms in run.said.items():
        if name.startswith("worker-"):
            assert run.thread(name)["running_ms"] == pytest.approx(true_ms, rel=0.03)
        else:
            assert run.total_ms(name) == pytest.approx(true_ms, rel=TOLERANCE[record.sampler]), name


def test_t1_threads_that_keep_sleeping_on_a_lock(record, program):
    """On a crowded CPU their turns begin at a tick, and many end before the next."""
    run = record(program("record/split"), 3, "contend")
    tolerance = TOLERANCE[record.sampler]
    for name, true_ms in run.said.items():
        if name.startswith("worker-"):
            assert run.thread(name)["running_ms"] == pytest.approx(true_ms, rel=0.03)
            continue
        shown_ms = run.total_ms(name)
        if name == "touch_pages" and record.sampler == "tick":
            assert shown_ms > run.total_ms("(unsampled)")
            shown_ms += run.total_ms("(unsampled)", "--threads", "worker")
        assert shown_ms == pytest.approx(true_ms, rel=tolerance), name


def test_t2_threads_of_under_a_millisecond(record, program):
    run = record(program("record/short_threads"), 1000)
    assert sum(1 for thread in run.threads if thread["tid"]) == 1002
    # Each thread's clock runs on a little after the program has read it.
    brief = [thread for thread in run.threads if thread["pool"]]
    assert len(brief) == 1000
    assert sum(thread["running_ms"] for thread in brief) == pytest.approx(
        run.said["brief"], rel=0.03
    )
    assert run.total_ms("brief") == pytest.approx(run.said["brief"], rel=0.03)
    assert run.total_ms("outlive_main") == pytest.approx(run.said["outlive_main"], rel=0.03)
    assert run.info["quality"]["lost"] == 0


def test_exec_from_another_thread_keeps_the_books(record, build_program):
    relay = build_program("outside/programs/relay.c", "-DWORK_MS=300")
    run = record(relay, "first", "thread-exec", relay, "second")
    true_ms = sum(run.said.values())
    assert run.total_ms("relay_work") == pytest.approx(true_ms, rel=0.1)
    assert sum(row["running_ms"] for row in run.threads) == pytest.approx(true_ms, rel=0.06)


@pytest.mark.parametrize("period_ms", [long(1), 4, long(10)])
def test_t1_a_loop_locked_to_the_clock(record, program, period_ms):
    work_ms = 200 if record.sampler == "tick" else 2000 if period_ms == 1 else 700
    run = record(program("record/clock_locked"), "split", period_ms, work_ms)
    assert run.threads[0]["running_ms"] == pytest.approx(run.said["thread"], rel=0.03)
    if record.sampler == "tick":
        assert "keeps in step with the clock" in run.warnings
    else:
        assert run.total_ms("thirty") / run.said["thread"] == pytest.approx(
            run.said["share"], abs=0.08
        )


def test_t1_work_between_ticks_is_never_lost(record, program):
    run = record(program("record/clock_locked"), "between")
    assert run.threads[0]["running_ms"] == pytest.approx(run.said["thread"], rel=0.03)
    stacks = run.stacks()
    assert all(stack[-2] == "main" for stack in stacks if stack[-1] == "(unsampled)" and stack[1:])
    placed_ms = run.total_ms("between_ticks") + run.total_ms("(unsampled)")
    assert placed_ms == pytest.approx(run.said["thread"], rel=0.05)
