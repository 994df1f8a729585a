"""Time in the kernel, the kernel's stacks, and `record --event`."""

import os
import platform
from pathlib import Path

import pytest

FAULT, CALL = "(page fault)", "(system call)"
SEES_FAULTS = platform.machine() == "x86_64"


def share(stacks, part, frame):
    """How much of a part's sampled time is under a frame."""
    own = {stack: ms for stack, ms in stacks.items() if part in stack}
    return sum(ms for stack, ms in own.items() if frame in stack) / sum(own.values())


def counts(run, value):
    """The count under each function, and the total."""
    top = run.json("top", "--value", value)
    return {row["name"]: row["total"] for row in top["functions"]}, top["total"]


@pytest.fixture
def with_perf(record_once, perf_allowed):
    if not perf_allowed:
        pytest.skip("this machine denies perf events")
    return record_once


def test_faults_and_system_calls_are_frames_of_the_kernel(record, program):
    run = record(program("memory/kernel_work"), 150)
    stacks = run.stacks(kernel=True)
    assert share(stacks, "call", CALL) > 0.7
    assert share(stacks, "compute", CALL) + share(stacks, "compute", FAULT) < 0.2
    if SEES_FAULTS:
        assert share(stacks, "fault", FAULT) > 0.3
        assert share(stacks, "fault_in_fill", FAULT) > 0.3
        sites = run.json("memory")["page_faults"]["sites"]
        assert {site["name"] for site in sites[:2]} == {"touch_pages", "fill"}
    rows = {row["name"]: row for row in run.json("top")["functions"]}
    assert rows[CALL]["category"] == "Kernel"

    (thread,) = (one for one in run.threads if one["tid"])
    in_kernel = sum(ms for stack, ms in stacks.items() if FAULT in stack or CALL in stack)
    unsampled = sum(
        ms
        for stack, ms in run.stacks(f"--threads=tid:{thread['tid']}").items()
        if stack[-1] == "(unsampled)"
    )
    assert thread["kernel_ms"] == pytest.approx(in_kernel, abs=0.01)
    assert thread["user_ms"] == pytest.approx(
        thread["running_ms"] - in_kernel - unsampled, abs=0.01
    )


def test_with_privilege_kernel_stacks_and_jank_come_in_one_recording(with_perf, program):
    if os.geteuid():
        pytest.skip("it needs root")
    run = with_perf(program("memory/kernel_work"), 150, user=None, group=None)
    if "kallsyms is hidden" in run.warnings or run.info["sampler"] != "inside":
        pytest.skip("the kernel's stacks are not available")
    assert len([one for one in run.json("markers")["markers"] if one["name"] == "Jank"]) >= 4
    stacks = run.stacks("--during=Jank", kernel=True)
    deep = {stack: ms for stack, ms in stacks.items() if "call" in stack and CALL in stack[:-1]}
    assert sum(deep.values()) > 0.5 * run.said["call"]
    assert any("vfs_read" in stack for stack in deep)
    assert not any("vfs_read" in stack for stack in stacks if "fault" in stack)


def test_an_event_is_a_further_value_in_every_process(with_perf, program):
    work = program("memory/kernel_work")
    options = ["--event=page-faults/101,major-faults"]
    run = with_perf("sh", "-c", f"{work} 30; true", options=options)
    assert run.info["values"] == ["samples", "page-faults", "major-faults"]
    under, total = counts(run, "page-faults")
    assert run.said["faults"] * 0.95 < total < run.said["faults"] + 2000
    # A period that began before a part, or on another CPU, may end in it.
    slack = 101 * (2 * os.cpu_count() + run.info["quality"]["lost_allocations_and_events"])
    assert under["touch_pages"] == pytest.approx(run.said["fault faults"], abs=slack)
    assert under["fault_in_fill"] == pytest.approx(run.said["fault_in_fill faults"], abs=slack)
    assert run.json("memory")["page_faults"]["total"] == total


def test_an_event_of_a_running_process(with_perf, program):
    target = with_perf.start(program("memory/kernel_work"), 100_000)
    try:
        options = ["--pid", target.pid, "--duration=300ms", "--event=page-faults/11"]
        run = with_perf.bare(with_perf.tokay, "record", "-q", *options)
    finally:
        target.kill()
        target.communicate()
    under, _ = counts(run, "page-faults")
    assert under["touch_pages"] > 0


def test_an_event_that_cannot_be_counted_is_refused(record, tokay):
    for words, why in [("cycle", "cycles"), ("cycles/0", "1"), ("cycles,cycles", "twice")]:
        assert why in tokay.run("record", "--event", words, "true", status=2).stderr
    has_pmu = any(Path("/sys/bus/event_source/devices").glob("*/events/*cycles"))
    if record.sampler == "inside" and has_pmu:
        pytest.skip("this machine has a PMU")
    run = record("touch", "ran", options=["--event=cycles"], status=1)
    assert ("(PMU)" if record.sampler == "inside" else "needs perf events") in run.stderr
    assert not list(record.folder.iterdir())
