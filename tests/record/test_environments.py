"""tokay records wherever the program runs, or says why it cannot, and ends as the program does."""

import json
import os
import resource
import signal

import pytest

from recording import wait_until


def unshare_or_skip(record, *options):
    command = ["unshare", "--map-root-user", "--fork", *options]
    if record.bare(*command, "true", status=None).status:
        pytest.skip(f"this machine denies unshare {' '.join(options)}")
    return command


def limited(which, value):
    return {"preexec_fn": lambda: resource.setrlimit(which, (value, value))}


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGTERM, signal.SIGPIPE, 40])
def test_tokay_dies_of_the_programs_signal_after_its_summary(record_once, number):
    command = [record_once.tokay, "record", "sh", "-c", f"kill -{int(number)} $$"]
    run = record_once.bare(*command, status=-number)
    assert run.info["complete"]
    assert "tokay tree" in run.stderr


def test_tokay_dumps_no_core_of_its_own(record_once):
    most = resource.getrlimit(resource.RLIMIT_CORE)[1]
    script = "ulimit -c 0; kill -ABRT $$"
    with record_once.launch("sh", "-c", script, **limited(resource.RLIMIT_CORE, most)) as tokay:
        end = os.waitid(os.P_PID, tokay.pid, os.WEXITED | os.WNOWAIT)
    assert (end.si_code, end.si_status) == (os.CLD_KILLED, signal.SIGABRT)


def test_ctrl_c_stops_a_shells_loop(record_once):
    loop = f"for i in 1 2; do {record_once.tokay} record -q sh -c 'echo $0; exec cat' $i; done"
    shell = record_once.start("bash", "-c", loop)
    assert shell.stdout.readline() == "1\n"
    wait_until(record_once.path.exists, "the file")
    os.killpg(shell.pid, signal.SIGINT)
    run = record_once.finish(shell, status=-signal.SIGINT)
    assert run.stdout == ""
    assert run.info["complete"]


def test_a_small_stack_limit_is_the_programs_alone(record, program):
    script = f"ulimit -s >&2; exec {program('record/spin')} 100"
    command = [record.tokay, "record", "sh", "-c", script]
    run = record.bare(*command, **limited(resource.RLIMIT_STACK, 64 << 10))
    assert run.stderr.startswith("64\n")
    assert run.total_ms("work") > 30


def test_a_foreign_proc_is_named_by_record_and_doctor(record_once, folder):
    unshare = unshare_or_skip(record_once, "--pid")
    run = record_once.bare(*unshare, record_once.tokay, "record", "touch", "ran", status=1)
    assert "/proc belongs to another pid namespace" in run.stderr
    assert os.listdir(folder) == []
    doctor = record_once.bare(*unshare, record_once.tokay, "doctor", "--json", status=1)
    (check,) = (row for row in json.loads(doctor.stdout)["checks"] if row["name"] == "Processes")
    assert "--mount-proc" in check["text"]
    record_once.bare(*unshare, "--mount-proc", record_once.tokay, "record", "true")


def test_an_old_version_number_does_not_rule_out_perf_events(record):
    doctor = record.bare("setarch", "--uname-2.6", record.tokay, "doctor", "--json")
    assert json.loads(doctor.stdout)["sampler"] == record.sampler


@pytest.mark.parametrize("offset_s", [-10, 100000])
def test_from_outside_in_a_time_namespace(record_once, program, offset_s):
    if record_once.sampler != "inside":
        pytest.skip("this machine denies perf events")
    unshare = unshare_or_skip(record_once, "--time", f"--monotonic={offset_s}")
    command = [record_once.tokay, "record", "--sampler=outside", program("record/spin"), 100]
    run = record_once.bare(*unshare, *command)
    assert run.sampled_ms("work") > 85
    assert run.sampled_ms("work", "--range", "0:1ms") < 2


def test_a_limit_on_address_space(record, program):
    run = record(program("record/n5_names"), **limited(resource.RLIMIT_AS, 200 << 20))
    assert run.info["sampler"] == record.sampler
    assert len(run.threads) == 4
    run = record(program("record/spin"), 100, **limited(resource.RLIMIT_AS, 200 << 20))
    assert run.sampled_ms("work") > 30


@pytest.mark.skipif(os.cpu_count() > 12, reason="the perf rings alone take too much")
def test_little_address_space_is_enough(record_once, program):
    size = (16 + 2 * os.cpu_count()) << 20
    script = f"{program('record/spin')} 50; exit 7"
    run = record_once("sh", "-c", script, status=7, **limited(resource.RLIMIT_AS, size))
    assert run.info["complete"]
    assert run.total_ms("work") > 20 or record_once.sampler == "tick"
