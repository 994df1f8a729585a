"""Folded stacks."""

import gzip

import pytest

CLEAN = "main;parse all;größe 3\nmain;operator<<(a, b) 0.5\nmain 5000000000\nmain;parse all 2\n"
COSTS = {
    "main;parse all;größe": 3,
    "main;operator<<(a, b)": 0.5,
    "main": 5000000000,
    "main;parse all": 2,
}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r" * 50_000),
        CLEAN.replace("\n", " \t\n\n"),
        CLEAN.replace(" 3", "\t3").replace(" 2", "   2"),
        CLEAN.replace("0.5", "5e-1"),
        CLEAN.rstrip(),
        "# from run 12\n" + CLEAN + "# total 7\n",
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode()),
    ],
    ids=range(12),
)
def test_F3_files_as_people_save_them(opened, content):
    assert opened.stacks(content) == COSTS
    assert opened.report("info", content)["warnings"] == []


def test_F3_the_last_field_is_the_count(opened):
    assert opened.stacks("thread 1;f 2 3\n[unknown];g 4\n") == {"thread 1;f 2": 3, "[unknown];g": 4}


def test_lines_that_start_alike_stay_apart(opened):
    lines = ["a;bc;d", "a;b", "a;bc", "a;bc;de", "a;bc;d", "ab", "a", "a;b;c"]
    expected = {line: lines.count(line) for line in lines}
    assert opened.stacks("".join(f"{line} 1\n" for line in lines)) == expected


def test_the_java_suffix_is_a_category(opened):
    nodes = opened.report("tree", "run_[j];read_[k] 1\n")["nodes"]
    assert [node["name"] for node in nodes] == ["run", "read_[k]"]
    assert [node["category"] == "Java" for node in nodes] == [True, False]


@pytest.mark.parametrize("line", ["a;b", "a;b 1,5", "a;b nan", "a;b 1e999", "a;b 0x10", "#a;b 1"])
def test_an_unreadable_line_is_told(opened, line):
    content = f"a;c 1\n{line}\na;d 2\n"
    assert opened.stacks(content) == {"a;c": 1, "a;d": 2}
    [warning] = opened.report("info", content)["warnings"]
    assert warning.startswith("line 2 is left out")
    assert line in warning


def test_prose_is_not_taken_for_stacks(opened):
    assert "not a profile" in opened.refusal("Notes\nsee page 12\nand so on\n")


def test_a_stack_past_the_limit_is_refused(opened):
    assert "line 1: the stack is deeper" in opened.refusal("f;" * 1000001 + "f 1\n")
