"""`tokay annotate`, on profiles whose costs are known exactly."""

import os
import shutil
import time
from types import SimpleNamespace

import pytest

from binaries import PROGRAMS, compile_c, marked_line, start_of
from profiles import find, instructions, write_descent, write_gecko


def named(tokay, gecko):
    tokay.run("symbolicate", gecko)
    return gecko.with_suffix(".json.tokay")


@pytest.fixture
def built(tokay, tmp_path):
    """A build of its own sources, which a test may change, and a profile of it."""
    sources = shutil.copytree(PROGRAMS, tmp_path / "checkout" / "src")
    path = compile_c(tmp_path / "program", "-g", sources=[sources / "main.c", sources / "other.c"])
    profile = named(tokay, write_descent(tmp_path / "gecko.json", path))
    return SimpleNamespace(sources=sources, path=path, profile=profile)


def costed(report, key="line"):
    (function,) = report["functions"]
    rows = function["lines" if key == "line" else "instructions"]
    return {row[key]: (row["total"], row["self"]) for row in rows if row["total"]}


DESCENT = {marked_line("recurse"): (9, 3), marked_line("bottom"): (6, 0)}


def test_v2_recursion_counts_once_and_inlined_code_at_its_call(tokay, built):
    report = tokay.json("annotate", built.profile, "descend")
    assert costed(report) == DESCENT
    function = report["functions"][0]
    assert (report["total"], function["total"], function["self"]) == (10, 9, 3)
    assert report["warnings"] == []
    source = (built.sources / "main.c").read_text().splitlines()
    assert all(row["text"] == source[row["line"] - 1] for row in function["lines"])

    assert costed(tokay.json("annotate", built.profile, "churn")) == {marked_line("churn"): (6, 0)}


def test_v2_by_instruction(tokay, built):
    report = tokay.json("annotate", built.profile, "descend", "--asm", "--context=all")
    call, _ = find(built.path, "descend", r"call.*<descend>")
    loop, _ = find(built.path, "descend", "imul")
    # The call is both sampled and in the stack five times over.
    assert costed(report, "address") == {hex(call): (9, 3), hex(loop): (6, 0)}
    listed = [int(row["address"], 16) for row in report["functions"][0]["instructions"]]
    assert listed == [address for address, _ in instructions(built.path, "descend")]

    rows = tokay.json("annotate", built.profile, "main", "--asm", "--context=all")["functions"]
    texts = [row["text"] for row in rows[0]["instructions"]]
    assert any(text.startswith("call") and text.endswith("<strtoul@plt>") for text in texts)

    (mix,) = tokay.json("annotate", built.profile, "mix", "--asm", "--context=0")["functions"]
    assert [(row["function"], row["self"]) for row in mix["instructions"]] == [("descend", 6)]


def test_instructions_that_capstone_lacks_do_not_garble_the_rest(tokay, tmp_path):
    source = tmp_path / "vector.s"
    source.write_text(
        ".globl main\n.type main,@function\nmain:\n"
        "vpcmpb $0, 64(%rdi), %ymm16, %k0\nkmovd %k0, %eax\nvptestnmb %ymm17, %ymm17, %k1\n"
        "vpternlogd $0xde, 0x1234(%rsi,%rax), %ymm17, %ymm20\nkortestd %k0, %k1\nret\n"
        ".size main, .-main\n.section .note.GNU-stack\n"
    )
    path = compile_c(tmp_path / "program", "-no-pie", sources=[source])
    profile = named(tokay, write_gecko(tmp_path / "gecko.json", path, [[start_of(path, "main")]]))
    (main,) = tokay.json("annotate", profile, "main", "--asm", "--context=all")["functions"]
    listed = [int(row["address"], 16) for row in main["instructions"]]
    assert listed == [address for address, _ in instructions(path, "main")]


def test_the_query_applies_first(tokay, built):
    def lines(*query):
        return costed(tokay.json("annotate", built.profile, "descend", *query))

    recurse, bottom = marked_line("recurse"), marked_line("bottom")
    assert lines("--drop", "churn") == {recurse: (3, 3)}
    assert lines("--range", "0:2") == {recurse: (2, 0), bottom: (2, 0)}
    assert lines("--merge", "churn", "--merge", "mix") == {recurse: (9, 3), bottom: (6, 6)}
    assert lines("--by", "thread", "--invert") == DESCENT
    assert tokay.json("annotate", built.profile, "descend", "--drop", "descend")["functions"] == []


def test_text(tokay, built):
    text = tokay.run("annotate", built.profile, "descend").stdout
    (line,) = [line for line in text.splitlines() if "line: recurse" in line]
    assert line.split()[:7] == f"90.0% 9.00 ms 30.0% 3.00 ms {marked_line('recurse')}".split()
    assert "imul" in tokay.run("annotate", built.profile, "descend", "--asm").stdout


def test_a_moved_source_is_told_and_can_be_found(tokay, built, tmp_path):
    built.sources.parent.rename(tmp_path / "elsewhere")
    done = tokay.run("annotate", built.profile, "descend")
    assert "main.c: not found" in done.stderr
    assert costed(tokay.json("annotate", built.profile, "descend")) == DESCENT

    done = tokay.run("annotate", built.profile, "descend", "--source-dir", tmp_path / "elsewhere")
    assert "line: recurse" in done.stdout
    assert not done.stderr


def test_v4_a_changed_source_is_told_and_stays_text(tokay, built):
    source = built.sources / "main.c"
    lines = b"\xef\xbb\xbf" + b"\x1b[2J\xff\r\n" * marked_line("recurse")
    source.write_bytes(lines)
    os.utime(source, (time.time() + 60,) * 2)
    done = tokay.run("annotate", built.profile, "descend", "--context=all")
    assert "main.c: changed after" in done.stderr
    assert "past its end" in done.stderr
    assert "\x1b" not in done.stdout
    assert costed(tokay.json("annotate", built.profile, "descend")) == DESCENT


def test_n2_a_rebuilt_binary_is_not_disassembled(tokay, built, tmp_path):
    (tmp_path / "kept").mkdir()
    built.path.rename(tmp_path / "kept" / "old")
    for cause in "it is missing", "it is not the build that was recorded":
        report = tokay.json("annotate", built.profile, "descend", "--asm")
        assert cause in report["warnings"][0]
        rows = report["functions"][0]["instructions"]
        assert sum(row["self"] for row in rows) == 3
        assert {row["text"] for row in rows} == {None}
        compile_c(built.path, "-g", "-O1")
    done = tokay.run("annotate", built.profile, "descend", "--asm", "--symbols", tmp_path / "kept")
    assert "imul" in done.stdout


def test_v1_cost_with_no_line_is_kept_however_deep(tokay, tmp_path):
    (tmp_path / "deep.folded").write_text("f;" * 100_000 + "f 2\nf;g 1\n")
    assert costed(tokay.json("annotate", tmp_path / "deep.folded", "f")) == {None: (3, 2)}
    report = tokay.json("annotate", tmp_path / "deep.folded", "f", "--asm")
    assert costed(report, "address") == {None: (3, 2)}


def test_an_unknown_function_is_a_usage_error(tokay, built):
    assert "descend" in tokay.run("annotate", built.profile, "descent", status=2).stderr
