"""No recording is lost to another, or to the program."""

import os
import re
import resource
import shutil
import subprocess

import pytest

from recording import Run, long, wait_until


def named_in_summary(record, run):
    return Run(record.tokay, record.folder / re.search(r"tokay tree (\S+)", run.stderr)[1])


@pytest.mark.parametrize("option", [[], ["-o", "profile-of-it"]], ids=["default", "named"])
def test_recordings_made_at_once_all_survive(record_once, option):
    script = "echo started; read line; : {}"
    commands = [["sh", "-c", script.format(f"number{n}")] for n in range(4)]
    tokays = [record_once.start(record_once.tokay, "record", *option, "--", *c) for c in commands]
    assert [tokay.stdout.readline() for tokay in tokays] == ["started\n"] * 4
    for number, tokay in enumerate(tokays):
        run = named_in_summary(record_once, record_once.finish(tokay, input="\n"))
        assert run.path.name.startswith("profile")
        assert f"number{number}" in run.info["command"]
    assert len(list(record_once.folder.iterdir())) == 4


def test_one_after_another_they_keep_the_name(record_once):
    for word in ("first", "second"):
        run = record_once("true", word)
    assert run.info["command"] == "true second"
    assert {file.name for file in record_once.folder.iterdir()} == {
        "profile.tokay",
        "profile.tokay.old",
    }


@pytest.mark.skipif(not shutil.which("runsc") or os.geteuid(), reason="needs runsc, and root")
def test_they_keep_the_name_under_gvisor_too(prefix, folder):
    runsc = ["runsc", f"--root={folder}/state", "--network=none", "--ignore-cgroups", "do"]
    script = f"for i in 1 2; do {prefix}/bin/tokay record -q true; done 2>&1; echo profile*"
    output = subprocess.check_output([*runsc, "sh", "-c", script], cwd=folder, text=True)
    assert "another tokay" not in output
    assert output.endswith("\nprofile.tokay profile.tokay.old\n")


@pytest.mark.parametrize(
    "deed",
    ["rm -f out/*", "rm -r out", "mv out elsewhere", "rm out/*; echo mine >out/profile.tokay"],
)
def test_a_file_that_the_program_deletes_is_written_again(record_once, program, folder, deed):
    (folder / "out").mkdir()
    (folder / "out").chmod(0o777)
    script = f"until [ -e out/profile.tokay ]; do :; done; {deed}; {program('record/spin')} 100"
    record_once("sh", "-c", script, options=["-o", "out/profile.tokay"])
    run = Run(record_once.tokay, folder / "out" / "profile.tokay")
    assert run.sampled_ms("work") > 50
    assert run.info["complete"]
    if "mine" in deed:
        assert (folder / "out" / "profile.tokay.old").read_text() == "mine\n"


def disturbed_by(record, deed, spin, **launch):
    """Starts a program that does `deed` to the file, works, and prints what the file has then."""
    script = f"read line; {deed}; {spin} >/dev/null; tr -cd A-Z <profile.tokay"
    tokay = record.launch("sh", "-c", script, **launch)
    wait_until(record.path.exists, "the file")
    return tokay


@pytest.mark.parametrize(
    "deed",
    [
        ": >profile.tokay",
        "echo MINE >profile.tokay",
        "echo MINE >>profile.tokay",
        "echo MINE 1<>profile.tokay",
        "rm profile.tokay; echo MINE >profile.tokay",
    ],
)
def test_a_file_that_the_program_writes_to_is_written_again(record_once, program, folder, deed):
    record_once("true", "earlier")
    tokay = disturbed_by(record_once, deed, f"{program('record/spin')} 100")
    wait_until((folder / "profile.tokay.old").exists, "the earlier file to move")
    wait_until(record_once.path.exists, "the file")
    run = record_once.finish(tokay, input="\n")
    assert run.info["complete"]
    assert run.total_ms("main") > 50
    assert "follows the recording's end" not in run.warnings
    assert "another tokay" not in run.stderr
    assert Run(run.tokay, folder / "profile.tokay.old").info["command"] == "true earlier"
    if "MINE" in deed:
        assert b"MINE\n" in (folder / "profile.tokay.old.2").read_bytes()
        assert "what the program wrote there is now profile.tokay.old.2" in run.stderr
    assert len(list(folder.glob("profile*"))) == 2 + ("MINE" in deed)


@pytest.mark.parametrize("before", ["true", long("rm profile.tokay")])
@pytest.mark.parametrize("options", [["--keep-last=200ms"], long([])], ids=str)
def test_what_the_program_wrote_there_stays_as_it_is(record_once, program, folder, options, before):
    deed = f"{before}; echo MINE >profile.tokay"
    tokay = disturbed_by(record_once, deed, f"{program('record/spin')} 700", options=options)
    run = record_once.finish(tokay, input="\n")
    assert run.stdout == "MINE"
    assert (folder / "profile.tokay.old").read_text() == "MINE\n"
    assert run.info["complete"]


def test_a_program_that_runs_on_cannot_spoil_the_file(record_once):
    command = ["--duration=100ms", "sh", "-c", "read line; : >profile.tokay"]
    tokay = record_once.start(record_once.tokay, "record", *command)
    assert any("runs on" in line for line in tokay.stderr)
    assert record_once.finish(tokay, input="\n").info["complete"]


def test_with_no_descriptor_for_a_second_copy_the_loss_is_told(record_once):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))

    tokay = disturbed_by(record_once, "echo MINE >profile.tokay", "true", preexec_fn=limit)
    assert "something else has written to it" in record_once.finish(tokay, input="\n").stderr
    assert record_once.path.read_text() == "MINE\n"
