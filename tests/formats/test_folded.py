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
def test_files_as_people_save_them(opened, content):
    assert opened.stacks(content) == COSTS
    assert opened.report("info", content)["warnings"] == []


def test_the_last_field_is_the_count(opened):
    assert opened.stacks("thread 1;f 2 3\n[unknown];g 4\n") == {"thread 1;f 2": 3, "[unknown];g": 4}


def test_lines_that_start_alike_stay_apart(opened):
    lines = ["a;bc;d", "a;b", "a;bc", "a;bc;de", "a;bc;d", "ab", "a", "a;b;c"]
    expected = {line: lines.count(line) for line in lines}
    assert opened.stacks("".join(f"{line} 1\n" for line in lines)) == expected


def test_the_java_suffix_is_a_category(opened):
    nodes = opened.report("tree", "run_[j];read_[k] 1\n")["nodes"]
    assert [node["name"] for node in nodes] == ["run", "read_[k]"]
    assert [node["category"] == "Java" for node in nodes] == [True, False]


def test_a_method_is_one_function_however_it_ran(opened):
    content = "".join(
        f"Cart.total_[j];Cart.add{how} 2\n" for how in ["_[j]", "_[i]", "_[0]", ":7_[1]"]
    )
    found = opened.report("top", content)["functions"]
    assert [(f["name"], f["self"], f["category"]) for f in found[:1]] == [("Cart.add", 8, "Java")]
    assert len(found) == 2


@pytest.mark.parametrize(
    "names",
    [
        ["main", "<[u16; 4] as Eq>::eq", "memcmp"],
        ["main", "core::array::<impl Default for [[T; 2]; _]>::default"],
        ["put(Ljava/lang/Object;[Ljava/lang/String;I)V", "Ljava/util/Map;::get", "hash"],
        ["main", "sort.By[go.shape.struct { a int; b int }]"],
        ["operator<", "operator->", "operator()", "operator[]"],
        ["(sd-pam", "f(int)", "[unknown]"],
        ["a)", "b]", "c"],
    ],
)
def test_a_semicolon_in_a_name_does_not_split_it(opened, names):
    nodes = opened.report("tree", ";".join(names) + " 3\n")["nodes"]
    assert [node["name"] for node in nodes] == names


def test_a_line_is_split_the_same_way_whatever_came_before(opened):
    content = "m;f(a 1\nm;f(a;b) 2\nm;LBox 4\nm;LBox;::get 8\n"
    found = {f["name"]: f["self"] for f in opened.report("top", content)["functions"]}
    assert found == {"m": 0, "f(a": 1, "f(a;b)": 2, "LBox": 4, "LBox;::get": 8}


@pytest.mark.parametrize(
    "frame",
    ["{} (my (old) app/job.py:{})", "{} - /srv/job.rb:{}", "/srv/job.py:{}:{}"],
    ids=["py-spy", "rbspy", "Austin"],
)
def test_the_lines_of_a_function_are_one_function(opened, frame):
    outer = frame.format("run", 30)
    content = "".join(f"{outer};{frame.format('step', n)} {n}\n" for n in [4, 5, 9])
    assert opened.stacks(content, "--implementation=managed") == {"run;step": 18}
    assert set(opened.exported(content)["shared"]["frameTable"]["line"]) == {30, 4, 5, 9}


@pytest.mark.parametrize("name", ["thread (pool:2)", "f (a.js:3:7)", "kworker/0:1", "f(a.b:1)"])
def test_other_names_with_numbers_stay_whole(opened, name):
    assert opened.stacks(f"main;{name} 1\n") == {f"main;{name}": 1}


def test_austin_counts_microseconds(opened):
    top = opened.report("top", "# austin: 3.7.0\n# mode: wall\n\nP1;T1;a.py:f:2 1500\n")
    assert (top["total"], top["unit"]) == (1500, "microseconds")


def test_a_differential_has_two_values(opened):
    content = "app;load 4 40\napp;step 2;save 9 0\napp 1.5 2"
    assert opened.report("info", content)["values"] == ["before", "after"]
    assert opened.stacks(content) == {"app;load": 40, "app": 2}
    before = {"app;load": 4, "app;step 2;save": 9, "app": 1.5}
    assert opened.stacks(content, "--value=before") == before


def test_numbered_names_are_not_a_differential(opened):
    content = "pool;worker 1 50\npool;worker 2 70\n"
    assert opened.stacks(content) == {"pool;worker 1": 50, "pool;worker 2": 70}
    assert "two numbers" in opened.report("info", "pool;worker 1 50\n")["warnings"][0]


@pytest.mark.parametrize(
    "content",
    [
        "f;g 1\n" * 42 + "rye;mustard 2\n",
        "GIF8_decode;read 1\n",
        "go 1.x;run 1\n",
        "<html>;parse 1\n",
        "main 5\nidle loop 3\n",
    ],
)
def test_names_are_not_taken_for_signatures(opened, content):
    assert opened.report("info", content)["format"] == "folded"


@pytest.mark.parametrize(
    "content",
    [
        "name      calls   bytes\nparse        10    4096\ndraw          2     512\n",
        "2026-01-05 12:00:01 request took 12\n2026-01-05 12:00:02 request took 7\n",
        "threads: 4\nretries: 3\n",
        "width = 4\nheight = 3\n",
        "day;item; 3\nday;other; 4\n",
        "0.5 1\n0.7 2\n",
        "Totals for today\napples 3\npears 4\nplums 5\n",
    ],
)
def test_other_text_with_numbers_is_not_taken_for_stacks(opened, content):
    assert "not a profile" in opened.refusal(content)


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
