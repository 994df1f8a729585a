"""Programs that limit themselves, or are limited, watched or privileged, run as they would."""

import os
import resource
from functools import partial

import pytest

from recording import Run, wait_until

AS_ROOT = {"user": None, "group": None, "extra_groups": None}
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can set this up")
GDB = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off"]


@needs_root
def test_h7_a_setuid_child_gains_its_privilege(record, program):
    who = program("record/h7_privilege")
    os.chown(who, 1, 1)
    who.chmod(0o4755)
    run = record.unharmed("sh", "-c", f"{who}; true")
    assert record.sampler == "tick" or "effective 1\n" in run.stdout
    assert "gains privileges" in run.warnings


@needs_root
@pytest.mark.parametrize("what", ["user", "root"])
def test_h7_root_gives_something_up(record, program, build_program, what):
    build_program("record/programs/h7_privilege.c", "-static", name="static")
    child = "/static" if what == "root" else program("record/h7_privilege")
    run = record.unharmed(program("record/h7_privilege"), what, child, **AS_ROOT)
    assert run.sampled_ms("afterwards") > 100


def test_h7_a_process_that_cannot_be_dumped(record, program):
    run = record.unharmed(program("record/h7_privilege"), "dumping", "/bin/true")
    assert run.sampled_ms("afterwards") > 100


def test_a_sandbox_in_which_the_agent_cannot_be_mapped(record_once, prefix):
    library = prefix / "lib"
    remount = f"mount --bind {library} {library} && mount -o remount,bind,noexec {library}"
    script = f"{remount} && env | sort"
    run = record_once.unharmed("unshare", "--map-root-user", "--mount", "sh", "-c", script)
    assert "does not let it load" in str(run.info)


def test_a_program_that_another_tokay_records_is_named(record, program):
    inner = [record.tokay, "record", "-q", "-o", "inner.tokay", "--", program("record/spin"), 100]
    rows = record(*inner).info["processes"]
    assert ["another tokay" in row["no_agent_reason"] for row in rows if row["name"] == "spin"] == [
        True
    ]


def test_h14_started_under_a_debugger(record, program):
    steps = ["-ex", "break work", "-ex", "run", "-ex", "continue"]
    run = record(*GDB, *steps, "--args", program("record/spin"), 800, options=["--rate", 5000])
    assert "Breakpoint 1, work" in run.stdout
    assert "received signal" not in run.stdout
    assert "exited normally" in run.stdout
    assert run.sampled_ms("work") > 400


@pytest.mark.parametrize("nap_ms", [10, 2000])
def test_h14_a_debugger_attaches_halfway(record, program, nap_ms):
    tokay = record.launch(program("record/h14_debugged"), nap_ms)
    pid = int(tokay.stdout.readline())
    steps = [
        "-ex",
        "break milestone",
        "-ex",
        "set attached = 1",
        "-ex",
        "continue",
        "-ex",
        "continue",
    ]
    shown = record.bare(*GDB, "-p", pid, *steps).stdout
    assert "received signal" not in shown
    assert shown.count("Breakpoint 1, milestone") == 2
    assert record.finish(tokay).sampled_ms("main") > 50


def test_h16_no_extra_thread_or_child_shows(record, program):
    assert record.unharmed(program("record/h16_alone")).sampled_ms("in_new_namespace") > 100


def thread_count(run):
    return sum(1 for thread in run.threads if thread["tid"])


def record_under_low_limits(record, program):
    def lower_limits():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
        resource.setrlimit(resource.RLIMIT_SIGPENDING, (1000, 1000))
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0))

    # The count of pending signals is the user's, so other tests' timers must not be in it.
    own_user = {"user": 60000 + os.getpid() % 5000} if os.geteuid() == 0 else {}
    limits = {"preexec_fn": lower_limits, **own_user}
    command = [program("record/h17_limits"), 5000]
    tokay = record.launch(*command, **limits)
    # Its threads stay until its input ends. Those that the agent passes over are found in /proc.
    so_far = partial(Run, record.tokay, record.path)
    wait_until(lambda: record.path.exists() and thread_count(so_far()) == 5001, "all its threads")
    run = record.finish(tokay)
    assert run.stdout == record.bare(*command, **limits).stdout
    return run


def test_h17_5000_threads_under_low_limits(record, program):
    assert thread_count(record_under_low_limits(record, program)) == 5001
