"""Samples add up to the CPU time that was really used, under the functions that used it."""

import pytest

TOLERANCE = {"inside": 0.05, "tick": 0.10}


@pytest.mark.parametrize("threads", [1, 3])
def test_t3_a_known_split_with_kernel_time(record, program, threads):
    run = record(program("record/split"), threads)
    assert run.info["sampler"] == record.sampler
    for name, true_ms in run.said.items():
        if name.startswith("worker-"):
            assert run.thread(name)["running_ms"] == pytest.approx(true_ms, rel=0.03)
        else:
            assert run.total_ms(name) == pytest.approx(true_ms, rel=TOLERANCE[record.sampler]), name
