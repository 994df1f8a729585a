"""pprof and speedscope exports, as their own tools see them."""

import json
import re
import shutil
import subprocess
import tarfile

import jsonschema
import pytest

import gecko

SPEEDSCOPE_VERSION = "1.25.0"


@pytest.fixture(scope="session")
def schema(build):
    folder = build / "tests" / "export"
    package = folder / f"speedscope-{SPEEDSCOPE_VERSION}.tgz"
    if not package.exists():
        if not shutil.which("npm"):
            pytest.skip("npm is absent")
        command = ["npm", "pack", "--silent", f"speedscope@{SPEEDSCOPE_VERSION}"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    with tarfile.open(package) as files:
        return json.load(files.extractfile("package/dist/release/file-format-schema.json"))


def pprof(path, *flags):
    if not shutil.which("go"):
        pytest.skip("go is absent")
    done = subprocess.run(["go", "tool", "pprof", *flags, path], capture_output=True, check=True)
    return done.stdout.decode()


def traces(path, *flags):
    """Each stack's total, outermost frame first."""
    totals = {}
    for block in re.split(r"-+\+-+\n", pprof(path, "-traces", *flags))[1:-1]:
        amount, frames = re.search(r"^ *(-?[\d.]+)\w*   (.*)", block, re.M | re.S).groups()
        stack = ";".join(line.strip() for line in reversed(frames.splitlines()))
        totals[stack] = totals.get(stack, 0) + float(amount)
    return totals


THREADS = gecko.profile(
    gecko.thread("one", [["a (in x.so)", "f<int>(char)"], ["a (in x.so)"], ["idle"]], interval=2),
    gecko.thread("two", [["b"], ["b"], ["b", "c"], ["b"]], tid=2, interval=2),
    interval=2,
)


def test_pprof_sees_stacks_times_and_threads(work):
    out = work.export(work.write(THREADS), "pprof")
    assert traces(out) == {"a;f<int>(char)": 1, "a": 1, "b": 3, "b;c": 1}
    assert traces(out, "-sample_index=cpu", "-unit=ms", "-tagfocus=thread=two") == {
        "b": 6,
        "b;c": 2,
    }
    out = work.export(work.write(THREADS), "pprof", "--state=all")
    assert traces(out, "-sample_index=wall", "-unit=ms", "-tagfocus=thread state=idle") == {
        "idle": 2
    }


def test_pprof_loses_no_fraction(work):
    out = work.export(work.write("a 0.25\nb 0.5\n"), "pprof")
    assert traces(out) == {"a": 250000, "b": 500000}
    assert "microsamples" in pprof(out, "-raw")


def test_pprof_sees_its_own_file_unchanged(work, shared):
    for name, index in (
        ("go-codec-cpu.pb.gz", "samples"),
        ("go-codec-allocs.pb.gz", "alloc_objects"),
    ):
        source, flags = shared / "corpus" / name, [f"-sample_index={index}", "-symbolize=none"]
        assert traces(work.export(source, "pprof"), *flags) == traces(source, *flags)


def test_V4_pprof_gets_valid_text(work):
    assert traces(work.export(work.write(b"a\xff;b 1\n"), "pprof")) == {"a\ufffd;b": 1}


def test_speedscope_keeps_threads_and_their_order(work, schema):
    file = json.loads(work.export(work.write(THREADS), "speedscope").read_text())
    jsonschema.validate(file, schema)
    names = [frame["name"] for frame in file["shared"]["frames"]]
    shown = file["profiles"][file["activeProfileIndex"]]
    assert (shown["name"], shown["weights"], shown["endValue"]) == ("two", [2, 1, 1], 4)
    assert [[names[i] for i in stack] for stack in shown["samples"]] == [["b"], ["b", "c"], ["b"]]


@pytest.mark.parametrize("query", [[], ["--search=absent"]])
def test_V4_speedscope_stays_valid(work, schema, query):
    source = work.write(gecko.of_stacks(gecko.HOSTILE))
    file = json.loads(work.export(source, "speedscope", *query).read_text())
    jsonschema.validate(file, schema)
    assert {f["name"] for f in file["shared"]["frames"]} == set([] if query else gecko.HOSTILE)


@pytest.mark.parametrize("to", ["speedscope", "svg"])
def test_negative_weights_are_refused_where_they_cannot_be_shown(work, to):
    done = work.tokay.run("export", work.write("a 2\nb -1\n"), "--to", to, "-o-", status=1)
    assert "negative" in done.stderr
