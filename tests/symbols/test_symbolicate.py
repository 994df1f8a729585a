"""`tokay symbolicate`, on imported profiles and on its own files."""

import shutil

import pytest

from binaries import compile_c, run, split_debug, start_of
from profiles import find, write_descent, write_gecko, write_pprof

NAMED = {"main": (10, 1), "descend": (9, 3), "churn": (6, 0), "mix": (6, 6)}


def costs(tokay, path):
    return {f["name"]: (f["total"], f["self"]) for f in tokay.json("top", path)["functions"]}


@pytest.fixture
def unnamed(tokay, program, tmp_path):
    """A .tokay file of a binary that is gone, whose debug file is under `symbols`."""
    copy = shutil.copy(program, tmp_path / "program")
    gecko = write_descent(tmp_path / "gecko.json", copy)
    tokay.run("export", gecko, "--to", "tokay", "-o", tmp_path / "unnamed.tokay")
    split_debug(copy, tmp_path / "symbols" / "v1" / "anything")
    copy.unlink()
    return tmp_path / "unnamed.tokay"


@pytest.mark.parametrize("flags", ["-pie", "-no-pie", "-fuse-ld=lld"])
def test_names_a_firefox_profile(tokay, tmp_path, flags):
    path = compile_c(tmp_path / "program", "-g", flags)
    gecko = write_descent(tmp_path / "gecko.json", path)
    before = gecko.read_bytes()
    split_debug(path, tmp_path / "symbols" / "program.debug")
    tokay.run("symbolicate", gecko, "--symbols", tmp_path / "symbols")
    assert costs(tokay, tmp_path / "gecko.json.tokay") == NAMED
    assert gecko.read_bytes() == before


@pytest.mark.parametrize("flags", ["-pie", "-no-pie", "-fuse-ld=lld", "-fuse-ld=lld -no-pie"])
def test_n3_names_a_pprof_profile(tokay, tmp_path, flags):
    path = compile_c(tmp_path / "program", *flags.split())
    pprof = write_pprof(tmp_path / "cpu.pb.gz", path, start_of(path, "descend"))
    tokay.run("symbolicate", pprof)
    assert costs(tokay, tmp_path / "cpu.pb.gz.tokay") == {"descend": (1, 1)}


def test_s3_a_call_that_ends_its_function_is_not_charged_to_the_next(tokay, program, tmp_path):
    last_call, _ = find(program, "with_cold_part.cold", r"call.*<complain>")
    stack = [last_call + 5, start_of(program, "complain")]
    gecko = write_gecko(tmp_path / "gecko.json", program, [stack])
    tokay.run("symbolicate", gecko, "-o", tmp_path / "out.tokay")
    lines = tokay.json("annotate", tmp_path / "out.tokay", "with_cold_part")["functions"][0][
        "lines"
    ]
    assert [line["text"].strip() for line in lines if line["total"]] == ["complain(rounds);"]


def test_keeps_the_input_and_any_older_file(tokay, unnamed, tmp_path):
    before = unnamed.read_bytes()
    (tmp_path / "unnamed.tokay.old").write_text("an earlier recording")
    done = tokay.run("symbolicate", unnamed, "--symbols", tmp_path / "symbols")
    assert "program" in done.stdout
    assert costs(tokay, unnamed) == NAMED
    assert tokay.json("info", unnamed)["quality"]["unnamed"] == 0
    assert (tmp_path / "unnamed.tokay.old").read_text() == "an earlier recording"
    assert (tmp_path / "unnamed.tokay.old.2").read_bytes() == before

    named = unnamed.read_bytes()
    tokay.run("symbolicate", unnamed, "--symbols", tmp_path / "symbols")
    assert unnamed.read_bytes() == named


def test_lines_can_follow_names(tokay, unnamed, tmp_path):
    (tmp_path / "names").mkdir()
    run("strip", "-g", tmp_path / "symbols" / "v1" / "anything", "-o", tmp_path / "names" / "a")
    tokay.run("symbolicate", unnamed, "--symbols", tmp_path / "names")
    assert costs(tokay, unnamed) == {"main": (10, 1), "descend": (9, 9)}
    tokay.run("symbolicate", unnamed, "--symbols", tmp_path / "symbols")
    assert costs(tokay, unnamed) == NAMED


def test_n4_symbols_of_another_build_are_not_used(tokay, unnamed, tmp_path):
    before = unnamed.read_bytes()
    compile_c(tmp_path / "newer" / "program", "-g", "-O1")
    done = tokay.run("symbolicate", unnamed, "--symbols", tmp_path / "newer", status=1)
    assert "build id" in done.stderr
    assert unnamed.read_bytes() == before


def test_bad_input_gets_one_clear_line(tokay, unnamed, tmp_path):
    before, symbols = unnamed.read_bytes(), tmp_path / "symbols"
    done = tokay.run("symbolicate", unnamed, "--symbols", tmp_path / "nowhere", status=1)
    assert "nowhere" in done.stderr
    out = tmp_path / "nowhere" / "out.tokay"
    done = tokay.run("symbolicate", unnamed, "--symbols", symbols, "-o", out, status=1)
    assert "out.tokay" in done.stderr
    with unnamed.open("rb") as stream:
        done = tokay.run("symbolicate", "-", "--symbols", symbols, stdin=stream, status=2)
    assert "-o" in done.stderr
    assert unnamed.read_bytes() == before
