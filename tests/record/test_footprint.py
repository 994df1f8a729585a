"""The agent leaves a program its memory and its limits, and does not show in what it prints."""

import resource
import shutil
import subprocess

import pytest

MB = 1024  # /proc counts kilobytes.


def under(limit, most):
    return {"preexec_fn": lambda: resource.setrlimit(limit, (most, most))}


@pytest.mark.parametrize("when", ["before", "after"])
def test_mlockall_locks_the_programs_memory_alone(record, program, when):
    command, limit = [program("record/locked"), 100, when], under(resource.RLIMIT_MEMLOCK, 8 << 20)
    alone, run = record.bare(*command, **limit), record(*command, **limit)
    assert run.said["VmLck"] - alone.said["VmLck"] < 1 * MB
    assert run.said["VmRSS"] - alone.said["VmRSS"] < 15 * MB
    assert run.sampled_ms("work") > 50


def test_address_space_grows_with_the_threads(record, program):
    def added(threads):
        command = [program("record/locked"), threads, "never"]
        return record(*command).said["VmSize"] - record.bare(*command).said["VmSize"]

    assert added(1) < 3 * MB
    assert added(100) < 30 * MB


@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA], ids=["-v", "-d"])
def test_a_thousand_threads_fit_where_they_fit_alone(record, program, limit):
    run = record(program("record/locked"), 1000, "never", **under(limit, 200 << 20))
    assert sum(bool(thread["tid"]) for thread in run.threads) == 1001
    assert run.info["quality"]["lost_markers"] == 0
    assert run.sampled_ms("work") > 50


@pytest.mark.parametrize(
    "script",
    ["ldd /bin/true", "LD_TRACE_LOADED_OBJECTS=1 /bin/true", "$LOADER --list /bin/true"],
)
def test_the_loader_does_not_list_the_agent(record_once, script):
    loader = subprocess.check_output(["ldd", "/bin/true"], text=True).split()[-2]
    run = record_once.unharmed("sh", "-c", f"{script} | cut -d '(' -f 1", env={"LOADER": loader})
    assert "libc.so" in run.stdout


def test_data_beside_the_code_is_not_taken_for_a_system_call(record, build_program):
    built = build_program("record/programs/code_in_data.c", "-Wl,-z,noseparate-code")
    assert record(built).info["sampler"] == record.sampler


def test_a_sanitizer_that_is_preloaded_comes_first(record_once):
    runtime = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True).strip()
    record_once.unharmed("env", f"LD_PRELOAD={runtime}", "ASAN_OPTIONS=detect_leaks=0", "true")


@pytest.mark.parametrize("how", ["attach", "seize"])
def test_a_parent_that_attaches_sees_no_sample(record, program, how):
    run = record.unharmed(program("record/attacher"), how, options=["--rate", 10000])
    assert "stopped by 10\n" in run.stdout


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.parametrize(
    ("words", "logs"),
    [
        (["--env-file", "e.env", "--prof", "a.js"], 1),
        (["--env-file", "e.env", "a.js", "--prof", "--log-level=1"], 0),
        (["--input-type", "commonjs", "--log-code", "-e", "1"], 1),
    ],
)
def test_node_writes_the_log_that_it_is_asked_for_and_no_other(record_once, folder, words, logs):
    (folder / "e.env").write_text("A=1\n")
    (folder / "a.js").write_text("for (let i = 0; i < 1e7; i++);\n")
    record_once(shutil.which("node"), *words)
    found = list(folder.glob("isolate-*.log"))
    assert len(found) == logs
    assert all(log.read_text().startswith("v8-version") for log in found)
    assert all("code-creation" in log.read_text() for log in found)
