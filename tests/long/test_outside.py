"""The slower faults of tests/record, tried on the outside sampler."""

import pytest

from outside.samplers import make
from record import test_confined as confined
from record import test_harm as harm
from record import test_real_programs as real_programs
from record import test_time as times


@pytest.fixture
def by_perf(prefix, folder, perf_allowed):
    return make(prefix, folder, perf_allowed, "outside")


def test_h3_every_way_of_making_a_child(by_perf, program):
    harm.test_h3_every_way_of_making_a_child(by_perf, program)


def test_h14_started_under_a_debugger(by_perf, program):
    confined.test_h14_started_under_a_debugger(by_perf, program)


def test_h17_5000_threads_under_low_limits(by_perf, program):
    confined.test_h17_5000_threads_under_low_limits(by_perf, program)


@pytest.mark.parametrize("period_ms", [1, 4, 10])
def test_t1_a_loop_locked_to_the_clock(by_perf, program, period_ms):
    times.test_t1_a_loop_locked_to_the_clock(by_perf, program, period_ms)


def test_t2_50000_short_threads(by_perf, program):
    run = by_perf(program("record/short_threads"), 50000)
    assert len(run.threads) == 50002
    assert run.info["quality"]["lost"] == 0


def test_5000_processes(by_perf):
    run = by_perf("sh", "-c", "i=0; while [ $i -lt 5000 ]; do /bin/true; i=$((i + 1)); done")
    assert len(run.info["processes"]) == 5001
    assert run.info["quality"]["lost"] == 0


def test_real_programs_are_whole(by_perf):
    real_programs.test_sqlite3(by_perf)
    real_programs.test_python3(by_perf)
