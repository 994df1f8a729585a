"""Plain event loops are idle in their own waits, and their long turns are jank."""

import os
import random
import signal

import pytest

from checks import (
    assert_never_idle_in_jank,
    assert_states_add_up,
    during,
    janks,
    mainly_one_sampler,
    time_ms,
)
from recording import Run, long, wait_until

CALLS = ["poll", "__poll_chk", "ppoll", "select", "pselect", "epoll_wait", "epoll_pwait", "raw"]
# The program reads its clock just outside each call, and may lose the CPU just there.
EDGE_MS = 0.5
SEEDS = int(os.environ.get("TOKAY_LOOP_SEEDS", "6"))


def spans(run, kind):
    """What the program printed, on the recording's clock."""
    origin_ms = run.said["origin"] - run.info["start_unix_ms"]
    lines = (line.split() for line in run.stdout.splitlines())
    return [(origin_ms + float(w[1]), origin_ms + float(w[2])) for w in lines if w[0] == kind]


def assert_janks_are_the_long_turns(run, jank_ms=50):
    """A turn holds the program's own measure of it, and lies between the waits around it."""
    found = janks(run)
    turns, waits = spans(run, "turn"), spans(run, "wait")
    for (start, end), before, after in zip(turns, waits, waits[1:], strict=False):
        around = [j for j in found if j[0] - EDGE_MS <= start and end <= j[1] + EDGE_MS]
        around = [j for j in around if before[0] - EDGE_MS <= j[0] and j[1] <= after[1] + EDGE_MS]
        assert around or end - start < jank_ms + EDGE_MS, (start, end, found)
        found = [jank for jank in found if jank not in around]
    assert not found
    assert all(end - start >= jank_ms for start, end in janks(run))


def assert_true_states(run):
    assert_states_add_up(run)
    assert_never_idle_in_jank(run)
    assert time_ms(run, "--state", "idle", "--search", "handle") == 0
    assert run.threads[0]["idle_ms"] == pytest.approx(run.said["idle"], rel=0.1, abs=10)
    blocked_ms = time_ms(run, "--state", "blocked", "--search", "handle")
    assert blocked_ms == pytest.approx(run.said["blocked"], rel=0.1, abs=10)


@pytest.mark.parametrize("call", CALLS)
def test_T4_a_loop_on_any_call(record_once, program, call):
    script = ["i100", "p70", "i30", "s60", "i30", "l60", "i50"]
    run = record_once(program("waits/loop"), call, *script)
    assert len(janks(run)) >= 3
    assert_janks_are_the_long_turns(run)
    assert_true_states(run)


def random_script(rng):
    script = ["i20", "i1"]
    for _ in range(rng.randint(3, 7)):
        for _ in range(rng.randint(0, 3)):
            kind = rng.choice("wwppsl")
            script.append(f"{kind}{rng.choice([1, 5, 15] if kind == 'w' else [3, 20, 45, 70])}")
        script.append(rng.choice(["i0", "i2", "i25", "i80", "n40"]))
    return [*script, "i10"]


@pytest.mark.parametrize("seed", [0, 1, 2, *map(long, range(3, SEEDS))])
def test_generated_loops_are_never_idle_at_work(record, program, seed):
    rng = random.Random(f"{seed} {record.sampler}")
    jank_ms = rng.choice([16, 50])
    options = ["--jank", jank_ms, *rng.choice([[], ["--part-time", "100ms"]])]
    run = record(program("waits/loop"), rng.choice(CALLS), *random_script(rng), options=options)
    assert_janks_are_the_long_turns(run, jank_ms)
    assert_true_states(run)
    for start, end in spans(run, "work"):
        if end - start > 2 * EDGE_MS:
            assert time_ms(run, "--state", "idle", *during(start + EDGE_MS, end - EDGE_MS)) == 0


def test_many_short_turns_back_to_back_are_not_jank(record, program):
    run = record(program("waits/loop"), "epoll_wait", "i10", "n600", "i10")
    assert run.threads[0]["running_ms"] > 150
    assert_janks_are_the_long_turns(run)


@pytest.mark.parametrize("script", [["i400", "w80"], ["i200", "w60", "i200", "w60"]])
@mainly_one_sampler
def test_T4_a_poll_or_two_are_no_loop(record, program, script):
    run = record(program("waits/loop"), "poll", *script)
    assert janks(run) == []
    assert run.threads[0]["idle_ms"] == 0
    assert run.total_ms("run_loop", "--state", "blocked") == pytest.approx(
        run.said["idle"], rel=0.1
    )


def assert_one_estimated_jank(run, turn):
    """Its ends are known to within a poll, and the time that the thread waited for a CPU."""
    if "held up" in run.warnings:
        pytest.skip("the machine kept the recorder from polling")
    (jank,) = (m for m in run.json("markers")["markers"] if m["end_ms"] - m["start_ms"] > 200)
    slack_ms = 30 + run.threads[0]["ready_ms"]
    assert (jank["start_ms"], jank["end_ms"]) == pytest.approx(turn, abs=slack_ms)
    assert jank["text"] == "own_sleep, blocked"
    assert [field["key"] for field in jank["fields"]] == ["estimated"]


@pytest.mark.parametrize("call", ["cond", "io_uring", long("inline")])
def test_a_loop_whose_calls_are_not_timed_has_idle_time_and_janks(record_once, program, call):
    run = record_once(program("waits/loop"), call, *["i40"] * 5, "s300", "i40", "i40", status=None)
    if run.status == 77:
        pytest.skip("this machine denies io_uring")
    assert_one_estimated_jank(run, max(spans(run, "turn"), key=lambda turn: turn[1] - turn[0]))
    assert_true_states(run)


def test_an_attached_loop_has_janks(record_once, program):
    script = [*["i40"] * 5, "s300", "i40", "i40"]
    loop = record_once.start(program("waits/loop"), "epoll_wait", "r0", *script)
    recorder = record_once.start(record_once.tokay, "record", "-q", "--pid", loop.pid)
    wait_until(record_once.path.exists, "the file")
    so_far = lambda: Run(record_once.tokay, record_once.path)  # noqa: E731
    wait_until(lambda: sum(t["blocked_ms"] for t in so_far().threads), "the recorder to poll")
    stdout = record_once.finish(loop, input="go").stdout
    run = record_once.finish(recorder)
    run.stdout = stdout
    assert_one_estimated_jank(run, max(spans(run, "turn"), key=lambda turn: turn[1] - turn[0]))
    assert_never_idle_in_jank(run)


def test_a_deeper_poll_that_recurs_first_is_not_the_loop(record_once, program):
    script = ["p30", "s60", "p30", "s60", "p30", "i30", "i30", "i30"]
    run = record_once(program("waits/loop"), "epoll_wait", *script)
    assert_janks_are_the_long_turns(run)
    assert_true_states(run)


def test_a_killed_recorder_leaves_the_wait_that_still_lasts(record_once, program):
    script = ["i10", "i10", "p80", "i600000"]
    recorder = record_once.launch(program("waits/loop"), "poll", *script)
    try:
        wait_until(record_once.path.exists, "the file")
        so_far = lambda: Run(record_once.tokay, record_once.path)  # noqa: E731
        wait_until(lambda: sum(t["idle_ms"] for t in so_far().threads) > 1000, "idle time")
        recorder.kill()
    finally:
        os.killpg(recorder.pid, signal.SIGKILL)
    run = record_once.finish(recorder, status=-signal.SIGKILL)
    assert not run.info["complete"]
    assert len(janks(run)) >= 1
    (thread,) = run.threads
    accounted_ms = sum(ms for name, ms in thread.items() if name.endswith("_ms")) - thread["end_ms"]
    assert accounted_ms > run.info["duration_ms"] - 500


def test_a_bad_jank_time_is_wrong_usage(record_once):
    run = record_once("true", options=["--jank", "0"], status=2)
    assert "--jank" in run.stderr
    assert "1ms or more" in run.stderr
