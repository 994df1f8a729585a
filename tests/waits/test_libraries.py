"""The loops and pools of real libraries need no code."""

import shutil
import subprocess
from pathlib import Path

import pytest

from checks import (
    assert_never_idle_in_jank,
    assert_states_add_up,
    janks,
    janks_with,
    mainly_one_sampler,
    time_ms,
)

LIBRARIES = Path(__file__).parent / "libraries"
HANDLERS = ("slow_handler", "stuck_handler", "slow_prepare")


def flags_of(package):
    command = ["pkg-config", "--cflags", "--libs", package]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def assert_handlers_are_jank(run):
    assert_states_add_up(run)
    assert_never_idle_in_jank(run)
    for name in HANDLERS:
        assert len(janks_with(run, name)) == 1, name
        assert run.total_ms(name, "--state", "idle") == 0
    # A machine that is very busy can draw out any turn.
    for start, end in set(janks(run)).difference(*(janks_with(run, name) for name in HANDLERS)):
        assert time_ms(run, "--state", "ready", "--range", f"{start}:{end}") > (end - start) / 2
    assert run.total_ms("stuck_handler", "--state", "blocked") == pytest.approx(100, rel=0.1)
    assert run.total_ms("slow_prepare") == pytest.approx(300, rel=0.2)


def assert_workers_are_idle_between_jobs(run):
    workers = ("--threads", "!index:0")
    assert run.total_ms("job", "--state", "idle") == 0
    assert run.total_ms("job", "--state", "blocked") > 70
    assert time_ms(run, "--state", "blocked", *workers) < 200
    assert time_ms(run, "--state", "idle", *workers) > 1000


@mainly_one_sampler
def test_glib(record, build_program):
    run = record(build_program(LIBRARIES / "glib_loop.c", *flags_of("glib-2.0")))
    assert_handlers_are_jank(run)
    assert_workers_are_idle_between_jobs(run)
    assert run.total_ms("modal_handler", "--state", "idle") == pytest.approx(300, rel=0.1)


@mainly_one_sampler
def test_libuv(record, build_program):
    run = record(build_program(LIBRARIES / "uv_loop.c", *flags_of("libuv")))
    assert_handlers_are_jank(run)
    assert_workers_are_idle_between_jobs(run)
    assert run.threads[0]["idle_ms"] > 400


def test_libevent_is_idle_in_its_only_wait(record_once, build_program):
    built = build_program(LIBRARIES / "event_loop.c", *flags_of("libevent_core"))
    run = record_once(built)
    assert run.total_ms("epoll_wait", "--state", "idle") > 100
    assert run.total_ms("epoll_wait", "--state", "blocked") == 0
    assert run.total_ms("stuck_handler", "--state", "idle") == 0
    assert run.total_ms("stuck_handler", "--state", "blocked") > 50


def test_openmp(record_once, build_program):
    run = record_once(build_program(LIBRARIES / "openmp.c", "-fopenmp"))
    main, *workers = run.threads
    assert main["idle_ms"] == 0
    assert len({worker["pool"] for worker in workers} - {None}) == 1
    for worker in workers:
        assert worker["blocked_ms"] == pytest.approx(100, abs=40)
        assert worker["idle_ms"] + worker["ready_ms"] + worker["running_ms"] > 350
        assert worker["idle_ms"] > 100


@mainly_one_sampler
def test_asyncio(record):
    run = record("/usr/bin/python3", shutil.copy(LIBRARIES / "asyncio_loop.py", record.folder))
    assert_states_add_up(run)
    assert_never_idle_in_jank(run)
    assert run.threads[0]["idle_ms"] == pytest.approx(28 * 30, rel=0.1)
    waits = run.stacks("--state", "blocked")
    assert sum(ms for stack, ms in waits.items() if "epoll_wait" in stack) < 1
    assert sum(ms for stack, ms in waits.items() if "poll" in stack[-1]) == pytest.approx(100, 0.1)
    busy = "--state", "running,blocked", "--range"
    assert sum(time_ms(run, *busy, f"{start}:{end}") > 40 for start, end in janks(run)) == 2
