"""`tokay record --pid`: every thread, old or new, and the process is left as it was."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from recording import wait_until
from samplers import needs_root

ROOT = {"user": None, "group": None, "extra_groups": None}


def cpu_ticks(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[11])


class Target:
    def __init__(self, recorder, *command, **popen):
        self.process = recorder.start(*command, **popen)
        self.pid = self.process.pid
        assert self.process.stdout.readline().startswith("ready")

    def work(self):
        """Returns the CPU time that each of its functions took."""
        print(file=self.process.stdin, flush=True)
        said = {}
        while "done" not in said:
            name, value = self.process.stdout.readline().split()
            said[name] = float(value)
        del said["done"]
        return said

    def end(self, status=7):
        assert self.process.communicate("\n")[1] == ""
        assert self.process.returncode == status

    def traits(self):
        folder = Path(f"/proc/{self.pid}")
        status = (folder / "status").read_text().splitlines()
        signals = [
            line for line in status if line.startswith(("Sig", "Tracer")) and "Q" not in line
        ]
        return signals, (folder / "maps").read_text(), sorted(os.listdir(folder / "fd"))


@pytest.fixture
def target():
    started = []

    def start(*args, **popen):
        started.append(Target(*args, **popen))
        return started[-1]

    yield start
    for each in started:
        each.process.kill()
        each.process.communicate()


def test_old_and_new_threads_and_children_with_their_waits(outside, target, program):
    server = target(outside, program("outside/server"))
    tokay = outside.attach(server.pid)
    said = server.work()
    run = outside.detach(tokay)
    server.end()

    assert run.info["complete"]
    assert run.info["command"].endswith("/server")
    assert [row["sampler"] for row in run.info["processes"]] == [outside.sampler] * 2
    assert sorted(row["name"] for row in run.threads if row["tid"]) == [
        "new",
        "old",
        "server",
        "server",
        "sleeper",
    ]
    for name in ("old", "new"):
        run.assert_cpu_time(run.thread(name)["running_ms"], said[f"{name}_work"], 0.06)
    # Whatever no sample caught is still counted.
    run.assert_cpu_time(sum(row["running_ms"] for row in run.threads), sum(said.values()), 0.06)
    for function, true_ms in said.items():
        under = 0.1 if outside.sampler == "outside" else 0.3
        run.assert_cpu_time(run.sampled_ms(function), true_ms, under, over=0.03)
    assert run.total_ms("work_before") == 0
    assert run.info["quality"]["truncated"] == 0
    assert run.total_ms("sleep_for_good", "--state", "blocked,idle") > 500


def test_the_process_is_left_as_it_was(outside, target, program):
    server = target(outside, program("outside/server"))
    wait_until(lambda: "0 0x0 " in Path(f"/proc/{server.pid}/syscall").read_text(), "its read")
    wait_until(
        lambda: "sleeper" in subprocess.getoutput(f"cat /proc/{server.pid}/task/*/comm"), "it"
    )
    before = server.traits()
    run = outside.finish(outside.attach(server.pid, "--duration", "200ms"))
    assert server.traits() == before
    assert run.info["duration_ms"] >= 200
    assert len(server.work()) == 3
    server.end()


def test_the_recording_ends_with_the_process(outside, target, program):
    server = target(outside, program("outside/server"))
    tokay = outside.attach(server.pid)
    server.work()
    server.end()
    run = outside.finish(tokay)
    assert run.info["complete"]
    assert "lives on" not in run.warnings


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGTSTP])
def test_h19_whatever_befalls_tokay_the_process_runs_on(outside, target, program, number):
    server = target(outside, program("outside/server"))
    job = {"start_new_session": False, "preexec_fn": os.setpgrp}
    tokay = outside.attach(server.pid, "--rate", 5000, **job)
    print(file=server.process.stdin, flush=True)
    wait_until(lambda: cpu_ticks(server.pid) > 15, "it to be at work")
    tokay.send_signal(number)
    server.end()
    tokay.send_signal(signal.SIGCONT)
    run = outside.finish(tokay, status=-number if number == signal.SIGKILL else 0)
    assert run.info["complete"] == (number != signal.SIGKILL)


def test_h14_a_debugger_can_attach_too(by_perf, target, program):
    server = target(by_perf, program("outside/server"))
    tokay = by_perf.attach(server.pid)
    commands = ["-ex", "break new_work", "-ex", "echo armed\\n", "-ex", "continue"]
    gdb = by_perf.start("gdb", "-batch", "-nx", "-p", server.pid, *commands)
    assert "armed\n" in gdb.stdout
    said = server.work()
    output = by_perf.finish(gdb, status=None)
    if "ptrace: " in output.stderr:
        pytest.skip("this machine does not let gdb attach")
    assert "SIG" not in output.stdout
    assert by_perf.detach(tokay).sampled_ms("old_work") > 0.9 * said["old_work"]
    server.end()


def test_h17_thousands_of_threads_under_low_limits(by_perf, target, program):
    # What may be locked beyond that limit is shared with the user's other recordings.
    alone = {"user": 65532, "group": 65532} if os.geteuid() == 0 else {}

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
        if alone:
            resource.setrlimit(resource.RLIMIT_MEMLOCK, (64 << 10, 64 << 10))

    crowd = target(by_perf, program("outside/crowd"), 3000, **alone)
    tokay = by_perf.attach(crowd.pid, preexec_fn=limit, **alone)
    crowd.end(status=0)
    run = by_perf.finish(tokay)
    assert sum(1 for thread in run.threads if thread["tid"]) == 3001
    assert run.total_ms("member") >= 30 * 20 * 0.97
    assert run.sampled_ms("crowd_work") > 30 * 20 * 0.5
    assert "cannot" not in run.warnings


def test_where_perf_events_are_denied_it_says_what_to_change(denied, target, program):
    server = target(denied, program("outside/server"))
    tokay = denied.attach(server.pid)
    said = server.work()
    run = denied.detach(tokay)
    server.end()
    assert "--sampler ptrace" in run.warnings
    assert "--cap-add PERFMON" in run.warnings or "perf_event_paranoid=2" in run.warnings
    assert run.total_ms("sleep_for_good", "--state", "blocked,idle") > 500
    own_ms = sum(row["running_ms"] for row in run.threads if row["pid"] == server.pid)
    assert own_ms == pytest.approx(said["old_work"] + said["new_work"], abs=30)
    assert len(run.info["processes"]) == 2


def test_children_that_it_had_already_are_left_alone(denied, target):
    shell = target(denied, "sh", "-c", "exec 3<&0; cat <&3 & echo ready; wait")
    run = denied.finish(denied.attach(shell.pid, "--duration", "200ms"))
    assert [row["pid"] for row in run.threads] == [shell.pid]


def test_several_processes_and_a_threads_id(by_perf, target, program):
    path = program("outside/server")
    one, other = target(by_perf, path), target(by_perf, path)
    tid = max(map(int, os.listdir(f"/proc/{other.pid}/task")))
    run = by_perf.finish(by_perf.attach(f"{one.pid},{tid}", "--duration", "100ms"))
    assert {row["pid"] for row in run.threads} == {one.pid, other.pid}


@needs_root("enter namespaces on every machine")
def test_a_process_in_other_namespaces(outside, target, program, folder):
    (folder / "inner").mkdir()
    script = (
        f"mount -t tmpfs none inner && cp {program('outside/server')} inner/hidden && rm server"
    )
    command = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-c"]
    server = target(outside, *command, f"{script} && exec inner/hidden", **ROOT)
    pid = int(subprocess.check_output(["pgrep", "--parent", str(server.pid)]))
    tokay = outside.attach(pid, **ROOT)
    server.work()
    run = outside.detach(tokay)
    assert run.sampled_ms("new_work") > 100
    assert run.sampled_ms("child_work") > 100
    assert run.total_ms("sleep_for_good", "--state", "blocked,idle") > 500
    server.end()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--pid", 4194305], 2, "--pid"),
        (["--pid", 4194304], 1, "cannot attach to 4194304: there is no such process"),
        (["--pid", "0"], 2, "--pid"),
        (["--pid", "nginx"], 2, "--pid"),
        (["--pid", 4194304, "true"], 2, "not both"),
        (["--pid", 4194304, "--sampler", "tick"], 2, "outside or ptrace"),
    ],
)
def test_bad_input_is_one_line(record_once, folder, arguments, status, words):
    run = record_once.bare(record_once.tokay, "record", *arguments, status=status)
    (line,) = run.stderr.splitlines()
    assert words in line
    assert os.listdir(folder) == []


@needs_root("start another user's process")
def test_another_users_process_is_refused_with_advice(by_perf, target, program):
    server = target(by_perf, program("outside/server"), **ROOT)
    run = by_perf.bare(by_perf.tokay, "record", "--pid", server.pid, status=1)
    assert "run tokay as root" in run.stderr
    assert not by_perf.path.exists()
