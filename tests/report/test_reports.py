"""What each report prints, and that each takes the whole query."""

import json
import re
from textwrap import dedent

import pytest

from recording import long

STACKS = "main;parse;lex 600\nmain;parse 200\nmain;draw;lex 195\nmain;log 5\n"
BEFORE = "main;parse 4000\nmain;draw 5000\nmain;log 1000\n"
AFTER = "main;parse 4700\nmain;draw 5000\nmain;log 1010\n"


def assert_text(done, expected):
    assert done.stdout == dedent(expected).lstrip("\n")


def test_tree(tokay, folded):
    expected = """
    1,000 samples running in 1 thread

     Total          Self       Function
    100.0%  1,000              main
     80.0%    800  20.0%  200  ├ parse
     60.0%    600  60.0%  600  │ └ lex
     19.5%    195              └ draw
     19.5%    195  19.5%  195    └ lex

    Hidden: 1 branch under 1%. --min-percent 0 shows all.
    """
    assert_text(tokay.run("tree", folded(STACKS)), expected)


def test_top(tokay, folded):
    expected = """
    995 samples running in 1 thread; the query keeps 99.5%

     Self        Total       Function
    79.9%  795   79.9%  795  lex
    20.1%  200   80.4%  800  parse
                100.0%  995  main

    Hidden: 1 more function. --limit 0 shows all.
    """
    assert_text(tokay.run("top", folded(STACKS), "--limit=3", "--drop=log"), expected)


def test_butterfly(tokay, folded):
    expected = """
    1,000 samples running in 1 thread

    Total       Callers
    80.0%  800  parse
    80.0%  800  └ main

    The function takes 80.0% in all, and 20.0% by itself.

    Total        Self       Callees
    80.0%  800  20.0%  200  parse
    60.0%  600  60.0%  600  └ lex
    """
    assert_text(tokay.run("butterfly", folded(STACKS), "parse"), expected)


@pytest.fixture
def timeline(gecko):
    markers = [("paint", 0, 2, "first"), ("click", 1, None, "OK"), ("paint", 3, 7, "second")]
    return gecko(
        ("GeckoMain", [["main", "draw"]] * 8, markers),
        ("Style#1", [["work"]] * 3, [("restyle", 1, 2, "body")]),
        ("Style#2", [["work"]] * 2),
    )


def test_threads(tokay, timeline):
    expected = """
    13.0 ms running in 3 threads (13 samples)

    Running  Name
    13.0 ms  GeckoMain    pid:1
    8.00 ms  ├ GeckoMain  tid:1      index:0
    5.00 ms  └ Style      pool of 2
    3.00 ms    ├ Style#1  tid:2      index:1
    2.00 ms    └ Style#2  tid:3      index:2
    """
    assert_text(tokay.run("threads", timeline), expected)


def test_markers(tokay, timeline):
    expected = """
    4 markers in 3 threads

    Start (ms)  Duration  Thread     Marker   Details
         0.000   2.00 ms  GeckoMain  paint    first
         1.000            GeckoMain  click    OK
         1.000   1.00 ms  Style#1    restyle  body
         3.000   4.00 ms  GeckoMain  paint    second
    """
    assert_text(tokay.run("markers", timeline), expected)


def test_marker_statistics(tokay, timeline):
    expected = """
    4 markers in 3 threads

    Count    Total   Median      p99  Maximum  Marker   Category
        2  6.00 ms  3.00 ms  4.00 ms  4.00 ms  paint    Other
        1  1.00 ms  1.00 ms  1.00 ms  1.00 ms  restyle  Other
        1                                      click    Other
    """
    assert_text(tokay.run("markers", timeline, "--stats"), expected)


def test_markers_are_chosen_by_the_query(tokay, timeline):
    def texts(*query):
        return [marker["text"] for marker in tokay.json("markers", timeline, *query)["markers"]]

    assert texts("--threads=style") == ["body"]
    assert texts("--range=2:4") == ["second"]
    assert texts("--search=PAINT", "--sort=duration") == ["second", "first"]
    assert texts("--during=paint") == ["first", "OK", "second"]
    assert texts("--outside=paint>3ms") == ["first", "OK", "body"]
    (click,) = tokay.json("markers", timeline, "--search=click")["markers"]
    assert (click["thread"], click["start_ms"], click["end_ms"]) == (0, 1, None)


def test_a_range_past_the_end_says_so(tokay, timeline):
    done = tokay.run("tree", timeline, "--range=2s:")
    assert done.stdout.startswith("0 ms running")
    assert "the range starts after the profile's end" in done.stderr


def test_the_states_left_out_follow_the_query(tokay, timeline):
    for query, running in (([], 13), (["--focus=work"], 5)):
        assert tokay.json("top", timeline, "--state=idle", *query)["left_out"]["running"] == running


def test_diff(tokay, folded):
    expected = """
    Before: 10,000 samples running in 1 thread
    After:  10,710 samples running in 1 thread
    Comparing shares of each total. --absolute compares the costs.

        Self  Noise  Before  After  Function
    ▲  +3.9%  ±1.8%   40.0%  43.9%  parse
    ▼  -3.3%  ±1.8%   50.0%  46.7%  draw
       -0.6%  ±1.2%   10.0%   9.4%  log

    Beyond sampling noise, self cost rose (▲) in 1 and fell (▼) in 1 of 3 functions.
    """
    assert_text(tokay.run("diff", folded(BEFORE, "a"), folded(AFTER, "b")), expected)


def test_diff_as_a_tree(tokay, folded):
    expected = """
    Before: 10,000 samples running in 1 thread
    After:  10,710 samples running in 1 thread
    Comparing absolute costs. Changes are in percent of the total before.

       Total  Before   After      Self  Function
    ▲  +7.1%  10,000  10,710            main
    ▲  +7.0%   4,000   4,700  ▲  +7.0%  ├ parse
       +0.1%   1,000   1,010     +0.1%  ├ log
        0.0%   5,000   5,000      0.0%  └ draw

    Beyond sampling noise, self cost rose (▲) in 1 and fell (▼) in 0 of 3 functions.
    """
    files = folded(BEFORE, "a"), folded(AFTER, "b")
    assert_text(tokay.run("diff", *files, "--tree", "--absolute"), expected)


def test_diff_fails_only_on_a_large_and_significant_rise(tokay, folded):
    before, after = folded(BEFORE, "a"), folded(AFTER, "b")
    failed = tokay.run("diff", before, after, "--fail-above=2", "--json", status=3)
    assert "parse rose by 3.88%" in failed.stderr
    rows = json.loads(failed.stdout)["functions"]
    assert {row["name"]: (row["before"], row["after"], row["significant"]) for row in rows} == {
        "parse": (4000, 4700, True),
        "draw": (5000, 5000, True),
        "log": (1000, 1010, False),
        "main": (0, 0, False),
    }
    tokay.run("diff", before, after, "--fail-above=4%")
    tokay.run("diff", before, after, "--fail-above=4", "--absolute", status=3)
    tokay.run("diff", after, before, "--fail-above=0", "--absolute")
    tokay.run("diff", folded("a 4\nb 5\n", "c"), folded("a 6\nb 4\n", "d"), "--fail-above=2")


def test_diff_catches_a_rise_in_a_shared_helper_but_not_a_new_wrapper(tokay, folded):
    before = folded("main;parse;copy 1000\nmain;draw;copy 9000\n", "a")
    slower = folded("main;parse;copy 1500\nmain;draw;copy 9000\n", "b")
    failed = tokay.run("diff", before, slower, "--fail-above=2", status=3)
    assert "With what it calls, parse rose by 4.3%" in failed.stdout
    wrapped = folded("main;parse;copy 1000\nmain;wrap;draw;copy 9000\n", "c")
    tokay.run("diff", before, wrapped, "--fail-above=2")


QUERIES = {
    "--threads=Style": 2,
    "--state=blocked,idle": 0,
    "--range=1:3": 3,
    "--critical-path": 4,
    "--search=lex,pars": 2,
    "--implementation=managed": 1,
    "--invert": 6,
    "--value=samples": 6,
    "--by=pool": 6,
    "--no-demangle": 6,
    "--short-names": 6,
    "--no-inline": 6,
    "--fold-runtime": 6,
    "--focus=parse": 3,
    "--focus-callers=lex": 3,
    "--focus-self=parse": 1,
    "--focus-subtree=main;parse": 3,
    "--focus-inverted=lex;parse": 2,
    "--focus-category=Other": 6,
    "--merge=work": 5,
    "--merge-node=work": 5,
    "--drop=lex": 3,
    "--innermost=parse": 3,
    "--collapse=main": 6,
    "--collapse-library=libp.so": 6,
    "--collapse-recursion=parse": 6,
    "--collapse-direct-recursion=parse": 6,
    "--collapse-cycles": 6,
    "--hide-platform": 6,
    "--during=paint": 2,
    "--outside=paint": 4,
}


@pytest.mark.parametrize("option", QUERIES)
def test_every_report_takes_the_whole_query(tokay, gecko, option):
    parse = "parse (in libp.so)"
    stacks = [
        ["main", parse, "lex"],
        ["main", parse, parse, "lex"],
        ["main", parse],
        ["f (a.js:1)"],
    ]
    path = gecko(
        ("GeckoMain", stacks, [("paint", 0, 2, "")]), ("Style", [["work"], ["work", "lex"]])
    )
    total = QUERIES[option]
    for report in ("info", "threads", "tree", "top"):
        assert tokay.json(report, path, option)["total"] == total
    assert sum(row["total"] for row in tokay.json("threads", path, option)["threads"]) == total
    assert tokay.json("butterfly", path, "lex", option)["whole"] == total
    rows = tokay.json("diff", path, path, option)["functions"]
    assert sum(row["before"] for row in rows) == sum(row["after"] for row in rows) == total
    for words in (["info"], ["threads"], ["tree"], ["top"], ["markers"], ["diff", "--tree", path]):
        assert tokay.run(*words, path, option).stdout


def test_those_are_all_the_options_of_the_query(tokay):
    query = tokay.run("tree", "--help").stdout.partition("Query")[2].partition("Examples")[0]
    offered = set(re.findall(r"^\s+(--[a-z-]+)", query, re.MULTILINE))
    assert offered == {option.partition("=")[0] for option in QUERIES}


def test_v1_a_stack_of_100000_functions(tokay, folded):
    stack = [f"f{i}" for i in range(100_000)]
    path = folded(";".join(stack) + " 2\n")
    nodes = tokay.json("tree", path, "--collapse-cycles", "--hide-platform", "--invert")["nodes"]
    assert [(node["name"], node["total"]) for node in nodes] == [(name, 2) for name in stack[::-1]]


@pytest.mark.parametrize("names", [long(100_000), 3], ids="{} names".format)
def test_v1_a_stack_100000_deep(tokay, folded, names):
    stack = [f"f{i % names}" for i in range(100_000)]
    path = folded(";".join(stack) + " 2\n")
    for order, invert in ((stack, []), (stack[::-1], ["--invert"])):
        nodes = tokay.json("tree", path, *invert)["nodes"]
        assert [(node["name"], node["total"]) for node in nodes] == [(name, 2) for name in order]
        assert len(tokay.json("diff", path, path, "--tree", *invert)["nodes"]) == len(stack)
    assert {row["total"] for row in tokay.json("top", path)["functions"]} == {2}
    assert len(tokay.json("butterfly", path, "f0")["callees"]) == len(stack)
    for words in (["tree", path], ["diff", path, path, "--tree"], ["butterfly", path, "f0"]):
        lines = tokay.run(*words, "--depth=all").stdout.splitlines()
        assert len(lines) > len(stack)
        assert max(map(len, lines)) < 200
    for report in ("info", "threads", "markers"):
        tokay.run(report, path, "--search=f0")
    for option in QUERIES if names == 3 else []:
        flag, _, argument = option.partition("=")
        if argument in ("parse", "lex", "work", "main", "main;parse", "lex;parse"):
            leaf = flag in ("--focus-self", "--focus-inverted")
            tokay.run("top", path, flag, stack[-1 if leaf else 0], "--by=thread")
    folded_up = tokay.json("tree", path, "--collapse-cycles", "--hide-platform")["nodes"]
    assert len(folded_up) == {100_000: 100_000, 3: 4}[names]


HOSTILE = [
    "</script><b>",
    'a<T>::"q"\'s\\',
    "\x1b]0;title\x07\x1b[2J",
    "two\nlines\r",
    "csi\x9b31m \u202eturned",
    "%s%n",
    "bad\udcff\udcc3",
]


def test_v4_names_stay_text(tokay, gecko):
    path = gecko(*((name, [["main", name]], [(name, 0, 1, name)]) for name in HOSTILE))
    read = {name.encode(errors="surrogateescape").decode(errors="replace") for name in HOSTILE}
    reports = {
        ("threads", path): "threads",
        ("tree", path, "--by=thread"): "nodes",
        ("top", path): "functions",
        ("butterfly", path, "main"): "callees",
        ("markers", path): "markers",
        ("markers", path, "--stats"): "stats",
        ("diff", path, path): "functions",
        ("diff", path, path, "--tree"): "nodes",
    }
    for words, key in reports.items():
        assert {row["name"] for row in tokay.json(*words)[key]} - {"main"} == read
        text = tokay.run(*words, text=False).stdout.decode()
        assert all(line.isprintable() for line in text.split("\n"))
        assert "</script><b>" in text
        assert "%s%n" in text
        assert "\\x1b[2J" in text
    for query in (["--focus=absent"], ["--threads=absent"], ["--during=absent"]):
        message = tokay.run("tree", path, *query, status=None, text=False).stderr.decode()
        assert message.removesuffix("\n").isprintable()


def test_categories_come_from_the_users_file(tokay, folded, tmp_path, monkeypatch):
    monkeypatch.delenv("TOKAY_CATEGORIES")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    rules = tmp_path / "tokay" / "categories"
    rules.parent.mkdir()
    rules.write_bytes(b"\xef\xbb\xbf[Parser]\r\nplatform = yes\r\nfunction = parse, lex\r\n")
    nodes = tokay.json("tree", folded("main;parse;lex 1\n"), "--hide-platform")["nodes"]
    assert [(node["name"], node["category"]) for node in nodes] == [
        ("main", "Program"),
        ("Parser", "Parser"),
    ]
    rules.write_text("[Parser]\ncolour = red\n")
    assert f"{rules}: line 2: " in tokay.run("tree", folded(STACKS), status=1).stderr


def test_a_saved_profile_keeps_its_own_categories(tokay, gecko, tmp_path):
    path, saved = gecko(("GeckoMain", [["main", "malloc (in libc.so.6)"]])), tmp_path / "a.tokay"
    for command in ("export", "merge"):
        tokay.run(command, path, "-o", saved)
        assert [node["category"] for node in tokay.json("tree", saved)["nodes"]] == ["Other"] * 2
