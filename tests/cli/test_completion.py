"""Completion in each real shell, and the man pages."""

import contextlib
import os
import pty
import re
import shutil
import subprocess

import pytest

from recording import BUILD

SHARE = BUILD / "src" / "cli" / "share"
PATH = {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}", "TERM": "dumb"}
# Each shell is to print the line that Tab leaves.
SHELLS = {
    "bash": (["bash", "--norc", "-i"], "source <(tokay completion bash)"),
    "zsh": (["zsh", "-f", "-i"], "autoload compinit; compinit -uD; source <(tokay completion zsh)"),
}
LINES = {
    "butter": "butterfly",
    "fleet pul": "fleet pull",
    "record --wait-c": "record --wait-children",
    "record --sampler ti": "record --sampler tick",
    "export --to=pp": "export --to=pprof",
    "tree --invert pro": "tree --invert profile.tokay",
    "export -o pro": "export -o profile.tokay",
}


@pytest.fixture
def options(tmp_path):
    (tmp_path / "profile.tokay").touch()
    return {"cwd": tmp_path, "env": {**PATH, "HOME": str(tmp_path)}}


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is absent")


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_finishes_the_word(shell, options, tmp_path):
    need(shell)
    command, setup = SHELLS[shell]
    # Ctrl-A goes to the line's start, to turn it into one that writes itself down.
    lines = [f"bindkey -e; {setup}", *(f"tokay {line}\t\x01>>done echo " for line in LINES), "exit"]
    terminal, inner = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), inner)
    with subprocess.Popen(["setsid", "--wait", "--ctty", *command], **streams, **options):
        os.close(inner)
        os.write(terminal, "".join(f"{line}\n" for line in lines).encode())
        with contextlib.suppress(OSError):
            while os.read(terminal, 4096):
                continue
    assert (tmp_path / "done").read_text().splitlines() == [
        f"tokay {line}" for line in LINES.values()
    ]


def test_fish_offers_the_word(options):
    need("fish")
    lines = {**LINES, "record --rate 5 tokay butter": "butterfly"}
    script = "tokay completion fish | source;" + "".join(
        f"complete -C 'tokay {line}';" for line in lines
    )
    offered = subprocess.check_output(["fish", "--no-config", "-c", script], text=True, **options)
    assert [line.split("\t")[0] for line in offered.splitlines()] == [
        line.split()[-1] for line in lines.values()
    ]


def offered(tokay, *words):
    lines = tokay.run("completion", "--words", "--", *words, "").stdout.splitlines()
    return [line.split("\t")[0] for line in lines]


@pytest.mark.parametrize(
    "words",
    [
        "tree --by",
        "tree --implementation",
        "record --sampler",
        "top --sort",
        "markers --sort",
        "tree --state",
        "export --to",
    ],
)
def test_the_values_offered_are_those_accepted(tokay, words):
    values = offered(tokay, *words.split())
    refusal = tokay.run(*words.split(), "zzzzzz", "absent", status=2).stderr
    assert values
    assert set(re.findall(r"\w+", refusal.rpartition("zzzzzz")[2])) - {
        "is",
        "not",
        "one",
        "of",
        "or",
    } == set(values)


def test_each_command_has_a_clean_page_with_all_its_options(tokay):
    need("groff")
    if not SHARE.is_dir():
        pytest.skip("this build makes no man pages")
    for command in ["", *offered(tokay)]:
        page = SHARE / "man" / "man1" / f"tokay{'-' * bool(command)}{command}.1"
        groff = ["groff", "-man", "-ww", "-k", "-Tutf8", "-P-cbou", page]
        shown = subprocess.run(groff, capture_output=True, text=True, check=True)
        assert shown.stderr == ""
        help_text = tokay.run(*command.split(), "--help").stdout
        for term in re.findall(r"^  (?:-\w, )?([-a-z]+)", help_text, re.MULTILINE):
            assert term in shown.stdout
