"""When tokay itself goes wrong, or is given rubbish, the program is unhurt and the file opens."""

import random
import re
import signal
import subprocess

import pytest

from recording import Run, long, wait_until

# Each line waits for the test, and then makes processes and threads.
STEPS = "while read line; do ./n5_names && echo 1; ./spin 3 | wc -l; done; echo finished"


@pytest.mark.parametrize("seed", range(3))
def test_the_recorder_is_stopped_and_killed_at_random(record, program, seed):
    program("record/n5_names")
    program("record/spin")
    chance = random.Random(seed)
    tokay = record.launch("sh", "-c", "echo ready; " + STEPS)
    assert tokay.stdout.readline() == "ready\n"
    wait_until(record.path.exists, "the file")
    last = chance.randrange(2, 10)
    for step in range(12):
        print(file=tokay.stdin, flush=True)
        if step <= last:
            tokay.send_signal(
                signal.SIGKILL if step == last else chance.choice([signal.SIGSTOP, signal.SIGCONT])
            )
        assert tokay.stdout.readline() == tokay.stdout.readline() == "1\n"
    tokay.wait()
    run = record.finish(tokay, status=-signal.SIGKILL)
    assert (run.stdout, run.stderr) == ("finished\n", "")
    assert not run.info["complete"]


def starve(record, tokay):
    record.bare("prlimit", f"--pid={tokay.pid}", f"--as={16 << 20}")


def crash(record, tokay):
    tokay.send_signal(signal.SIGSEGV)


@pytest.mark.parametrize(
    "options", [[], long(["--sampler=ptrace"]), long(["--wait-children"])], ids=str
)
@pytest.mark.parametrize(("fault", "cause"), [(starve, "memory"), (crash, "has crashed")])
def test_a_recorder_that_fails_still_ends_as_the_program_does(record_once, fault, cause, options):
    script = "trap 'exit 7' TERM; echo ready; while [ -d $PWD ]; do /bin/true; done"
    tokay = record_once.launch("sh", "-c", script, options=options)
    assert tokay.stdout.readline() == "ready\n"
    wait_until(record_once.path.exists, "the file")
    fault(record_once, tokay)
    assert any(cause in line for line in tokay.stderr)
    tokay.terminate()
    run = record_once.finish(tokay, status=7)
    assert not run.info["complete"]
    assert not re.search(r"Lost +none", record_once.bare(run.tokay, "info", run.path).stdout)


def test_a_flight_recorder_that_fails_keeps_its_signals_from_the_program(record_once):
    tokay = record_once.launch("sh", "-c", "echo ready; exec cat", options=["--keep-last=10s"])
    assert tokay.stdout.readline() == "ready\n"
    crash(record_once, tokay)
    assert any("the recording stops there" in line for line in tokay.stderr)
    tokay.send_signal(signal.SIGUSR2)
    tokay.terminate()
    tokay.wait()
    record_once.finish(tokay, status=-signal.SIGTERM)


@pytest.mark.parametrize("seed", range(4))
def test_the_program_scribbles_over_the_shared_memory(record, program, seed):
    program("record/libfirst.so")
    run = record(program("record/scribbler"), seed, options=["--rate", 5000])
    assert run.stdout == "finished\n"
    assert run.info["complete"]
    assert "wrote over the memory" in run.warnings


def section(path, name):
    headers = subprocess.check_output(["readelf", "-SW", path], text=True)
    offset, size = re.search(rf" {name} +\w+ +\w+ (\w+) (\w+)", headers).groups()
    return range(int(offset, 16), int(offset, 16) + int(size, 16))


@pytest.mark.parametrize("name", [".eh_frame", ".eh_frame_hdr"])
def test_libraries_with_broken_unwind_tables(record, program, folder, name):
    whole = program("record/libfirst.so")
    places, libraries = section(whole, name), []
    for seed in range(5):
        chance, data = random.Random(seed), bytearray(whole.read_bytes())
        for place in chance.sample(places, len(places) // (seed * 3 + 1)):
            data[place] = chance.randrange(256)
        libraries.append(folder / f"libbroken{seed}.so")
        libraries[-1].write_bytes(data)
        libraries[-1].chmod(0o755)
    run = record(program("record/load_each"), 1, 40, *libraries)
    assert run.sampled_ms("first_inner") > 100
    assert {stack[0] for stack in run.stacks()} <= {"_start", "(truncated)", "(unsampled)"}


def test_a_real_recording_with_a_cut_or_a_flipped_bit(record_once, program, folder):
    whole = record_once(program("record/spin"), 50).path.read_bytes()
    chance, damaged = random.Random(0), Run(record_once.tokay, folder / "damaged.tokay")
    for _ in range(10):
        at = chance.randrange(len(whole) // 2, len(whole))
        for data in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
            damaged.path.write_bytes(data)
            info = damaged.json("info")
            assert not info["complete"]
            assert re.search(r"byte \d+", "\n".join(info["warnings"]))


def test_other_users_can_reach_neither_the_memory_nor_the_file(record_once):
    run = record_once("sh", "-c", "grep -o ' rw-s .*' /proc/$$/maps; ls -l /proc/$$/fd")
    # Memory with no name, of which the process keeps no descriptor.
    assert {line.split(maxsplit=4)[4] for line in run.stdout.splitlines() if "rw-s" in line} == {
        "/memfd:tokay (deleted)"
    }
    assert "-> /memfd" not in run.stdout
    assert run.path.stat().st_mode & 0o077 == 0
