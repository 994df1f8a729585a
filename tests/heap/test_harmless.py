"""With --memory, programs still run as they do alone. tests/long/test_heap.py has more."""

import platform
import sys

import pytest

from heap.allocations import EVERY_CALL, bytes_by_function
from record.generated_programs import compare, generate  # noqa: F401

WHOSE_MALLOC = """import ctypes
address = ctypes.cast(ctypes.CDLL("libc.so.6").malloc, ctypes.c_void_p).value
for line in open("/proc/self/maps"):
    start, end = (int(word, 16) for word in line.split()[0].split("-"))
    if start <= address < end: print(line.split("/")[-1], end="")"""


def test_without_memory_calls_go_straight_to_the_allocator(record_once):
    command = [sys.executable, "-ISc", WHOSE_MALLOC]
    assert record_once(*command).stdout == "libc.so.6\n"
    assert record_once(*command, options=["--memory"]).stdout == "libtokay-agent.so\n"


def test_handlers_small_stacks_and_forks_among_threads(record, program):
    run = record.unharmed(program("heap/awkward"), options=[*EVERY_CALL, "--rate", 10000])
    live, calls = (bytes_by_function(run, value) for value in ("live", "allocations"))
    assert calls["in_handler"] >= 200
    assert calls["on_small_stack"] == 9 * 101
    assert live["in_handler"] == live["on_small_stack"] == live["in_thread"] == 0


@pytest.mark.parametrize("limit", ["-v 60000", "-v 400000", "-f 4000", "-f 100000"])
def test_under_a_limit_it_records_or_says_why_not(record_once, program, limit):
    command = ["sh", "-c", f"ulimit {limit}; exec {program('heap/lives')} after-exec"]
    run = record_once.unharmed(*command, options=EVERY_CALL)
    says_why = "lives has no record of its allocations" in run.warnings
    assert bytes_by_function(run, "live")["after_exec"] == (0 if says_why else 4000)
    assert not says_why or limit in ("-v 60000", "-f 4000")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="they are for x86-64")
@pytest.mark.parametrize("record", ["inside"], indirect=True)
@pytest.mark.parametrize("seed", [50, 51])
def test_a_generated_program(compare, seed):  # noqa: F811
    compare(*generate(seed), options=EVERY_CALL, status=None)
