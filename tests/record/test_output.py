"""No recording is lost to another, or to the program."""

import os
import re
import shutil
import subprocess

import pytest

from recording import Run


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
