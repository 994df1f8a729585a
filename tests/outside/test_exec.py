"""A thread that calls exec takes the main thread's id, and the kernel gives its clock under that."""

import signal

import pytest

from samplers import make

PARTS = ("first", "second", "third")
either_is_ahead = pytest.mark.parametrize("works_ms", [(200, 600), (800, 200)], ids=str)


def read_up_to(recorder, text):
    assert any(text in line for line in recorder.stderr)


def threads_of(run):
    """In order of birth, without the row for time that no known thread used."""
    return sorted((row for row in run.threads if row["tid"]), key=lambda row: row["start_ms"])


def assert_each_has_its_own(run, under=0.1):
    for thread, part in zip(threads_of(run), PARTS, strict=True):
        run.assert_cpu_time(thread["running_ms"], run.said[part], under, over=0.1)


@either_is_ahead
def test_with_perf_events(by_perf, program, works_ms):
    assert_each_has_its_own(by_perf(program("outside/heir"), *works_ms, input="\n"))


@either_is_ahead
def test_with_the_agent(record, program, works_ms):
    assert_each_has_its_own(record(program("outside/heir"), *works_ms, input="\n"))


@either_is_ahead
@pytest.mark.parametrize("sampler", ["ptrace", ""], ids=["ptrace", "totals"])
def test_with_neither(prefix, folder, program, sampler, works_ms):
    run = make(prefix, folder, False, sampler)(program("outside/heir"), *works_ms, input="\n")
    # What was used between two looks is on a row of its own.
    assert_each_has_its_own(run, under=0.7)
    run.assert_cpu_time(sum(row["running_ms"] for row in run.threads), sum(run.said.values()), 0.05)


@either_is_ahead
@pytest.mark.parametrize("ends", [False, True], ids=["alive", "ended"])
def test_when_its_records_are_read_late(by_perf, program, works_ms, ends):
    # At this rate they all fit in one ring.
    recorder = by_perf.launch(program("outside/heir"), *works_ms, options=["--rate", 5, "-v"])
    read_up_to(recorder, "begun")
    recorder.send_signal(signal.SIGSTOP)
    recorder.stdin.write("\n\n" if ends else "\n")
    recorder.stdin.flush()
    read_up_to(recorder, "done")
    recorder.send_signal(signal.SIGCONT)
    for _ in PARTS[1:]:
        read_up_to(recorder, "added")
    run = by_perf.finish(recorder)
    assert run.info["quality"]["lost"] == 0
    assert_each_has_its_own(run)
