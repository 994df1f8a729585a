"""Fixtures that record programs as an ordinary user, on each sampler. conftest.py offers them.

def test_work(record, program):             # Runs once for each sampler.
    run = record(program("record/split"), 3, options=["--rate", 2000])
    assert run.total_ms("compute") == pytest.approx(run.said["compute"], rel=0.05)
"""

import errno
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("TOKAY_BUILD", TESTS.parent / "build" / "release"))
# Options for subprocess.
ORDINARY_USER = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
PATIENCE_S = 240
KERNEL_ENTRIES = ("(page fault)", "(system call)")


def long(*values):
    """A case of a parametrized test that CI leaves to `./dev long variants`."""
    return pytest.param(*values, marks=pytest.mark.long)


def wait_until(condition, what):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


@contextmanager
def held_up(tokay):
    tokay.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        tokay.send_signal(signal.SIGCONT)


def stolen_ms():
    """The time that a hypervisor has taken from this machine so far."""
    with open("/proc/stat") as counts:
        return int(counts.readline().split()[8]) * 10


def open_folder():
    """Unlike pytest's own folders, this one is open to other users."""
    with tempfile.TemporaryDirectory(prefix="tokay-test-") as name:
        os.chmod(name, 0o777)
        yield Path(name)


class Run:
    """A recording, and what the run that made it printed."""

    def __init__(self, tokay, path, stdout="", stderr="", status=0, stolen_ms=0):
        self.tokay, self.path, self.stolen_ms = tokay, path, stolen_ms
        self.stdout, self.stderr, self.status = stdout, stderr, status

    def json(self, report, *args):
        command = [self.tokay, report, self.path, *map(str, args), "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    @cached_property
    def said(self):
        """The numbers that the program printed as lines of `name value`."""
        pairs = (line.rpartition(" ") for line in self.stdout.splitlines())
        return {name: float(value) for name, _, value in pairs}

    @cached_property
    def info(self):
        return self.json("info")

    @cached_property
    def threads(self):
        return self.json("threads")["threads"]

    @property
    def warnings(self):
        return "\n".join(self.info["warnings"])

    def thread(self, name):
        (found,) = (thread for thread in self.threads if thread["name"] == name)
        return found

    def stacks(self, *query, kernel=False):
        """Milliseconds for each stack, which is a tuple of names from the root.

        Any code may take a page fault, so without `kernel` a stack ends where it enters the kernel.
        """
        tree, path, stacks = self.json("tree", *query), [], Counter()
        for node in tree["nodes"]:
            path[node["depth"] :] = [node["name"]]
            if node["self"]:
                stack = takewhile(lambda name: kernel or name not in KERNEL_ENTRIES, path)
                stacks[tuple(stack)] += node["self"] * tree["interval_ms"]
        return stacks

    def sampled_ms(self, name, *query):
        """Like total_ms, without the time that no sample caught."""
        stacks = self.stacks(*query).items()
        return sum(ms for stack, ms in stacks if name in stack and stack[-1] != "(unsampled)")

    def assert_cpu_time(self, shown_ms, true_ms, under, over=None):
        """From outside, stolen time can pass for running time: see docs/limits.md."""
        outside = any(row["sampler"] == "outside" for row in self.info["processes"])
        # The machine's count includes what was stolen from other programs, so it has a cap.
        most_ms = true_ms * (1 + (over or under)) + outside * min(self.stolen_ms, true_ms / 4)
        assert true_ms * (1 - under) <= shown_ms <= most_ms

    def total_ms(self, name, *query):
        top = self.json("top", *query)
        rows = (row for row in top["functions"] if row["name"] == name)
        return sum(row["total"] for row in rows) * top["interval_ms"]


class Recorder:
    """Runs commands in `folder`. For the tick sampler, perf events are denied as in a container."""

    def __init__(self, prefix, folder, sampler):
        self.tokay, self.folder, self.sampler = prefix / "bin" / "tokay", folder, sampler
        self.path = folder / "profile.tokay"
        self.wrapper = [prefix / "bin" / "without_perf"] if sampler == "tick" else []

    def start(self, *command, **popen):
        """Starts any command, unrecorded. With `user=None, group=None`, root stays root."""
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "LANG": "C.UTF-8"}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        defaults = {"cwd": self.folder, "text": True, "start_new_session": True}
        popen = {**defaults, **pipes, **ORDINARY_USER, **popen}
        popen["env"] = {**environment, **popen.get("env", {})}
        process = subprocess.Popen(list(map(str, [*self.wrapper, *command])), **popen)
        process.stolen_before_ms = stolen_ms()
        return process

    def launch(self, *command, options=(), **popen):
        """Starts `tokay record`; pass the process to finish()."""
        return self.start(self.tokay, "record", "-q", *options, "--", *command, **popen)

    def finish(self, process, status=0, input=None):
        """Waits for the process, and checks its exit status unless that is None."""
        try:
            stdout, stderr = process.communicate(input, timeout=PATIENCE_S)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, 9)
            raise
        assert status in (None, process.returncode), f"{process.returncode}: {stdout}{stderr}"
        stolen = stolen_ms() - process.stolen_before_ms
        return Run(self.tokay, self.path, stdout, stderr, process.returncode, stolen)

    def __call__(self, *command, status=0, input=None, **launch):
        return self.finish(self.launch(*command, **launch), status, input)

    def bare(self, *command, status=0, input=None, **popen):
        return self.finish(self.start(*command, **popen), status, input)

    def unharmed(self, *command, options=(), **both):
        """Records a command, and checks that it prints and ends as it does without tokay."""
        bare, run = self.bare(*command, **both), self(*command, options=options, **both)
        assert run.stdout == bare.stdout
        assert run.status == bare.status
        assert [line for line in run.stderr.splitlines() if not line.startswith("tokay: ")] == (
            bare.stderr.splitlines()
        )
        return run


@pytest.fixture(scope="session")
def prefix():
    """A copy of the build's bin/ and lib/ that any user can read, wherever the checkout is."""
    for copy in open_folder():
        for name in ("bin", "lib"):
            shutil.copytree(BUILD / name, copy / name, symlinks=True)
        shutil.copy(BUILD / "tests" / "bin" / "without_perf", copy / "bin")
        subprocess.run(["chmod", "-R", "a+rX", copy], check=True)
        yield copy


@pytest.fixture(scope="session")
def perf_allowed(prefix):
    command = [prefix / "bin" / "tokay", "record", "--sampler=inside", "-o", "/dev/null", "true"]
    return not subprocess.run(command, capture_output=True, check=False, **ORDINARY_USER).returncode


@pytest.fixture
def folder():
    yield from open_folder()


@pytest.fixture(params=["inside", "tick"])
def record(request, prefix, folder, perf_allowed):
    if request.param == "inside" and not perf_allowed:
        pytest.skip("this machine denies perf events")
    return Recorder(prefix, folder, request.param)


@pytest.fixture
def record_once(prefix, folder, perf_allowed):
    """Like `record`, but only on the best sampler that the machine allows."""
    return Recorder(prefix, folder, "inside" if perf_allowed else "tick")


@pytest.fixture
def program(folder):
    """Copies "AREA/NAME", which tk_add_programs built, to where any user can run it."""

    def fetch(name):
        copy = Path(shutil.copy(BUILD / "tests" / "programs" / name, folder))
        copy.chmod(0o755)
        return copy

    return fetch


@pytest.fixture
def under_filter(program):
    """The words to put before a command, so that those system calls kill it or are refused."""

    def words(*calls, verdict="kill"):
        source = "#include <sys/syscall.h>\n" + " ".join(f"SYS_{call}" for call in calls)
        numbers = subprocess.check_output(["cpp", "-P"], input=source, text=True).split()
        action = {"kill": 0x80000000, "refuse": 0x50000 | errno.EPERM}[verdict]
        return [program("record/under_filter"), action, *numbers, "--"]

    return words


@pytest.fixture
def build_program(folder):
    """Compiles a source with unusual flags, or another compiler."""

    def build(source, *flags, name=None, compiler="cc"):
        output = folder / (name or Path(source).stem)
        usual = ["-O2", "-g", "-fomit-frame-pointer", "-D_GNU_SOURCE", "-pthread", f"-I{TESTS}"]
        command = [compiler, *usual, TESTS / source, "-o", output, *flags]
        subprocess.run(command, check=True, umask=0o022)
        return output

    return build
