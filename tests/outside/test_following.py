"""Every process is followed, however it began, and no CPU time goes missing without a word."""

import os
import resource
import shutil
import signal
import subprocess

import pytest

from recording import Run, long, wait_until

UNSUPPORTED = 77


@pytest.fixture
def family(record, program):
    """Records tests/outside/programs/family.c, and lets a daemon of its end afterwards."""
    path = program("outside/family")

    def run(*words, **launch):
        tokay = record.launch(path, *words, **launch)
        if tokay.wait() == UNSUPPORTED:
            record.finish(tokay, status=UNSUPPORTED)
            pytest.skip("this machine denies user namespaces")
        return record.finish(tokay)

    return run


def running_ms(run, pid=None):
    return sum(row["running_ms"] for row in run.threads if pid in (None, row["pid"]))


def only_child(run):
    ((pid, used_ms),) = run.said.items()
    (row,) = (row for row in run.info["processes"] if row["pid"] == int(pid))
    return row, used_ms


def assert_recorded(record, run, child, used_ms):
    assert running_ms(run, child["pid"]) > 0.8 * used_ms
    run.assert_cpu_time(running_ms(run), used_ms, under=0.05, over=0.25)
    if record.sampler == "inside":
        assert run.sampled_ms("child_work") > 0.7 * used_ms


def test_a_bare_clone(record, family):
    run = family("clone")
    child, used_ms = only_child(run)
    assert child["parent_pid"] == run.info["processes"][0]["pid"]
    assert_recorded(record, run, child, used_ms)


@pytest.mark.parametrize("way", ["fork", "exec", "clone"])
def test_a_child_that_cannot_reach_the_recorder(record, family, way):
    run = family("sandbox", way)
    child, used_ms = only_child(run)
    assert_recorded(record, run, child, used_ms)
    assert child["sampler"] == ("outside" if record.sampler == "inside" else "")
    assert child["no_agent_reason"]
    assert (child["command"] == "again work") == (way == "exec")
    assert ("has waits and CPU totals" in run.warnings) == (record.sampler == "tick")


@pytest.mark.parametrize("words", ["daemon", "sandbox daemon", "sandbox churn"])
def test_a_daemon_is_recorded_and_named(record, family, words):
    run = family(*words.split())
    child, used_ms = only_child(run)
    assert f"family (pid {child['pid']}) lives on" in run.warnings
    assert running_ms(run, child["pid"]) == pytest.approx(used_ms, rel=0.05)


def test_arguments_that_a_child_joins_into_one_are_its_command(family):
    child, _ = only_child(family("joined", 1, 100, "--type=a b/c"))
    assert child["name"] == "family"
    assert child["command"].endswith("/family joined 1 100 --type=a b/c")


def test_ids_from_a_pid_namespace_are_translated(family):
    run = family("nested", 1, 50)
    first, second, third = run.info["processes"]
    assert (second["parent_pid"], third["parent_pid"]) == (first["pid"], second["pid"])
    assert running_ms(run, third["pid"]) > 45


@pytest.mark.parametrize("way", ["fork", "unwaited"])
def test_children_that_end_before_they_can_be_sampled_are_counted(record, family, way):
    if way == "unwaited" and record.sampler == "tick":
        pytest.skip("without perf events, the kernel keeps no count of such children")
    run = family("sandbox", way, 100, 2)
    true_ms = sum(run.said.values())
    assert true_ms * 0.95 < running_ms(run) < true_ms * 1.5 + 40 + run.stolen_ms
    assert run.info["quality"]["missed_ms"] > 10
    assert "none" not in record.bare(record.tokay, "info", run.path).stdout.split("Lost")[1][:20]
    if record.sampler == "inside":
        assert {int(pid) for pid in run.said} < {row["pid"] for row in run.info["processes"]}


@pytest.mark.parametrize("way", ["unwaited", "nocldwait", "fork"])
def test_children_that_are_in_no_total_are_told_of(denied, build_program, way):
    denied.before_command = []
    run = denied(build_program("outside/programs/family.c", "-static"), way, 8, 25)
    assert run.info["quality"].get("may_lack_processes", False) == (way != "fork")
    assert ("family may have children that are missing" in run.warnings) == (way != "fork")
    lost = denied.bare(denied.tokay, "info", run.path).stdout.split("Lost")[1].splitlines()[0]
    assert ("perhaps some short processes" in lost) == (way != "fork")


def test_children_with_agents_need_no_total(family):
    assert "may_lack_processes" not in family("unwaited", 20, 1).info["quality"]


@pytest.mark.parametrize("options", [["--threads", "nothing"], ["--part-time", "100ms"]], ids=str)
def test_their_time_is_kept_with_a_filter_and_across_segments(family, options):
    run = family("sandbox", "fork", 80, 2, options=options)
    true_ms = sum(run.said.values())
    assert true_ms * 0.95 < running_ms(run) < true_ms * 1.5 + 40 + run.stolen_ms


def test_children_with_agents_are_not_counted_twice(record, family):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run = family("fork", 60, 3)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    with_tokay_ms = 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    assert 0.98 * sum(run.said.values()) < running_ms(run) < with_tokay_ms
    assert sum(1 for row in run.info["processes"] if row["pid"]) == 61


def test_what_is_missed_in_a_pause_is_not_shown(family):
    run = family("sandbox", "fork", 40, 2, options=["--paused"])
    assert running_ms(run) == run.info["quality"]["missed_ms"] == 0


def test_children_of_a_process_that_was_attached_to_are_counted(denied, program):
    script = f"echo; read line; {program('outside/family')} fork 100 2; echo; read line"
    shell = denied.start("sh", "-c", script)
    shell.stdout.readline()
    tokay = denied.attach(shell.pid)
    print(file=shell.stdin, flush=True)
    true_ms = sum(float(line.split()[1]) for line in iter(shell.stdout.readline, "\n"))
    run = denied.detach(tokay)
    denied.finish(shell, input="\n")
    # The kernel rounds each of its two counts down to 10 ms.
    assert true_ms - 30 < running_ms(run) < true_ms * 1.5 + 40


def test_many_programs_without_stacks_make_few_warnings(denied, build_program, folder):
    static = build_program("outside/programs/family.c", "-static")
    for number in range(12):
        os.link(static, folder / f"tool{number}")
    denied.before_command = []
    run = denied("sh", "-c", "for tool in ./tool*; do $tool work 1 15; done")
    assert len(run.info["warnings"]) <= 7
    reasons = {row["name"]: row["no_agent_reason"] for row in run.info["processes"]}
    assert {reasons[f"tool{number}"] for number in range(12)} == {"it is statically linked"}


def test_a_pause_turns_the_outside_sampler_off(by_perf, program):
    tokay = by_perf.launch(
        program("record/spin"), 200, "wait", options=["--paused", "--rate", 10000]
    )
    assert tokay.stdout.readline().startswith("work")
    tokay.send_signal(signal.SIGUSR1)

    def has_resumed():
        markers = by_perf.bare(by_perf.tokay, "markers", by_perf.path, status=None).stdout
        return "Recording paused" in markers

    wait_until(has_resumed, "the recording to resume")
    run = by_perf.finish(tokay, input="go on\n")
    run.assert_cpu_time(running_ms(run), run.said["afterwards"], 0.1)
    assert run.sampled_ms("main") > 0.7 * run.said["afterwards"]
    assert run.total_ms("(truncated)") < 2


def test_sixteen_descriptors_are_enough(record, program):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))

    run = record(program("record/spin"), 100, preexec_fn=limit)
    assert run.sampled_ms("work") > 30
    assert "the file changed" not in run.warnings
    run = record(program("outside/family"), "fork", 3, 50, preexec_fn=limit)
    true_ms = sum(run.said.values())
    assert 0.95 * true_ms < running_ms(run) < 1.3 * true_ms + run.stolen_ms
    assert "lives on" not in run.warnings


@pytest.mark.parametrize("limit", [16, long(11), long(13), long(24), long(64)])
def test_short_of_descriptors_each_process_counts_once(record, program, limit):
    # The agents of the shell's children take the descriptors, before those run their programs.
    child = f"for ((k = 0; k < 5000; k++)); do :; done; exec {program('outside/family')} work 1 20"
    script = f"for i in 1 2 3 4 5 6 7 8; do ({child}) & done; wait"
    run = record(
        "bash",
        "-c",
        script,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)),
    )
    rows = [row for row in run.info["processes"] if row["pid"]]
    assert len(rows) == len({row["pid"] for row in rows})
    true_ms = sum(run.said.values())
    assert 0.95 * true_ms < running_ms(run) < 1.1 * true_ms + 20 + run.stolen_ms
    assert not any("did not start" in (row.get("no_agent_reason") or "") for row in rows)


@pytest.mark.parametrize("sampler", ["auto", "ptrace"])
def test_under_gvisor(prefix, program, build_program, folder, sampler):
    if not shutil.which("runsc") or os.geteuid():
        pytest.skip("needs gVisor's runsc, and root")
    runsc = ["runsc", f"--root={folder}/state", "--network=none", "--ignore-cgroups", "do"]
    runsc.append("--force-overlay=false")
    record = [
        prefix / "bin" / "tokay",
        "record",
        "-q",
        f"--sampler={sampler}",
        "-o",
        folder / "out",
    ]
    static = build_program("outside/programs/family.c", "-static", name="static")
    script = f"{program('outside/family')} work 1 200; {static} work 1 200; true"
    command = [*runsc, *record, "sh", "-c", script]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    run = Run(record[0], folder / "out", done.stdout)
    assert [row["name"] for row in run.info["processes"] if row["pid"]] == [
        "sh",
        "family",
        "static",
    ]
    assert run.sampled_ms("child_work") > 100
    assert running_ms(run) > 0.8 * sum(run.said.values())
