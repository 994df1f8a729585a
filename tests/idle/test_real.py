"""Parked workers are idle, a build's wait is not, and a turn that never ends is a jank."""

import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def janks(run):
    markers = run.json("markers", "--stacks")["markers"]
    return [marker for marker in markers if marker["name"] == "Jank"]


def unfinished(run):
    return [jank for jank in janks(run) if jank["text"].endswith("unfinished")]


def total(threads, state):
    return sum(thread[f"{state}_ms"] for thread in threads)


@pytest.mark.parametrize("way", ["hangs", "thread-hangs"])
def test_a_turn_that_never_ends_is_an_unfinished_jank(record_once, program, way):
    run = record_once(program("idle/ending"), way, status=None)
    (jank,) = unfinished(run)
    assert jank["text"] == "deadlock, blocked, unfinished"
    assert jank["end_ms"] - jank["start_ms"] > 250
    assert "deadlock" in str(jank["stack"])


@pytest.mark.parametrize("way", ["leaves-the-loop", "killed-after-the-loop"])
def test_work_after_the_loop_is_no_turn(record_once, program, way):
    run = record_once(program("idle/ending"), way, status=None)
    assert run.total_ms("clean_up", "--state", "blocked") > 150
    assert unfinished(run) == []


def test_make_is_blocked_while_it_waits_for_a_job(record_once):
    jobs = "a b c d e f g h"
    (record_once.folder / "Makefile").write_text(f"all: {jobs}\n{jobs}:\n\tsleep 0.1\n")
    run = record_once("make", "-j2")
    assert janks(run) == []
    assert total(run.threads, "idle") == 0


def test_gos_parked_threads_are_idle(record_once):
    if not shutil.which("go"):
        pytest.skip("go is not installed")
    built = record_once.folder / "parked"
    subprocess.run(["go", "build", "-o", built, HERE / "parked.go"], check=True, umask=0o022)
    run = record_once(built)
    assert total(run.threads, "idle") > 400
    assert run.sampled_ms("runtime.futex", "--state", "blocked") < 100
    assert janks(run) == []


def test_pythons_executor_is_idle_between_jobs(record_once):
    script = (
        "import concurrent.futures, time\n"
        "with concurrent.futures.ThreadPoolExecutor(1) as pool:\n"
        "    pool.submit(time.sleep, 0.2).result()\n"
        "    time.sleep(0.5)\n"
    )
    main, worker = record_once("/usr/bin/python3", "-c", script).threads
    assert main["idle_ms"] == 0
    assert worker["idle_ms"] > 400
    assert 150 < worker["blocked_ms"] < 350
