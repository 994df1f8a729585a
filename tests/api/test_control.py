"""A program records itself: tokay_start and its kin, and TOKAY_STARTUP."""

import shutil
import subprocess

import pytest

from described import markers, paths_to
from recording import TESTS, Run, wait_until

WORK_MS = 250


def saved(run, name):
    return Run(run.tokay, run.path.with_name(name), run.stdout)


def assert_sampled(run, function):
    assert run.sampled_ms(function) == pytest.approx(WORK_MS, rel=0.25)


def test_threads_that_exist_are_adopted_again_and_again(record, linked):
    first = record.bare(*linked("control", "adopt"))
    second = saved(first, "second.tokay")
    for run in (first, second):
        assert run.info["complete"]
        assert run.info["sampler"] == record.sampler
        assert_sampled(run, "old_work")
        assert_sampled(run, "young_work")
        assert run.total_ms("before") == 0
        old = run.thread("an old thread with a long name")
        assert old["running_ms"] == pytest.approx(WORK_MS, rel=0.1)
        assert paths_to(run, "old_work", below="start_thread") == {"old > Older than the recording"}
        assert ("worked", old["index"]) in [(row["name"], row["thread"]) for row in markers(run)]
        asleep = ("--state", "all", "--threads", "sleeper")
        assert paths_to(run, "poll", *asleep, below="start_thread") == {"sleeper"}
        assert run.thread("resting")["idle_ms"] > 100
    sleeper = second.thread("sleeper")
    assert sleeper["blocked_ms"] + sleeper["idle_ms"] < second.info["duration_ms"] - 400


def test_starting_again_from_any_thread_leaves_nothing_behind(record, linked):
    run = record.bare(*linked("control", "again"))
    assert [marker["name"] for marker in markers(run)] == ["once"]
    assert paths_to(run, "start_and_stop", below="clone3") == {"start_thread"}
    assert run.info["quality"]["truncated"] == 0


def test_starts_and_stops_do_no_harm_while_threads_come_and_go(record, linked):
    run = record.bare(*linked("control", "busy"))
    assert "wrote over" not in run.warnings
    assert len({thread["tid"] for thread in run.threads}) == len(run.threads)
    assert "brief" in [thread["name"] for thread in run.threads]


@pytest.mark.parametrize("under_record", [False, True])
def test_pause_resume_and_save(record_once, linked, under_record):
    run = (record_once if under_record else record_once.bare)(*linked("control", "pause"))
    early, late = saved(run, "early.tokay"), saved(run, "late.tokay")
    assert early.info["complete"]
    assert late.info["complete"]
    assert_sampled(early, "first")
    assert early.total_ms("second") == 0
    assert_sampled(late, "first")
    assert_sampled(late, "second")
    # A shared recording goes on after the stop.
    assert late.total_ms("unwanted") == pytest.approx(WORK_MS * under_record, rel=0.25)
    assert "unwanted" not in [marker["name"] for marker in markers(late)]
    if under_record:
        assert_sampled(run, "unwanted")


def test_start_and_stop_bracket_a_paused_recording(record_once, linked):
    run = record_once(*linked("control", "bracket"), options=["--paused"])
    assert_sampled(run, "first")
    assert run.total_ms("unwanted") == 0


def test_every_option_is_taken(record_once, linked):
    run = record_once.bare(*linked("control", "options"))
    assert (run.info["sampler"], run.info["interval_ms"]) == ("tick", 10)
    assert [thread["name"] for thread in run.threads] == ["control"]
    assert run.total_ms("unwanted") == 0
    assert_sampled(run, "first")


def test_calls_out_of_order_give_errors(record_once, linked):
    assert record_once.bare(*linked("control", "misuse")).stdout.splitlines() == [
        *["nothing is being recorded"] * 4,
        "options->size must be sizeof(struct tokay_options)",
        "the options ask for something that this version of libtokay lacks",
        "--rate: '99999999' is too large: the most is 20000",
        "missing/a.tokay: cannot write: No such file or directory",
        "ok",
        "a recording is under way already",
        "the recording needs a file name",
        "missing/b.tokay: cannot write: No such file or directory",
        *["the process has no descriptor to spare"] * 2,
        "ok",
        "nothing is being recorded",
    ]


@pytest.mark.parametrize("case", ["no_child", "reaper"])
def test_h16_the_helper_is_no_child_and_no_thread(record_once, linked, case):
    record_once.bare(*linked("control", case))


def test_a_daemon_is_recorded_to_its_exit_with_its_child(record_once, linked):
    run = record_once.bare(*linked("control", "daemon"))
    assert run.info["complete"]
    assert_sampled(run, "first")
    assert_sampled(run, "second")


def test_the_recording_outlives_a_crash(record_once, linked):
    run = record_once.bare(*linked("control", "crash"), status=-9)
    wait_until(lambda: run.json("info")["complete"], "the helper")
    assert_sampled(run, "first")
    assert "fatal request" in [marker["name"] for marker in markers(run)]


def test_a_library_that_is_loaded_later_is_hooked(record, linked, program):
    program("api/libplugin.so")
    run = record.bare(*linked("control", "plugin"))
    assert_sampled(run, "plugin_work")
    assert run.thread("plugin")


@pytest.mark.parametrize("flags", ["-no-pie -fno-pie", "-fno-plt -Wl,-z,now"])
def test_hooks_reach_a_program_however_it_is_linked(record_once, build_program, prefix, flags):
    library = prefix / "lib"
    link = [f"-I{TESTS.parent / 'include'}", f"-L{library}"]
    built = build_program("api/programs/control.c", *flags.split(), *link, "-ltokay")
    run = record_once.bare(built, "adopt", env={"LD_LIBRARY_PATH": str(library)})
    assert_sampled(run, "young_work")


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_h11_a_sanitized_program_gets_an_error(record_once, build_program, prefix, sanitizer):
    library = prefix / "lib"
    link = [f"-I{TESTS.parent / 'include'}", f"-L{library}", "-ltokay"]
    built = build_program("api/programs/labels.c", "-O0", f"-fsanitize={sanitizer}", *link)
    variables = {"LD_LIBRARY_PATH": str(library), "TOKAY_STARTUP": "1"}
    (line,) = record_once.bare(built, "apart", env=variables).stderr.splitlines()
    assert "a sanitizer cannot record itself" in line


def test_startup_records_a_linked_program_whole(record, linked):
    variables = {"TOKAY_STARTUP": "1", "TOKAY_OUTPUT": "a b.tokay", "TOKAY_OPTIONS": "--rate 500"}
    run = saved(record.bare(*linked("control", "work"), env=variables), "a b.tokay")
    assert (run.info["complete"], run.info["interval_ms"]) == (True, 2)
    assert run.info["command"].endswith("control work")
    assert_sampled(run, "first")


def test_a_failed_startup_is_told_and_the_program_runs(record_once, linked):
    variables = {"TOKAY_STARTUP": "1", "TOKAY_OUTPUT": "missing/a.tokay"}
    run = record_once.bare(*linked("control", "work"), env=variables)
    assert run.stderr == (
        "tokay: TOKAY_STARTUP: missing/a.tokay: cannot write: No such file or directory\n"
    )
    assert "first" in run.said


def test_the_library_alone_runs_and_says_what_it_lacks(record_once, program, prefix, folder):
    shutil.copy(prefix / "lib" / "libtokay.so.0", folder)
    variables = {"LD_LIBRARY_PATH": ".", "TOKAY_STARTUP": "1"}
    run = record_once.bare(program("api/labels"), "depths", env=variables)
    assert "libtokay needs the rest of tokay to record" in run.stderr


def test_the_library_needs_libc_alone(prefix):
    dynamic = subprocess.check_output(["readelf", "-d", prefix / "lib/libtokay.so.0"], text=True)
    assert [line.split()[-1] for line in dynamic.splitlines() if "NEEDED" in line] == [
        "[libc.so.6]"
    ]
