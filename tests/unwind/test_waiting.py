"""The stacks of waiting threads, taken from outside, against libunwind's with all registers."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from built import function_names, output, plugin, program

PAUSE, SIGTIMEDWAIT, FUTEX = 34, 128, 202
# read, poll, recvfrom, three futexes, clock_nanosleep, epoll_wait and pselect6.
WAITER_CALLS = [0, 7, 45, FUTEX, FUTEX, FUTEX, 230, 232, 270]
NOBODY = 65534


class Watcher:
    def __init__(self, process):
        self.process = process

    def threads(self, request="look"):
        print(request, file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def until(self, condition):
        deadline = time.monotonic() + 60
        while True:
            threads = self.threads()
            if all(t["state"] in ("waiting", "gone") for t in threads) and condition(threads):
                return threads
            assert time.monotonic() < deadline, threads
            time.sleep(0.005)


@contextlib.contextmanager
def watch(*command, tool=None, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([tool or program("show_waits"), *command], **pipes, **options) as process:
        yield Watcher(process)
    assert process.returncode == 0


def calls(threads):
    return sorted(thread["syscall"] for thread in threads)


def assert_true_so_far(thread):
    ours, theirs = thread["frames"], thread["libunwind"]
    # Python's functions are added among the interpreter's frames.
    if any("python" in Path(their["path"]).name for their in theirs):
        ours = [our for our in ours if not our["managed"]]
    assert len(ours) == len(theirs) if thread["whole"] else 0 < len(ours) < len(theirs)
    for our, their in zip(ours, theirs, strict=False):
        # An interpreted JavaScript function takes the place of the interpreter's own frame.
        if our["managed"]:
            assert "node" in Path(their["path"]).name
            continue
        assert our["path"] == their["path"]
        assert their["address"] - our["address"] in (0, 1)


def waiter_stacks(build, shape):
    with watch(program(f"waiter_{build}"), shape) as watcher:
        watcher.until(lambda threads: calls(threads) == WAITER_CALLS)
        return watcher.threads("compare")


BUILDS = ["plain", "frame_pointers", "unoptimised", "hardened"]


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("shape", ["plain", "over_litter", "in_handler"])
def test_every_kind_of_wait_is_whole(build, shape):
    for thread in waiter_stacks(build, shape):
        assert_true_so_far(thread)
        assert thread["whole"]


@pytest.mark.parametrize(("build", "shape"), [("frame_pointers", "deep"), ("plain", "large")])
def test_S1_stacks_of_any_size_are_whole(build, shape):
    threads = waiter_stacks(build, shape)
    for thread in threads:
        assert_true_so_far(thread)
        assert thread["whole"]
    assert shape != "deep" or max(len(thread["frames"]) for thread in threads) > 10000


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize(
    "shape", ["large", "aligned", "by_pointer", "over_own_litter", "by_tail_call"]
)
def test_a_doubtful_stack_is_cut_and_never_wrong(build, shape):
    for thread in waiter_stacks(build, shape):
        assert_true_so_far(thread)


def names_in(path, thread):
    frames = [frame for frame in thread["frames"] if frame["path"] == os.path.realpath(path)]
    return function_names(path, [frame["address"] for frame in frames])


def test_a_static_program_is_whole():
    threads = waiter_stacks("static", "over_litter")
    assert all(thread["whole"] for thread in threads)
    assert "with_alloca over_litter main" in " ".join(
        names_in(program("waiter_static"), threads[0])
    )


PYTHON_WAITS = """
import queue, select, signal, socket, threading, time
for wait in (lambda: time.sleep(999), queue.Queue().get, select.epoll().poll,
             lambda: sorted([1], key=lambda _: select.select([], [], []))):
    threading.Thread(target=wait).start()
signal.pause()
"""
NODE_WAITS = """
function inner() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); }
setTimeout(() => [1].map(() => { require("fs").writeFileSync("ready", ""); inner(); }));
"""


@pytest.mark.parametrize(
    ("command", "ready"),
    [
        (["/usr/bin/python3", "-c", PYTHON_WAITS], lambda found: {PAUSE, 230, 232, 270} < found),
        (["redis-server", "--port", "0", "--unixsocket", "s", "--hz", "1"], lambda f: 232 in f),
        (["node", "-e", "setTimeout(() => {}, 1e6)"], lambda found: {232, 281} & found),
        (["node", "-e", NODE_WAITS], lambda _: os.path.exists("ready")),
    ],
    ids=["python", "redis", "idle node", "node in javascript"],
)
def test_real_programs_are_whole(command, ready, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with watch(*command) as watcher:
        watcher.until(lambda threads: len(threads) > 2 and ready(set(calls(threads))))
        # A thread that moves on between the two walks is tried again. No wrong stack is.
        compared, deadline = set(), time.monotonic() + 60
        while not {thread["tid"] for thread in watcher.threads()} <= compared:
            assert time.monotonic() < deadline
            for thread in watcher.threads("compare"):
                if thread["stayed"]:
                    assert thread["whole"]
                    assert_true_so_far(thread)
                    compared.add(thread["tid"])


def wait_in_plugin(watcher, caller):
    def is_there(threads):
        return calls(threads) == [SIGTIMEDWAIT] and caller in host_names(threads[0])

    def host_names(thread):
        return function_names(program("plugin_host"), [f["address"] for f in thread["frames"]])

    (thread,) = watcher.until(is_there)
    assert thread["whole"]
    return thread, [frame for frame in thread["frames"] if frame["path"].endswith(".so")]


def build_id(path):
    return "".join(output("readelf", "-n", path).stdout.partition("Build ID: ")[2].split()[:1])


@pytest.mark.parametrize("kind", ["sha1", "none"])
def test_N1_a_library_in_anothers_place_has_its_own_rules(kind):
    libraries = {"first": plugin(f"apple_{kind}"), "second": plugin(f"berry_{kind}")}
    with watch(program("plugin_host"), "wait", *libraries.values()) as watcher:
        for turn, library in libraries.items():
            thread, frames = wait_in_plugin(watcher, f"call_{turn}")
            assert names_in(library, thread) == [library.stem.split("_")[1], "plugin_run"]
            assert frames[0]["build_id"] == build_id(library)
            os.kill(thread["tid"], signal.SIGUSR1)


@pytest.fixture
def unprivileged():
    """A folder with the programs, and how to run there without the right to open map_files."""
    with contextlib.ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(TemporaryDirectory()))
        folder.chmod(0o755)
        for name in ("show_waits", "plugin_host"):
            shutil.copy(program(name), folder / name)
        shutil.copy(plugin("apple_sha1"), folder / "plugin.so")
        user = {"user": NOBODY} if os.geteuid() == 0 else {}
        command = [folder / "plugin_host", "wait", folder / "plugin.so"]
        yield folder, cleanup.enter_context(watch(*command, tool=folder / "show_waits", **user))


def wait_unwatched(watcher):
    """Until the host waits in its plugin, with no stack of it taken yet."""
    pid = watcher.process.pid
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            if Path(f"/proc/{child}/syscall").read_text().startswith(f"{SIGTIMEDWAIT} "):
                return
        time.sleep(0.005)
    pytest.fail("the host never waited")


def test_N2_a_replaced_library_is_read_from_memory(unprivileged):
    folder, watcher = unprivileged
    wait_unwatched(watcher)
    (folder / "plugin.so").unlink()
    shutil.copy(plugin("berry_sha1"), folder / "plugin.so")
    _, frames = wait_in_plugin(watcher, "call_first")
    assert frames[0]["path"] == str(folder / "plugin.so")
    assert frames[0]["build_id"] == build_id(plugin("apple_sha1"))
    assert not frames[0]["has_file"]


@pytest.mark.parametrize("size", [0, 100, 5000])
@pytest.mark.parametrize("seen_before", [False, True])
def test_N2_a_library_cut_short_does_not_kill_the_reader(unprivileged, size, seen_before):
    folder, watcher = unprivileged
    wait_unwatched(watcher)
    if seen_before:
        wait_in_plugin(watcher, "call_first")
    os.truncate(folder / "plugin.so", size)
    (thread,) = watcher.threads()
    assert thread["state"] == "waiting"
    assert "libc.so" in thread["frames"][0]["path"]


def test_exec_and_the_exit_of_the_first_thread_are_followed():
    script = f"""
import ctypes, os, signal, threading
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
def later():
    signal.sigwait([signal.SIGUSR1])
    os.execv("{program("waiter_plain")}", ["waiter", "plain"])
threading.Thread(target=later).start()
ctypes.CDLL(None).syscall(60, 0)
"""
    with watch("/usr/bin/python3", "-c", script) as watcher:
        first, second = watcher.until(
            lambda threads: threads[0]["state"] == "gone" and SIGTIMEDWAIT in calls(threads[1:])
        )
        assert second["whole"]
        os.kill(first["tid"], signal.SIGUSR1)
        threads = watcher.until(lambda threads: calls(threads) == WAITER_CALLS)
        assert names_in(program("waiter_plain"), threads[0]) == ["plain", "main", "_start"]
