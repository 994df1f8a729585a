"""Help, wrong usage, and output that cannot be written, for every command."""

import contextlib
import fcntl
import os
import pty
import re
import resource
import shlex
import struct
import subprocess
import termios

import pytest

from conftest import ROOT

COMMANDS = sorted(file.stem.removeprefix("cmd_") for file in ROOT.glob("src/cli/cmd_*.c"))


def run_into(tokay, stdout, *args, **options):
    return tokay.run(*args, capture_output=False, stdout=stdout, stderr=subprocess.PIPE, **options)


def on_terminal(tokay, *args, columns=80, **variables):
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as screen:
        mode = termios.tcgetattr(theirs)
        mode[1] &= ~termios.OPOST
        termios.tcsetattr(theirs, termios.TCSANOW, mode)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        with subprocess.Popen(
            [tokay.path, *args], stdout=theirs, env={"TERM": "xterm", **variables}
        ):
            os.close(theirs)
            text = b""
            # A terminal reports its last writer's exit as an error.
            with contextlib.suppress(OSError):
                while part := screen.read(4096):
                    text += part
    return text.decode()


def test_version(tokay):
    assert re.fullmatch(r"tokay \d+\.\d+\.\d+\n", tokay.run("--version").stdout)


def test_the_overview_lists_every_command(tokay):
    overview = tokay.run("--help").stdout
    listed = overview.split("Commands:\n")[1].split("\n\n")[0]
    assert re.findall(r"^  (\S+)", listed, re.MULTILINE) == COMMANDS
    bare = tokay.run(status=2)
    assert (bare.stdout, bare.stderr) == ("", overview)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_that_parse(tokay, command):
    text = tokay.run(command, "--help").stdout
    assert text == tokay.run("help", command).stdout
    examples = re.findall(rf"^  (?:\S.*)?tokay ({command}\b.*)", text.split("Examples:")[1], re.M)
    assert examples
    for example in examples:
        words = shlex.split(re.split(r" [|<>&]", example)[0])
        # With --help the options are still read, and nothing is run.
        name = words[: 2 if "\nCommands:" in text else 1]
        tokay.run(*name, "--help", *words[len(name) :])


@pytest.mark.parametrize("command", COMMANDS)
def test_a_wrong_command_or_option_suggests_the_nearest(tokay, command):
    typo = command + command[-1]
    complaint = f"tokay: unknown command '{typo}'; did you mean '{command}'?\n"
    assert tokay.run(typo, status=2).stderr == complaint
    done = tokay.run(command, "--verbsoe", status=2)
    assert done.stderr == "tokay: unknown option '--verbsoe'; did you mean '--verbose'?\n"
    assert done.stdout == ""


def test_v4_an_error_is_one_line_of_plain_text(tokay):
    complaint = "tokay: unknown command '\\x1b[2J\\x0a'; 'tokay --help' lists them\n"
    assert tokay.run("\033[2J\n", status=2).stderr == complaint


def test_a_full_disk_is_an_error(tokay):
    with open("/dev/full", "w") as full:
        done = run_into(tokay, full, "--help", status=1)
    assert done.stderr == "tokay: standard output: cannot write: No space left on device\n"


def test_a_file_size_limit_is_an_error(tokay, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    with open(tmp_path / "out", "w") as out:
        done = run_into(tokay, out, "--help", status=1, preexec_fn=limit)
    assert done.stderr == "tokay: standard output: cannot write: File too large\n"


def test_a_reader_that_has_gone_is_no_error(tokay):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as out:
        assert run_into(tokay, out, "--help").stderr == ""


def test_colour_is_for_terminals_that_want_it(tokay):
    assert "\033[" in on_terminal(tokay, "--help")
    assert "\033[" in on_terminal(tokay, "--help", NO_COLOR="")
    assert "\033[" not in on_terminal(tokay, "--help", NO_COLOR="1")
    assert "\033[" not in on_terminal(tokay, "--help", TERM="dumb")
    assert "\033[" not in tokay.run("--help").stdout


def test_help_fits_the_terminal(tokay):
    text = on_terminal(tokay, "doctor", "--help", columns=50, NO_COLOR="1")
    assert max(map(len, text.splitlines())) <= 50
    assert text.split() == tokay.run("doctor", "--help").stdout.split()
