"""What `tokay record` and `tokay doctor` say, and how they take bad input."""

import json
import os
import re
import shutil

import pytest


def one_line(run):
    (line,) = run.stderr.splitlines()
    assert line.startswith("tokay: ")
    return line


def test_the_summary_says_what_was_recorded_and_what_to_type(record, program):
    run = record.bare(record.tokay, "record", "-o", "my run", program("record/spin"), 200)
    assert re.search(r"\d+ samples of 1 thread .* [\d,]+ Hz", run.stderr)
    assert "spin" in run.stderr
    assert "tokay tree 'my run'" in run.stderr


def test_verbose_logs_the_start_each_thread_and_the_end(record, program):
    run = record.bare(record.tokay, "record", "-v", program("record/n5_names"))
    assert f"with the {record.sampler} sampler" in run.stderr
    assert len(re.findall(r"thread \d+ .* added", run.stderr)) == 4
    assert re.search(r"sampling finished: \d+ samples of 4 threads", run.stderr)


def test_no_samples_is_a_warning_with_a_cause(record):
    run = record("true", options=["--rate", 1])
    assert "no samples: the program used too little CPU time" in run.stderr


@pytest.mark.parametrize("record", ["tick"], indirect=True)
def test_no_samples_after_much_work_is_not_blamed_on_too_little(record, build_program):
    run = record(build_program("record/programs/spin.c", "-static"), 100)
    assert "no samples: spin could not be sampled: it is statically linked" in run.stderr


def test_streams_and_status_are_the_programs(record):
    run = record.unharmed(
        "sh", "-c", "cat; echo oops >&2; ls /proc/$$/fd; exit 42", input="in\n", status=42
    )
    assert run.stdout == "in\n0\n1\n2\n"


def test_an_existing_recording_is_never_lost(record_once, folder):
    record_once("true")
    first = record_once.path.read_bytes()
    record_once("no-such-command", status=127)
    assert record_once.path.read_bytes() == first
    record_once("true")
    assert (folder / "profile.tokay.old").read_bytes() == first
    assert sorted(os.listdir(folder)) == ["profile.tokay", "profile.tokay.old"]
    assert record_once.path.stat().st_mode & 0o777 == 0o600


def test_a_recording_opens_without_the_binaries(record, program):
    spin = program("record/spin")
    run = record(spin, 200)
    spin.unlink()
    assert run.total_ms("work") > 100


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["no-such-command"], 127, "no-such-command: command not found"),
        (["./absent"], 127, "./absent: cannot run: No such file"),
        (["/etc/passwd"], 126, "/etc/passwd: cannot run: Permission denied"),
        (["/tmp"], 126, "/tmp: cannot run"),
        (["-o", "/no/folder/x", "touch", "ran"], 1, "/no/folder/x: cannot write"),
        (["-o", "/usr/x", "touch", "ran"], 1, "/usr/x: cannot write: Permission denied"),
        (["-o", "/dev/full", "touch", "ran"], 1, "No space left"),
        (["--rte", "10", "touch", "ran"], 2, "--rate"),
        (["--rate", "0", "touch", "ran"], 2, "--rate"),
        (["--duration", "soon", "touch", "ran"], 2, "--duration"),
        (["--sampler", "tik", "touch", "ran"], 2, "tick"),
        ([], 2, "CMD"),
    ],
)
def test_bad_input_is_one_line_before_anything_runs(record_once, folder, arguments, status, words):
    run = record_once.bare(record_once.tokay, "record", *arguments, status=status)
    assert words in one_line(run)
    assert os.listdir(folder) == []


@pytest.mark.parametrize("record", ["tick"], indirect=True)
def test_a_sampler_that_is_denied_is_an_error(record):
    run = record("true", options=["--sampler", "inside"], status=1)
    assert "needs perf events" in one_line(run)


@pytest.mark.parametrize("record", ["tick"], indirect=True)
def test_a_program_that_cannot_take_the_agent_still_runs(record, build_program):
    run = record(build_program("record/programs/spin.c", "-static"), 50)
    assert run.said["work"] >= 50
    assert "statically linked" in run.warnings
    assert run.threads[0]["running_ms"] >= 50


def test_doctor_names_the_sampler_that_record_uses(record):
    checkup = json.loads(record.bare(record.tokay, "doctor", "--json").stdout)
    assert checkup["sampler"] == record("true").info["sampler"] == record.sampler
    (timers,) = (check for check in checkup["checks"] if check["name"] == "Running threads")
    assert timers["ok"] == (record.sampler == "inside")
    assert timers["text"] in record.bare(record.tokay, "doctor").stdout


def test_a_missing_agent_is_told(record_once, folder):
    (folder / "bin").mkdir()
    alone = shutil.copy(record_once.tokay, folder / "bin")
    assert "Install tokay again" in record_once.bare(alone, "doctor", status=1).stdout
    assert "libtokay-agent.so" in one_line(record_once.bare(alone, "record", "true", status=1))
