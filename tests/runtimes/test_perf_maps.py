"""Code that a JIT compiler names in a perf map."""

from pathlib import Path

import pytest


def map_of(pid):
    return Path(f"/tmp/perf-{int(pid)}.map")


def record_jit(record, program, *arguments):
    run = record(program("runtimes/jit"), *arguments)
    map_of(run.said["pid"]).unlink()
    return run


def test_n1_a_reused_address_has_the_name_of_its_time(record, program):
    run = record_jit(record, program)
    for name, other in (("first", "second"), ("second", "first")):
        assert run.total_ms(f"under_{name}", f"--focus=the {name}") > 100 - run.total_ms(
            "(unsampled)"
        )
        # The file's time is only as fine as the kernel's tick.
        assert run.total_ms(f"under_{other}", f"--focus=the {name}") <= 10
    assert run.total_ms("(truncated)") == 0


def test_a_map_that_is_written_at_exit_names_earlier_samples(record_once, program):
    run = record_jit(record_once, program, "late")
    assert run.total_ms("the first") == pytest.approx(run.total_ms("under_first"), abs=2)
    assert run.total_ms("the first") > 0
