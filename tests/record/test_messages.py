"""Warnings are told once and briefly, and a slip of the hand gets a hint and loses nothing."""

import os
import re

import pytest


def report(record, name, *words):
    return record.bare(record.tokay, name, "profile.tokay", *words)


def test_record_and_info_show_a_warning_and_reports_count_it(record_once):
    words = "keeps in step with the clock"
    assert record_once("true", options=["--sampler=tick"]).stderr.count(words) == 1
    loud = record_once.bare(record_once.tokay, "record", "--sampler=tick", "true")
    assert loud.stderr.count(words) == 1
    info = report(record_once, "info")
    assert (info.stdout.count(words), info.stderr) == (1, "")
    assert re.fullmatch(
        r"tokay: profile.tokay has \d warnings?; 'tokay info' \w+ \w+\n",
        report(record_once, "top").stderr,
    )
    assert report(record_once, "top", "-q").stderr == ""


def test_a_cut_file_with_many_warnings_shows_a_few_and_the_cut(record_once, folder):
    record_once("true", options=["--sampler=tick"])
    copies = [f"{number}.tokay" for number in range(20)]
    for name in copies:
        os.link(record_once.path, folder / name)
    record_once.path.unlink()
    record_once.bare(record_once.tokay, "merge", *copies, "-o", "profile.tokay")
    os.truncate(record_once.path, record_once.path.stat().st_size - 1)
    *shown, cut, rest = report(record_once, "top", "-q").stderr.splitlines()
    assert len(shown) == 4
    assert "shown up to there" in cut
    assert re.search(r"\d\d more warnings; 'tokay info' lists them", rest)


def test_processes_that_live_on_share_a_line(record_once):
    child = "sh -c 'echo; exec >&- 2>&-; read line <&3'"
    script = f"exec 3<&0; for i in 1 2 3 4 5 6 7 8; do {child} & done | head -n 8"
    tokay = record_once.launch("sh", "-c", script)
    assert tokay.wait() == 0
    (line,) = (line for line in record_once.finish(tokay).stderr.splitlines() if " live" in line)
    assert line.count("sh (pid ") == 5
    assert "and 3 more live on" in line


def test_a_daemon_that_has_yet_to_work_is_given_as_the_cause_of_no_samples(record):
    tokay = record.launch("sh", "-c", "exec 3<&0; (exec >&- 2>&-; read line <&3) &")
    assert tokay.wait() == 0
    stderr = record.finish(tokay).stderr
    assert "lives on" in stderr
    assert "too little CPU time" not in stderr


def test_a_file_that_is_no_recording_is_never_replaced(record_once, folder):
    (folder / "script").write_text("echo ran\n")
    run = record_once("sh", "./script", options=["-o", "script"], status=2)
    assert "script is a file that the command uses" in run.stderr
    assert os.listdir(folder) == ["script"]

    assert "script was not a recording" in record_once("true", options=["-o", "script"]).stderr
    for _ in range(2):
        assert "not a recording" not in record_once("true", options=["-o", "script"]).stderr
    assert sorted(os.listdir(folder)) == ["script", "script.old", "script.old.2"]
    assert (folder / "script.old").read_text() == "echo ran\n"


@pytest.mark.parametrize(
    ("words", "status", "hint"),
    [
        (["record", "app"], 127, "the one in this folder is ./app"),
        (["record", "ls -l"], 127, "leave out the quotes"),
        (["./app"], 2, "'record' to run it"),
        (["report"], 2, "'top' and 'tree'"),
        (["record", "--duration", 30, "true"], 0, "--duration 30 is 30 ms; for seconds, write 30s"),
        (["record", "--keep-last", 5, "true"], 0, "--keep-last 5 is 5 ms; for seconds, write 5s"),
    ],
)
def test_a_common_slip_gets_a_hint(record_once, folder, words, status, hint):
    (folder / "app").touch(0o755)
    assert hint in record_once.bare(record_once.tokay, *words, status=status).stderr


def test_a_heading_and_a_share_are_of_the_whole_that_they_name(record_once):
    run = record_once("sh", "-c", "sleep 0.1")
    heading = report(record_once, "top").stdout.partition("\n\n")[0]
    assert "blocked" in heading
    assert report(record_once, "butterfly", "/nanosleep/").stdout.startswith(heading + "\n\n")

    unnamed, stacks = run.info["quality"]["unnamed"], run.info["sample_count"]
    share = re.search(r"Unnamed +([\d.]+)% of stacks", report(record_once, "info").stdout)
    assert float(share[1]) == pytest.approx(100 * unnamed / stacks, abs=0.06)
