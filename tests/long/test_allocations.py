"""`record --memory` at its usual interval, beside heaptrack, and on programs that invite harm."""

import math
import shutil
import subprocess
from collections import Counter

import pytest

from heap.allocations import EVERY_CALL, assert_known_bytes, bytes_by_function
from record.generated_programs import generate
from recording import TESTS, held_up

INTERVAL = 128 << 10
DEMO = TESTS.parent / "examples" / "demo" / "work.sql"


def test_known_bytes_at_the_usual_interval(record_once, program):
    run = record_once(program("heap/known"), 200_000_000, options=["--memory"])
    assert_known_bytes(run, within=0.1)


def test_at_interval_0_what_a_stopped_recorder_misses_is_counted(record_once, program):
    process = record_once.launch(program("heap/lives"), "ring", options=EVERY_CALL)
    assert process.stdout.readline() == "ready 1\n"
    with held_up(process):
        process.stdin.write("\n")
        process.stdin.flush()
        calls = int(process.stdout.readline().split()[1]) // 2048
    run = record_once.finish(process, input="\n")
    live = bytes_by_function(run, "live")
    assert (live["kept"], live["freed"], live["flood"]) == (5000, 0, 0)
    lost = calls - bytes_by_function(run, "allocations")["flood"]
    assert lost > 0
    assert f"{lost:,.0f}" in run.warnings


@pytest.mark.parametrize("seed", range(400, 460))
def test_a_generated_program(compare, seed):
    compare(*generate(seed), options=EVERY_CALL if seed % 2 else ["--memory-interval", 256])


def heaptrack_sites(record, command, text):
    """Bytes allocated at each call stack's innermost return addresses, from heaptrack's own file."""
    record.bare("heaptrack", "-o", "peer", *command, input=text)
    (file,) = record.folder.glob("peer.*")
    unpack = "zstd" if file.suffix == ".zst" else "gzip"
    lines = subprocess.check_output([unpack, "-dc", file], text=True, errors="replace")
    strings, names, traces, kinds, calls = [""], [""], [(0, 0)], [], Counter()
    for line in lines.splitlines():
        kind, *words = line.split(" ")
        if kind == "+":
            calls[int(words[0], 16)] += 1
        elif kind == "s":
            strings.append(" ".join(words[1:]))
        elif kind == "i":
            names.append(strings[int(words[2], 16)] if len(words) > 2 else "")
        elif kind in ("t", "a"):
            (traces if kind == "t" else kinds).append((int(words[0], 16), int(words[1], 16)))
    sites = Counter()
    for number, count in calls.items():
        size, trace = kinds[number]
        stack = []
        while trace:
            stack.append(names[traces[trace][0]])
            trace = traces[trace][1]
        sites[tuple(stack)] += size * count
    return sites


def short(name):
    return name.partition("(")[0].strip()


def compare_with_heaptrack(record, command, text=None):
    """A site is an allocation's innermost function that is no mere wrapper of malloc, and that both
    tools can name. Returns nothing, and prints the ten largest."""
    if not shutil.which("heaptrack"):
        pytest.skip("heaptrack is absent")
    theirs = heaptrack_sites(record, command, text)
    run = record(*command, input=text, options=["--memory"])
    path, ours = [], Counter()
    for node in run.json("tree", "--value", "allocated:malloc", "--no-inline")["nodes"]:
        path[node["depth"] :] = [node["name"]]
        ours[tuple(reversed(path))] += node["self"]

    # Each tool finds names in its own places, so only those of .dynsym are used.
    files = subprocess.check_output(["ldd", command[0]], text=True).split()
    files = [command[0], *(file for file in files if file.startswith("/") and "libc." not in file)]
    listed = subprocess.check_output(["nm", "-DCj", "--defined-only", *files], text=True)
    known = {short(name.partition("@")[0]) for name in listed.splitlines()}
    known = {name for name in known if "alloc" not in name.lower() and "operator" not in name}
    known -= {name for name in known if "<" in name or not name}

    def by_site(stacks):
        sites = Counter()
        for stack, size in stacks.items():
            sites[next((name for name in map(short, stack) if name in known), "")] += size
        return sites

    theirs, ours = by_site(theirs), by_site(ours)
    assert len(theirs) > 10
    for site, size in theirs.most_common(10):
        # No sample's variance is more than the interval times the bytes that it stands for.
        error = math.sqrt(size * INTERVAL)
        print(f"{size:13,} {ours[site]:13,.0f} {(ours[site] - size) / error:+5.1f} {site}")
        assert abs(ours[site] - size) <= 3.5 * error + INTERVAL, site


def test_sqlite3_agrees_with_heaptrack(record_once):
    command = [shutil.which("sqlite3"), "-init", "/dev/null", "-batch", ":memory:"]
    compare_with_heaptrack(record_once, command, DEMO.read_text())


def test_a_cpp_compile_agrees_with_heaptrack(record_once, folder):
    source = "#include <regex>\nbool f(const char *s) { return std::regex_match(s, std::regex(s)); }"
    preprocessed = subprocess.check_output(["g++", "-E", "-xc++", "-"], input=source, text=True)
    (folder / "in.ii").write_text(preprocessed)
    compiler = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    compare_with_heaptrack(record_once, [compiler, "-fpreprocessed", "-quiet", "-O1", "in.ii"])
