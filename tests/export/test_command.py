"""What `tokay export` does for every format: the query, the file, and what is private."""

import gzip
import os
import resource
import signal
import stat
import subprocess

import pytest

import gecko

READABLE = ["tokay", "firefox", "pprof", "folded", "speedscope"]
FORMATS = [*READABLE, "svg"]
TWO_THREADS = gecko.profile(
    gecko.thread("main", [["a", "b"], ["a", "b", "c"], ["a", "idle"], ["d", "b"], ["a", "b"]]),
    gecko.thread("worker", [["w", "b"], ["w"]], tid=2),
)


@pytest.mark.parametrize("to", READABLE)
@pytest.mark.parametrize(
    "query", [[], ["--focus=b"], ["--threads=main", "--range=1:4", "--merge=a"], ["--by=thread"]]
)
def test_an_export_holds_what_the_query_leaves(work, to, query):
    source = work.write(TWO_THREADS)
    assert work.costs(work.export(source, to, *query)) == work.costs(source, *query)


@pytest.mark.parametrize("to", READABLE)
def test_only_formats_with_a_timeline_keep_waits_unasked(work, to):
    source = work.write(TWO_THREADS)
    kept = "a;idle" in work.costs(work.export(source, to), "--state=all")
    assert kept == (to in ("tokay", "firefox"))
    assert work.costs(work.export(source, to, "--state=idle"), "--state=all") == {"a;idle": 1}


@pytest.mark.parametrize("to", FORMATS)
def test_a_query_may_leave_nothing(work, to):
    out = work.export(work.write(TWO_THREADS), to, "--search=absent")
    assert to in ("folded", "svg") or work.costs(out) == {}


@pytest.mark.parametrize("to", FORMATS)
def test_V1_a_stack_100000_deep(work, to):
    out = work.export(work.write(";".join(f"f{i % 7}" for i in range(100000)) + " 2\n"), to)
    if to == "svg":
        assert "99601 deeper levels" in out.read_text()
    else:
        nodes = work.tokay.json("tree", out)["nodes"]
        assert (len(nodes), nodes[-1]["self"]) == (100000, 2)


@pytest.mark.parametrize("to", ["tokay", "firefox", "pprof", "speedscope"])
def test_V4_names_come_back_whole(work, to):
    out = work.export(work.write(gecko.of_stacks(gecko.HOSTILE)), to)
    assert [node["name"] for node in work.tokay.json("tree", out)["nodes"]] == gecko.HOSTILE


@pytest.mark.parametrize("to", ["firefox", "folded", "speedscope", "svg"])
def test_V4_text_formats_are_utf8_without_terminal_escapes(work, to):
    text = work.export(work.write(b"a\xff\x1b[2J;b 1\n"), to).read_text()
    assert "a\ufffd" in text
    assert "\x1b" not in text


def test_F3_folded_never_splits_a_name(work):
    out = work.export(work.write(gecko.of_stacks(["#a;b", "c\nd 1", " "], ["x\x1b"])), "folded")
    assert out.read_text() == "_#a:b;c d 1;_  1\nx\\x1b 1\n"


def test_folded_is_sorted_and_exact(work):
    source = work.write("b 0.1\na;c 9007199254740991\nb 0.2\na 0.00000025\nb;d -2\n")
    text = work.export(source, "folded").read_text()
    assert text == "a 0.00000025\na;c 9007199254740991\nb 0.3\nb;d -2\n"


def test_the_name_tells_the_format_and_whether_to_gzip(work):
    source, out = work.write("a;b 1\n"), work.folder / "x.folded.gz"
    work.tokay.run("export", source, "-o", out)
    assert gzip.decompress(out.read_bytes()) == b"a;b 1\n"
    assert "--to" in work.tokay.run("export", source, "-o", work.folder / "x", status=2).stderr
    assert "folded" in work.tokay.run("export", source, "--to=foldd", "-o-", status=2).stderr
    assert "-o" in work.tokay.run("export", source, "--to=svg", status=2).stderr


def test_streams_and_devices_are_written_in_place(work):
    command = ["export", work.write("a 1\n"), "--to=folded", "-o"]
    assert work.tokay.run(*command, "-").stdout == "a 1\n"
    log = work.write("before\n", "log")
    with log.open("a") as appended:
        work.tokay.run(*command, "/dev/stdout", capture_output=False, stdout=appended)
    assert log.read_text() == "before\na 1\n"

    pipe = work.folder / "pipe"
    os.mkfifo(pipe)
    with subprocess.Popen(["cat", pipe], stdout=subprocess.PIPE) as reader:
        work.tokay.run(*command, pipe)
        assert reader.stdout.read() == b"a 1\n"
    assert "No space left" in work.tokay.run(*command, "/dev/full", status=1).stderr


def test_a_file_is_replaced_through_its_link_and_keeps_its_mode(work):
    target, link = work.write("old", "target"), work.folder / "link"
    target.chmod(0o600)
    link.symlink_to(target)
    work.tokay.run("export", work.write("a 1\n"), "--to=folded", "-o", link)
    assert link.is_symlink()
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode)) == ("a 1\n", 0o600)


@pytest.mark.parametrize("disposition", [signal.SIG_IGN, signal.SIG_DFL])
def test_F1_a_failed_or_killed_export_leaves_the_old_file_and_no_other(work, disposition):
    def limit():
        signal.signal(signal.SIGXFSZ, disposition)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    source, out = work.write("a 1\n"), work.write("old", "out.svg")
    done = work.tokay.run("export", source, "-o", out, status=None, preexec_fn=limit)
    assert done.returncode == -signal.SIGXFSZ or "out.svg: cannot write" in done.stderr
    assert out.read_text() == "old"
    assert sorted(work.folder.iterdir()) == [out, source]


def test_the_input_is_never_replaced(work):
    source = work.write("a 1\n")
    assert "input" in work.tokay.run("export", source, "--to=svg", "-o", source, status=2).stderr
    assert source.read_text() == "a 1\n"
    missing = work.folder / "no" / "x.svg"
    assert str(missing) in work.tokay.run("export", source, "-o", missing, status=1).stderr
