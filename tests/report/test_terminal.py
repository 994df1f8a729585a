"""Reports on a terminal: width, the pager, and progress."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
from contextlib import suppress

import pytest

ROWS, COLUMNS = 20, 70
LONG = "".join(f"main;ns::function{i}<{'wide, ' * 30}int>(int) {i + 1}\n" for i in range(3000))


class Terminal:
    """Runs tokay in the foreground of a terminal of its own."""

    def __init__(self, tokay, *words, stdin=None, **environment):
        self.screen = b""
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        redirect = ["sh", "-c", 'exec "$@" <"$0"', stdin] if stdin else []
        self.process = subprocess.Popen(
            ["setsid", "--ctty", "--wait", *redirect, tokay.path, *map(str, words)],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env={"PATH": os.environ["PATH"], "TERM": "xterm", **environment},
        )
        os.close(slave)

    def read(self, until=None):
        with suppress(OSError):
            while not (until and until.encode() in self.screen):
                assert select.select([self.master], [], [], 240)[0], self.screen
                self.screen += os.read(self.master, 1 << 16)
        return self.screen.decode(errors="replace").replace("\r\n", "\n")

    def finish(self, status=0):
        text = self.read()
        os.close(self.master)
        assert self.process.wait(240) == status, text
        return text


@pytest.mark.parametrize("report", ["info", "threads", "tree", "top", "markers", "diff"])
def test_lines_fit_the_terminal(tokay, gecko, report):
    name = "漢字::" * 40 + "f"
    path = gecko((name, [[name] * 60], [(name, 0, 1, name)]))
    text = Terminal(tokay, report, *[path] * (1 + (report == "diff")), PAGER="").finish()
    assert "\033[" in text
    for line in re.sub("\033\\[[0-9;]*m", "", text).splitlines():
        assert len(line) + line.count("漢") + line.count("字") <= COLUMNS


def test_a_narrow_terminal_drops_the_index_before_it_cuts_a_name(tokay, gecko):
    name = "a thread with a name that takes up most of a line"
    path = gecko(("GeckoMain", [["main"]]), (name, [["main"]]))
    text = Terminal(tokay, "threads", path, PAGER="", NO_COLOR="1").finish()
    assert name in text
    assert "index:" not in text
    assert "index:1" in tokay.run("threads", path).stdout


def test_a_long_report_goes_to_the_pager(tokay, folded):
    path = folded(LONG)
    text = Terminal(tokay, "top", path, "--limit=0", PAGER="sed 's/^/paged /'").finish()
    assert text.count("paged ") == text.count("\n") > 3000


@pytest.mark.parametrize(
    "words", [["--limit=3"], ["--limit=50", "--no-pager"], ["--limit=50", "--json"]], ids=" ".join
)
def test_other_reports_do_not(tokay, folded, words):
    assert "function2999" in Terminal(tokay, "top", folded(LONG), *words, PAGER="true").finish()


def test_leaving_the_pager_early_is_no_error(tokay, folded):
    text = Terminal(tokay, "top", folded(LONG), "--limit=0", TOKAY_PAGER="head -n 1").finish()
    assert text.count("\n") == 1


def test_a_missing_pager_loses_nothing(tokay, folded):
    text = Terminal(tokay, "top", folded(LONG), "--limit=0", PAGER="no-such-pager").finish()
    assert "cannot run the pager 'no-such-pager'" in text
    assert text.count("function") == 3000


def test_a_slow_step_shows_progress_and_erases_it(tokay, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    terminal = Terminal(tokay, "top", "-", stdin=pipe)
    with pipe.open("w") as writer:
        writer.write("main;work 1\n" * 100_000)
        writer.flush()
        assert re.search(r"Reading standard input: [\d.]+ MiB, ", terminal.read(until=" MiB, "))
    report = terminal.finish().rpartition("\r\033[K")[2]
    assert "100,000 samples" in report
    assert "Reading" not in report
