"""Python's frames, on the oldest and the newest version. tests/long/test_python.py has the rest."""

import subprocess
from pathlib import Path

import pytest

from recording import long
from runtimes.pythons import DROPPED, MANAGED, line_of, script, time_under


@pytest.fixture(params=["3.8", "3.14"])
def python(request, python_of):
    return python_of(request.param)


@pytest.fixture(params=["launched", "attached"])
def run_python(request, run_by, python):
    return lambda *arguments, **options: run_by(request.param)(python, *arguments, **options)


@pytest.fixture
def seconds(request):
    """From outside, a crowded machine gives only one independent stack for each timeslice."""
    return 2 if request.node.callspec.params["run_python"] == "attached" else 0.5


def test_functions_and_lines_have_their_shares(run_python, folder, seconds):
    run = run_python(script(folder, "shares.py"), seconds, options=["--rate", 4000])
    stacks = run.stacks(*MANAGED, "--focus=main@shares.py")
    (init,) = run.json("annotate", "__init__@shares.py")["functions"]
    by_line = {row["line"]: row["self"] * run.json("top")["interval_ms"] for row in init["lines"]}
    found = {name: time_under(stacks, "main", name) for name in ("outer", "compress", "calls")}
    found |= {name: by_line[line_of("shares.py", name.upper())] for name in ("first", "second")}
    true = {name: run.said[name] for name in found}
    for name in found:
        share = true[name] / sum(true.values())
        assert found[name] / sum(found.values()) == pytest.approx(share, abs=0.05), name
    assert time_under(stacks, "main", "Model.__init__") > 0
    inner = "outer.<locals>.größe"
    assert time_under(stacks, "outer", inner, f"{inner}.<locals>.<genexpr>") > 0

    whole = run.stacks()
    broken = time_under(whole, DROPPED) + time_under(whole, "(truncated)")
    # From outside, an overloaded machine has more stacks read while they change.
    assert broken <= (0.05 if "too busy" in run.warnings else 0.01) * sum(whole.values())
    # Each native frame lies under the Python function that called it.
    in_zlib = run.stacks("--fold-runtime", "--focus=main@shares.py", "--search=libz")
    assert time_under(in_zlib, "main", "compress") > 0.98 * sum(in_zlib.values()) > 0
    waits = run.stacks(*MANAGED, "--state=all", "--threads=a sleeper with a long name")
    assert time_under(waits, "Thread.run", "nap", "Event.wait") > 500 * seconds


@pytest.mark.parametrize("run_python", ["launched", long("attached")], indirect=True)
def test_a_task_has_its_name_and_those_that_await_it(run_python, python, folder):
    run = run_python(script(folder, "tasks.py"))
    suspended = run.stacks(*MANAGED, "--state=blocked", "--threads=(asyncio tasks)")
    slept = time_under(suspended, "main task", "main", "Task-N", "handle", "query", "sleep")
    # Tasks are read less often on a busy machine.
    assert slept == pytest.approx(run.said["query"], rel=0.4)

    stacks = run.stacks(*MANAGED, "--search=spin")
    main = ("main task", "main")
    expected = [
        (*main, "by_await", "awaited"),
        (*main, "by_gather", "gathered"),
        (*main, "by_gather", "Task-N"),
        (*main, "by_wait", "wait", "_wait", "waited"),
        (*main, "by_wait_for", "wait_for", "timed"),
        (*main, "by_shield", "shielded"),
    ]
    found = {stack[stack.index("main task") : -2] for stack in stacks}
    grouped = {path for path in found if path[-1] == "grouped"}
    assert found - grouped == set(expected)
    assert all(path[:4] == (*main, "by_group", "TaskGroup.__aexit__") for path in grouped)
    version = subprocess.check_output([python, "-V"], text=True)
    assert bool(grouped) == (int(version.split(".")[1]) >= 11)


@pytest.mark.parametrize("run_python", ["launched", long("attached")], indirect=True)
def test_a_wait_for_the_gil_names_its_holder(run_python, python, folder):
    if b"t" in subprocess.check_output([python, "-c", "import sys; print(sys.abiflags)"]):
        pytest.skip("it has no GIL")
    waits = run_python(script(folder, "gil.py")).json("waits", "--threads=want")["waits"]
    (gil,) = (wait for wait in waits if "GIL" in wait["object"])
    assert gil["total_ms"] > 20
    held_ms = sum(holder["total_ms"] for holder in gil["ended_by"] if holder["thread"] == "hog")
    assert held_ms > 0.6 * gil["total_ms"]


@pytest.mark.parametrize(
    ("exports", "version"),
    [("int PyContextVar_New;", "3.7"), ("long Py_Version = 0x31400f0;", "3.20")],
)
def test_an_unknown_version_is_named_in_a_warning(
    record_once, build_program, folder, exports, version
):
    spin = "int main() { while (clock() < 50000) for (volatile int i = 0; i < 99999; i++); }"
    (folder / "fake.c").write_text(f"#include <time.h>\nint Py_GetVersion; {exports} {spin}")
    run = record_once(build_program(folder / "fake.c", "-rdynamic"))
    assert f"no Python frames: it is Python {version}, and tokay reads" in run.warnings
    assert run.total_ms("main") > 0


def test_a_function_has_its_pip_distribution(record_once, folder):
    site = folder / "site-packages"
    (site / "Fast_Spin-1.0.dist-info").mkdir(parents=True)
    (site / "Fast_Spin-1.0.dist-info" / "RECORD").write_text("turn.py,sha256=0,1\n")
    (site / "Fast_Spin-1.0.dist-info" / "METADATA").write_text("Version: 1\nName: Fast-Spin\n")
    (site / "turn.py").write_text("sum(i for i in range(10**6))")
    subprocess.run(["chmod", "-R", "a+rX", site], check=True)
    run = record_once("/usr/bin/python3", "-Bc", "import turn", env={"PYTHONPATH": str(site)})
    assert run.total_ms("Fast-Spin", "--fold-runtime", "--by=package") > 0


def test_another_language_gets_a_note(record_once, program):
    run = record_once(program("record/spin").rename(record_once.folder / "ruby"), 30)
    assert "only native frames are shown for Ruby" in run.warnings


LOOKS_AROUND = """
import os, sys
print(sorted(os.environ), sys._xoptions, sorted(os.listdir("/proc/self/fd")))
sys.setrecursionlimit(10**6)
def down(n): return n and down(n - 1) + 1
print(sum(down(50_000 if sys.version_info >= (3, 11) else 5000) for _ in range(2)))
# Code objects that come and go, some of them large enough to be unmapped.
for i in range(200):
    exec(f"def f{i}():\\n" + " x = 1\\n" * (6000 if i % 100 == 0 else 9) + f"f{i}()", {})
import threading, zlib
def forever():
    while True: zlib.compress(bytes(100000))
threading.Thread(target=forever, daemon=True).start()
"""


@pytest.mark.long
def test_programs_run_as_without_tokay(record_once, python):
    record_once.unharmed(python, "-Bc", LOOKS_AROUND, options=["--rate", 10000])


SMALL_STACKS = """
import ctypes, sys, time
# A sample makes the agent find the interpreter.
while time.process_time() < 0.1: sum(range(1000))
print(ctypes.CDLL(sys.argv[1]).poll_on_small_stacks())
"""


def test_a_native_thread_may_poll_with_little_stack_left(record_once, python, program):
    library = program("runtimes/libsmall_stacks.so")
    assert record_once.unharmed(python, "-Bc", SMALL_STACKS, library).stdout == "121\n"


FORKS = """
import os, time
def spin():
    end = time.process_time() + 0.05
    while time.process_time() < end: sum(range(1000))
def before_fork():
    spin()
    if os.fork(): os.wait()
    else: print("child", os.getpid()); spin()
before_fork()
"""


def test_a_forked_child_has_the_frames_of_its_parent(record_once):
    run = record_once("/usr/bin/python3", "-c", FORKS)
    stacks = run.stacks(*MANAGED, f"--threads=pid:{run.said['child']:.0f}")
    assert time_under(stacks, "<module>", "before_fork", "spin") > 0.8 * sum(stacks.values())


def test_script_frames_can_be_left_out(record_once):
    run = record_once("/usr/bin/python3", "-c", FORKS, options=["--no-script-frames"])
    assert run.total_ms("spin") == 0
    assert run.total_ms("_PyEval_EvalFrameDefault") > 0


def test_the_summary_and_its_hint_are_in_python(record_once):
    command = [record_once.tokay, "record", "/usr/bin/python3", "-c", FORKS]
    summary = record_once.finish(record_once.start(*command)).stderr.splitlines()
    (first,) = (summary[i + 1] for i, line in enumerate(summary) if "Function" in line)
    assert " spin " in first
    assert "tokay tree --fold-runtime profile.tokay" in summary[-1]


def test_a_perf_map_that_was_asked_for_is_written_and_repeats_no_frame(record_once, python_of):
    run = record_once(python_of("3.14"), "-BXperf", "-c", FORKS)
    maps = [Path(f"/tmp/perf-{row['pid']}.map") for row in run.info["processes"]]
    assert "py::spin:" in maps[0].read_text()
    for path in maps:
        path.unlink(missing_ok=True)
    stacks = run.stacks(*MANAGED, "--search=spin")
    assert stacks[("<module>", "before_fork", "spin")] > 0.95 * sum(stacks.values())
