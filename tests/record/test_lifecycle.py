"""Whatever happens to the program, the recorder or the disk, the program and the file survive."""

import contextlib
import os
import pty
import resource
import signal
from pathlib import Path

import pytest

from recording import Run, wait_until


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def flushed_ms(record, function):
    with contextlib.suppress(AssertionError):
        return Run(record.tokay, record.path).total_ms(function)
    return 0


@pytest.mark.parametrize(("end", "number"), [("crash", signal.SIGSEGV), ("kill", signal.SIGKILL)])
def test_a_program_that_dies_keeps_all_its_samples(record, program, end, number):
    run = record(program("record/spin"), 500, end, status=-number)
    assert run.info["complete"]
    assert run.threads[0]["running_ms"] >= run.said["work"] * 0.97
    assert run.total_ms("work") == pytest.approx(run.said["work"], rel=0.15)


def test_h19_a_killed_recorder_leaves_the_program_and_the_file(record, program):
    tokay = record.launch(program("record/spin"), 400, "wait")
    assert tokay.stdout.readline().startswith("work")
    wait_until(lambda: flushed_ms(record, "work") > 300, "the samples to be written")
    tokay.kill()
    tokay.wait()
    run = record.finish(tokay, status=-signal.SIGKILL, input="go on\n")
    assert run.said["afterwards"] >= 100
    assert not run.info["complete"]
    assert run.total_ms("work") > 300


def launch_interruptible(record, program, *args, **popen):
    tokay = record.launch(program("record/h19_interrupts"), *args, **popen)
    return tokay, int(tokay.stdout.readline().split()[1])


def test_h19_ctrl_c_ends_the_program_and_completes_the_file(record, program):
    tokay, _ = launch_interruptible(record, program)
    os.killpg(tokay.pid, signal.SIGINT)
    tokay.wait()
    assert record.finish(tokay, status=-signal.SIGINT).info["complete"]


@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["to_the_group", "to_tokay"])
def test_h19_each_signal_reaches_the_program_once(record, program, send):
    tokay, _ = launch_interruptible(record, program, "catch")
    for _ in range(2):
        send(tokay.pid, signal.SIGINT)
        assert tokay.stdout.readline() == "int\n"
        # tokay takes this after the interrupt, so a second copy of that would come first.
        tokay.send_signal(signal.SIGTERM)
        assert tokay.stdout.readline() == "end\n"
    assert record.finish(tokay).stdout == ""


def test_h19_ctrl_z_stops_both_and_fg_continues_both(record, program):
    # The kernel does not stop a group that no parent in its session could continue.
    job = {"start_new_session": False, "preexec_fn": os.setpgrp}
    tokay, pid = launch_interruptible(record, program, **job)
    os.killpg(tokay.pid, signal.SIGTSTP)
    wait_until(lambda: state_of(pid) == state_of(tokay.pid) == "T", "both to stop")
    os.killpg(tokay.pid, signal.SIGCONT)
    assert tokay.stdout.readline() == "go!\n"
    assert record.finish(tokay).info["complete"]


def test_s6_a_full_ring_is_counted_and_no_stack_is_spliced(record, program):
    tokay = record.launch(program("record/s6_two_stacks"), options=["--rate", 4000])
    assert tokay.stdout.readline() == "ready\n"
    tokay.send_signal(signal.SIGSTOP)
    for resume in (True, False):
        print("work", file=tokay.stdin, flush=True)
        assert tokay.stdout.readline() == "done\n"
        if resume:
            tokay.send_signal(signal.SIGCONT)
    run = record.finish(tokay)
    assert run.info["quality"]["lost"] > 0
    run.assert_cpu_time(run.threads[0]["running_ms"], run.said["thread"], 0.03)
    mixtures = {frozenset(stack) & {"left", "right"} for stack in run.stacks()}
    assert mixtures - {frozenset()} == {frozenset(["left"]), frozenset(["right"])}


def test_f1_a_full_disk_stops_the_recording_not_the_program(record, program):
    tokay = record.launch(program("record/spin"), 200, "wait")
    assert tokay.stdout.readline().startswith("work")
    wait_until(lambda: flushed_ms(record, "work") > 100, "the samples to be written")
    limit = ["prlimit", f"--pid={tokay.pid}", f"--fsize={record.path.stat().st_size + 8}"]
    record.bare(*limit)
    run = record.finish(tokay, input="go on\n")
    assert run.said["afterwards"] >= 100
    assert "profile.tokay: cannot write: File too large" in run.stderr
    assert not run.info["complete"]
    assert run.total_ms("work") > 100


def test_f1_a_limit_on_file_size_does_not_kill_the_program(record, program):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert record(program("record/spin"), 20, preexec_fn=limit).said["work"] >= 20


def test_duration_ends_the_recording_and_the_program_runs_on(record, program):
    tokay = record.launch(program("record/spin"), 1, "wait", options=["--duration", "100ms"])
    opened = lambda: record.bare(record.tokay, "info", record.path, "--json", status=None).stdout  # noqa: E731
    wait_until(lambda: '"complete":true' in opened(), "the recording to end")
    run = record.finish(tokay, input="go on\n")
    assert run.said["afterwards"] >= 100
    assert run.threads[0]["running_ms"] < 50


def test_a_process_that_lives_on_is_named_and_unharmed(record, program):
    script = f"exec 3<&0; {{ {program('record/spin')} 1 wait <&3 & }} | head -n 1"
    tokay = record.launch("sh", "-c", script)
    assert tokay.wait() == 0
    assert "lives on" in Run(record.tokay, record.path).warnings
    record.finish(tokay)


def test_the_status_line_is_for_terminals_only(record_once, program):
    command = [record_once.tokay, "record", program("record/spin"), 400]
    assert "recording:" not in record_once.bare(*command).stderr

    terminal, inner = pty.openpty()
    tokay = record_once.start("setsid", "--wait", "--ctty", *command, stdin=inner, stderr=inner)
    os.close(inner)
    shown = b""
    with contextlib.suppress(OSError):
        while piece := os.read(terminal, 4096):
            shown += piece
    record_once.finish(tokay)
    assert b"recording:" in shown
