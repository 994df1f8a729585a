"""`record --memory` at its usual interval, beside heaptrack, and on programs that invite harm."""

import math
import re
import shutil
import subprocess
from bisect import bisect
from collections import Counter

import pytest

from heap.allocations import EVERY_CALL, assert_known_bytes, bytes_by_function, stacks_of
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
    assert f"lost {lost:.0f} samples of its allocations" in run.warnings


@pytest.mark.parametrize("seed", range(400, 460))
def test_a_generated_program(compare, seed):
    compare(
        *generate(seed), options=EVERY_CALL if seed % 2 else ["--memory-interval", 256], status=None
    )


@pytest.mark.parametrize("version", ["2.28", "2.34"])
def test_on_the_rhel_familys_glibc(record_once, conda_forge, build_program, folder, version):
    place = conda_forge(f"sysroot-{version}", f"sysroot_linux-64={version}")
    sysroot = place / "x86_64-conda-linux-gnu" / "sysroot"
    libraries = shutil.copytree(sysroot / "lib64", folder / "lib64", symlinks=True)
    flags = [f"--sysroot={sysroot}", f"-B{sysroot}/usr/lib64", "-lm"]
    flags += [f"-Wl,--dynamic-linker={libraries}/ld-linux-x86-64.so.2,-rpath,{libraries}"]
    known, awkward = (build_program(f"heap/programs/{n}.c", *flags) for n in ("known", "awkward"))
    assert_known_bytes(record_once(known, 400_000, options=EVERY_CALL), within=0)
    run = record_once.unharmed(awkward, options=EVERY_CALL)
    assert bytes_by_function(run, "allocations")["on_small_stack"] == 9 * 101


def exported_functions(file):
    """Those that could name a site, as sorted (start, size, name). malloc's wrappers cannot."""
    listed = subprocess.check_output(["nm", "-DCSn", "--defined-only", file], text=True)
    rows = re.findall(r"^(\w+) (\w+) T (\w+)(?:[(@].*)?$", listed, re.MULTILINE)
    return [(int(a, 16), int(b, 16), name) for a, b, name in rows if "alloc" not in name.lower()]


def heaptrack_stacks(record, command, text, wanted):
    """The bytes of each stack, innermost first, with the names of the files that are `wanted`."""
    record.bare("heaptrack", "--raw", "-o", "peer", *command, input=text)
    lines = subprocess.check_output(["zstd", "-dc", record.folder / "peer.raw.zst"], text=True)
    functions, traces, sizes, own = [], [(0, 0)], Counter(), {"x": command[0]}
    for kind, *words in map(str.split, lines.splitlines()):
        if kind == "t":
            traces.append((int(words[0], 16), int(words[1], 16)))
        elif kind == "+":
            sizes[int(words[1], 16)] += int(words[0], 16)
        elif kind == "m" and len(words) > 2 and wanted in (file := own.get(words[1], words[1])):
            bias = int(words[2], 16)
            functions = [(bias + at, size, name) for at, size, name in exported_functions(file)]
    stacks = Counter()
    for innermost, size in sizes.items():
        trace, stack = innermost, []
        while trace:
            address, trace = traces[trace]
            start, length, name = functions[bisect(functions, (address + 1,)) - 1]
            stack += [name] * (start <= address < start + length)
        stacks[tuple(stack)] += size
    return stacks, {name for _, _, name in functions}


def compare_with_heaptrack(record, command, wanted, text=None):
    """A site is the innermost function that the file `wanted` exports. Prints the ten largest."""
    if not shutil.which("heaptrack"):
        pytest.skip("heaptrack is absent")
    their_stacks, known = heaptrack_stacks(record, command, text, wanted)

    def by_site(stacks):
        sites = Counter()
        for stack, size in stacks:
            names = (name.partition("(")[0] for name in stack)
            sites[next((name for name in names if name in known), "")] += size
        return sites

    theirs = by_site(their_stacks.items())

    def recorded(options):
        stacks = stacks_of(record(*command, input=text, options=options), "allocated:malloc")
        return by_site((stack[::-1], size) for stack, size in stacks.items())

    ours, exact = recorded(["--memory"]), recorded(EVERY_CALL)
    assert len(theirs) > 10
    for site, size in theirs.most_common(10):
        # No sample's variance is more than the interval times the bytes that it stands for.
        error = math.sqrt(size * INTERVAL)
        print(f"{size:12,} {exact[site]:12,.0f} {ours[site]:12,.0f} ±{2 * error:10,.0f} {site}")
        # Addresses differ from run to run, and so do the sizes of tables that hash them.
        assert exact[site] == pytest.approx(size, rel=0.01, abs=100_000), site
        assert abs(ours[site] - size) <= 3.5 * error + INTERVAL, site


def test_sqlite3_agrees_with_heaptrack(record_once):
    command = [shutil.which("sqlite3"), "-init", "/dev/null", "-batch", ":memory:"]
    compare_with_heaptrack(record_once, command, "libsqlite3", DEMO.read_text())


def test_a_cpp_compile_agrees_with_heaptrack(record_once, folder):
    source = (
        "#include <regex>\nbool f(const char *s) { return std::regex_match(s, std::regex(s)); }"
    )
    preprocessed = subprocess.check_output(["g++", "-E", "-xc++", "-"], input=source, text=True)
    (folder / "in.ii").write_text(preprocessed)
    compiler = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    compare_with_heaptrack(
        record_once, [compiler, "-fpreprocessed", "-quiet", "-O0", "in.ii"], "cc1plus"
    )
