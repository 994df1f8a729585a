"""A thread that calls exec takes the main thread's id, which then leads to its clock."""

import pytest

from recording import held_up, long, wait_until

PARTS = ("first", "second", "third")
either_is_ahead = pytest.mark.parametrize("works_ms", [(200, 600), long((800, 200))], ids=str)


def read_up_to(recorder, text):
    assert any(text in line for line in recorder.stderr)


def threads_of(run):
    """In order of birth, without the row for time that no known thread used."""
    # ThreadSanitizer starts a thread in tokay's child, before that runs the program.
    rows = (row for row in run.threads if row["tid"] and row["name"] != "tokay")
    return sorted(rows, key=lambda row: row["start_ms"])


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
@pytest.mark.parametrize("fixture", ["by_ptrace", "denied"])
def test_with_neither(request, program, fixture, works_ms):
    run = request.getfixturevalue(fixture)(program("outside/heir"), *works_ms, input="\n")
    # What was used between two looks is on a row of its own.
    assert_each_has_its_own(run, under=0.7)
    run.assert_cpu_time(sum(row["running_ms"] for row in run.threads), sum(run.said.values()), 0.05)


@either_is_ahead
@pytest.mark.parametrize("ends", [False, True], ids=["alive", "ended"])
def test_when_its_records_are_read_late(by_perf, program, works_ms, ends):
    heir = program("outside/heir")

    def record_without_loss():
        """At this rate the records fit in one ring, unless the program is preempted very often."""
        by_perf.path.unlink(missing_ok=True)
        recorder = by_perf.launch(heir, *works_ms, options=["--rate", 1])
        read_up_to(recorder, "begun")
        wait_until(by_perf.path.exists, "the file")
        with held_up(recorder):
            recorder.stdin.write("\n\n" if ends else "\n")
            recorder.stdin.flush()
            read_up_to(recorder, "done")
            size = by_perf.path.stat().st_size
        wait_until(lambda: by_perf.path.stat().st_size > size, "tokay to catch up")
        run = by_perf.finish(recorder)
        return not run.info["quality"]["lost"] and run

    assert_each_has_its_own(wait_until(record_without_loss, "a recording without loss"))


@pytest.mark.parametrize("main_thread", ["stays", "retires"])
def test_the_tracer_goes_on_when_a_thread_that_it_has_seized_changes_or_ends(
    by_ptrace, program, main_thread
):
    run = by_ptrace(program("outside/dynasty"), 40, main_thread, options=["--rate", 10000])
    assert run.stdout == "ended\n"
