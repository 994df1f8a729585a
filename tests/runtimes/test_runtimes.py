"""Python and perf maps. TOKAY_TEST_PYTHON chooses another version."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from recording import BUILD, ORDINARY_USER, TESTS

MANAGED = ("--implementation", "managed")


def runnable(program):
    """The program, and how to run it: as root if it lies where others cannot go."""
    try:
        subprocess.run([program, "--version"], capture_output=True, check=True, **ORDINARY_USER)
    except PermissionError:
        return program, {"user": None, "group": None, "extra_groups": None}
    return program, {}


@pytest.fixture(scope="module")
def python():
    own = sys.executable if sys.version_info >= (3, 12) else BUILD.parent / "tools/bin/python3.12"
    path = Path(os.environ.get("TOKAY_TEST_PYTHON", own))
    if not path.exists():
        pytest.skip("there is no Python 3.12; `./dev deps test` fetches one")
    return runnable(path.resolve())


def script(record, name):
    copy = Path(shutil.copy(TESTS / "runtimes" / "programs" / name, record.folder))
    copy.chmod(0o644)
    return copy


def map_of(pid):
    return Path(f"/tmp/perf-{int(pid)}.map")


def time_under(run, path, *query):
    stacks = run.stacks(*MANAGED, *query)
    return sum(ms for stack, ms in stacks.items() if ";".join(path) in ";".join(stack))


def assert_time(run, path, name):
    """On a busy machine, ticks miss some of it."""
    found, true = time_under(run, path), run.said[name]
    assert 0.7 * true - run.total_ms("(unsampled)") < found < 1.3 * true
    assert found > 0


def assert_whole_and_tidy(run, record, name):
    stacks = run.stacks("--state=running,blocked")
    assert all(stack[0] != "(truncated)" for stack in stacks if "nap" in stack)
    assert run.total_ms("(truncated)") <= 0.02 * sum(run.stacks().values())
    assert sorted(os.listdir(record.folder)) == ["profile.tokay", name]
    assert not map_of(run.threads[0]["pid"]).exists()


def test_python_frames_lie_between_the_native_ones(record, python):
    run = record(python[0], script(record, "work.py"), **python[1])
    assert_whole_and_tidy(run, record, "work.py")
    assert_time(run, ("<module>", "main", "Parser.heavy", "spin"), "Parser.heavy")
    assert_time(run, ("main", "key", "light"), "light")
    assert time_under(run, ("Thread.run", "nap"), "--state=blocked") > 200
    stack = max((s for s in run.stacks() if "key" in s), key=len)
    assert stack[0] == "_start"
    assert "_PyEval_EvalFrameDefault" in stack[stack.index("key") : stack.index("light")]
    assert run.total_ms("light", "--focus=light@work.py") > 0


LOOKS_AROUND = """
import os, sys
print(sorted(os.environ), sys._xoptions, sys.is_stack_trampoline_active())
print(sorted(os.listdir("/proc/self/fd")))
"""

RECURSES = """
import sys, threading
def down(n): return n and down(n - 1) + 1
print(down(900))
sys.setrecursionlimit(10**6)
print(down(200_000))
threading.stack_size(128 << 10)
threading.Thread(target=lambda: print(down(5000))).start()
"""

CLOSES_ALL = """
import os
os.closerange(3, 100)
files = [open(f"{i}.txt", "w+") for i in range(3)]
eval("(lambda: 1)()")
print([os.path.getsize(file.name) for file in files])
"""


@pytest.mark.parametrize(
    "code", [LOOKS_AROUND, RECURSES, CLOSES_ALL], ids=["look", "deep", "close"]
)
def test_python_programs_run_as_without_tokay(record_once, python, code):
    run = record_once.unharmed(python[0], "-c", code, **python[1])
    assert ("recursed deeply" in run.warnings) == (code == RECURSES)


FORKS = """
import os, time
def spin():
    end = time.process_time() + 0.1
    while time.process_time() < end: sum(range(1000))
def down(n): return n and down(n - 1) + 1
def before_fork():
    if os.fork(): os.wait()
    else:
        spin()
        __import__("sys").setrecursionlimit(10**6)
        print("depth", down(100_000))
before_fork()
"""


@pytest.mark.parametrize("flags", ["-Bc", "-Ic"])
def test_a_forked_python_has_the_frames_of_its_parent(record_once, python, flags):
    run = record_once(python[0], flags, FORKS, options=["--part-time=100ms"], **python[1])
    assert run.said["depth"] == 100_000
    assert time_under(run, ("<module>", "before_fork", "spin")) > 0
    assert not any(map_of(thread["pid"]).exists() for thread in run.threads)


@pytest.mark.parametrize(
    ("flags", "code"), [(["-Xperf"], ""), ([], "import sys; sys.activate_stack_trampoline('perf')")]
)
def test_a_python_map_that_was_asked_for_is_written(record_once, python, flags, code):
    code += "\ndef mine(): print('pid', __import__('os').getpid())\nmine()"
    path = map_of(record_once(python[0], *flags, "-c", code, **python[1]).said["pid"])
    assert "py::mine:" in path.read_text()
    path.unlink()


def test_script_frames_can_be_left_out(record_once, python):
    options = ["--no-script-frames"]
    run = record_once(python[0], "-c", FORKS, options=options, **python[1])
    assert run.total_ms("spin") == 0
    assert run.total_ms("_PyEval_EvalFrameDefault") > 0


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="there is no older Python")
def test_an_older_python_is_told_what_is_missing(record_once):
    run = record_once("/usr/bin/python3", "-c", "")
    assert "Python 3.12 or later" in run.warnings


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
