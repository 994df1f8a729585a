"""Names from end to end, through `tokay record`."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from binaries import PROGRAMS, build_id, compile_c, marked_line, run, split_debug, start_of

# Each function then takes some tens of milliseconds: several samples even at the kernel's tick.
ROUNDS = 40_000_000
FUNCTIONS = {"main", "twin", "other_work", "with_cold_part", "descend", "churn", "mix"}


@pytest.fixture
def record(tokay, tmp_path):
    def recording_of(*command, **options):
        tokay.run("record", "-o", tmp_path / "out.tokay", "--", *command, cwd=tmp_path, **options)
        return tmp_path / "out.tokay"

    return recording_of


def names(tokay, path, *options):
    return [function["name"] for function in tokay.json("top", path, *options)["functions"]]


def test_n2_n6_a_recording_keeps_its_names_and_lines_without_its_binary(
    tokay, record, program, tmp_path
):
    shutil.copy(program, tmp_path / "program")
    recording = record("sh", "-c", f"./program {ROUNDS}; rm program")
    found = names(tokay, recording)
    assert set(found) >= FUNCTIONS
    assert (found.count("twin"), found.count("churn")) == (2, 1)
    assert "other_work" in names(tokay, recording, "--focus-callers", "twin@other.c")
    assert "other_work" not in names(tokay, recording, "--focus-callers", "twin@main.c")

    report = tokay.json("annotate", recording, "descend")
    (descend,) = report["functions"]
    totals = {row["line"]: row["total"] for row in descend["lines"]}
    for line in "recurse", "bottom":
        assert 0.8 * descend["total"] <= totals[marked_line(line)] <= descend["total"] + 1e-6


@pytest.mark.parametrize("id_kind", ["sha1", "none"])
def test_n2_a_binary_overwritten_after_its_run_never_lends_its_names(
    tokay, record, tmp_path, id_kind
):
    compile_c(tmp_path / "program", f"-Wl,--build-id={id_kind}")
    compile_c(tmp_path / "newer", f"-Wl,--build-id={id_kind}", "-Ddescend=impostor")
    recording = record("sh", "-c", f"./program {ROUNDS}; cat newer >program")
    found = names(tokay, recording)
    assert "impostor" not in found
    assert "descend" in found or any(name.startswith("program+0x") for name in found)


@pytest.mark.parametrize(
    "hide",
    [
        "fd = os.memfd_create('program'); os.write(fd, open('program', 'rb').read())",
        "fd = os.open('program', os.O_RDONLY)",
    ],
    ids=["memfd", "deleted"],
)
def test_n2_a_binary_that_has_no_path(tokay, record, program, tmp_path, hide):
    shutil.copy(program, tmp_path / "program")
    start = f"os.remove('program'); os.execv(f'/proc/self/fd/{{fd}}', ['program', '{ROUNDS}'])"
    recording = record(sys.executable, "-S", "-c", f"import os; {hide}; {start}")
    assert set(names(tokay, recording)) >= FUNCTIONS


@pytest.mark.parametrize("flags", ["-fuse-ld=lld", "-fuse-ld=mold", "-fuse-ld=gold -no-pie"])
def test_n3_linkers(tokay, record, tmp_path, flags):
    path = compile_c(tmp_path / "program", "-g", *flags.split())
    assert set(names(tokay, record(path, ROUNDS))) >= FUNCTIONS


def test_n3_started_through_the_loader(tokay, record, program):
    loader = re.search(r"interpreter: (.*)\]", run("readelf", "-l", program).stdout)[1]
    assert set(names(tokay, record(loader, program, ROUNDS))) >= FUNCTIONS


def test_n4_a_stripped_build_is_named_later(tokay, record, program, tmp_path):
    path = shutil.copy(program, tmp_path / "program")
    split_debug(path, tmp_path / "symbols" / "program.debug")
    recording = record(path, ROUNDS)
    before = {f["name"]: f["total"] for f in tokay.json("top", recording)["functions"]}
    stripped_name = f"program+{start_of(program, 'descend'):#x}"
    assert "imul" in tokay.run("annotate", recording, stripped_name, "--asm").stdout

    Path(path).unlink()
    tokay.run("symbolicate", recording, "--symbols", tmp_path / "symbols")
    after = {f["name"]: f["total"] for f in tokay.json("top", recording)["functions"]}
    assert set(after) >= FUNCTIONS
    assert not [name for name in after if name.startswith("program+")]
    assert after["descend"] == pytest.approx(before[stripped_name])


def test_n4_debuginfod(tokay, record, program, server, tmp_path):
    path = shutil.copy(program, tmp_path / "program")
    route = f"buildid/{build_id(path)}/debuginfo"
    split_debug(path, server.root / route)
    recording = record(path, ROUNDS, env=server.env)
    assert server.requests.count(f"/{route}") == 1
    assert set(names(tokay, recording)) >= FUNCTIONS
    (descend,) = tokay.json("annotate", recording, "descend")["functions"]
    assert marked_line("bottom") in [row["line"] for row in descend["lines"] if row["total"]]


def test_n4_a_debuginfod_server_that_is_down(tokay, program, server, tmp_path):
    path = shutil.copy(program, tmp_path / "program")
    run("strip", path)
    server.shutdown()
    server.server_close()
    out = tmp_path / "out.tokay"
    done = tokay.run("record", "-o", out, path, ROUNDS, env=server.env)
    assert done.stderr.count("going on without debuginfod") == 1
    assert f"program+{start_of(program, 'descend'):#x}" in names(tokay, out)


def test_c_plus_plus(tokay, record, tmp_path):
    path = compile_c(tmp_path / "shapes", "-g1", compiler="g++", sources=[PROGRAMS / "shapes.cpp"])
    recording = record(path, ROUNDS // 2)
    wanted = {"shapes::Grid::shuffle(long)", "void shapes::spin<long>(long)"}
    assert set(names(tokay, recording)) >= wanted
    assert "_ZN6shapes4Grid7shuffleEl" in names(tokay, recording, "--no-demangle")
    assert "sink / 3" in tokay.run("annotate", recording, "shapes::spin").stdout


@pytest.mark.parametrize("scheme", [[], ["-Csymbol-mangling-version=v0"]])
def test_rust(tokay, record, tmp_path, scheme):
    run("rustc", "-O", "-g", *scheme, PROGRAMS / "generic.rs", "-o", tmp_path / "generic")
    found = names(tokay, record(tmp_path / "generic", ROUNDS))
    assert "generic::main" in found
    assert not [name for name in found if re.search(r"^_[RZ]|::h[0-9a-f]{16}", name)]
    instances = sorted(name for name in found if name.startswith("generic::spin"))
    assert instances in (["generic::spin"], ["generic::spin::<u32>", "generic::spin::<u8>"])
