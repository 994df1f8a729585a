"""Short names, inlined calls, naming a function, and what an empty result says."""

import pytest

LEXER = "ns::Lexer<char>::scan_string(std::vector<int, std::allocator<int> > const&) const"
STACKS = f"""main;{LEXER} 5
main;ns::Lexer<wchar_t>::next(int) 2
main;ns::Lexer<char>::next(int) 3
main;com.shop.Cart.total 4
main;a::run();b::run() 1
"""


def test_short_names_apply_to_any_output(tokay, folded):
    path = folded(STACKS)
    rows = tokay.json("top", path, "--short-names")["functions"]
    assert {row["name"]: row["self"] for row in rows if "Lexer" in row["name"]} == {
        "ns::Lexer::scan_string": 5,
        "ns::Lexer::next": 5,
    }
    assert "<" not in tokay.run("tree", path, "--short-names").stdout
    exported = tokay.run("export", path, "--short-names", "--to=folded", "-o", "-").stdout
    assert "main;ns::Lexer::next 5\n" in exported
    assert LEXER in tokay.run("tree", path).stdout


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("scan_string", 5),
        ("Lexer::scan_string", 5),
        ("Lexer<wchar_t>::next", 2),
        ("total", 4),
        ("Cart.total", 4),
    ],
)
def test_a_function_is_found_without_its_scopes(tokay, folded, text, total):
    assert tokay.json("tree", folded(STACKS), "--focus", text)["total"] == total


def test_a_name_that_fits_several_functions_or_half_a_word_is_refused(tokay, folded):
    refusal = tokay.run("tree", folded(STACKS), "--focus=run", status=2).stderr
    assert "'a::run()', 'b::run()'" in refusal
    assert "no function" in tokay.run("tree", folded(STACKS), "--focus=string", status=2).stderr


def test_inlined_calls_are_marked_and_can_be_folded(record_once, program, tokay):
    run = record_once(program("report/inlined"))
    nodes = {node["name"]: node for node in run.json("tree", "--focus=save")["nodes"]}
    assert nodes["checksum"]["inlined"]
    assert "inlined" not in nodes["save"]
    for report in ("tree", "top"):
        lines = tokay.run(report, run.path).stdout.splitlines()
        assert [line for line in lines if " checksum " in line and "inlined, " in line]
        assert not [line for line in lines if " save " in line and "inlined, " in line]
    folded = run.json("tree", "--focus=save", "--no-inline")["nodes"]
    assert not any(node.get("inlined") for node in folded)
    assert folded[0]["total"] == pytest.approx(nodes["save"]["total"])
    assert folded[0]["self"] >= nodes["spin_briefly"]["self"] > 0
    inside = run.json("tree", "--focus=checksum", "--no-inline")
    assert inside["total"] == pytest.approx(nodes["checksum"]["total"])


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("--search=none", "--search none leaves nothing"),
        ("--state=idle", "--state idle leaves nothing; --state all finds some"),
        (
            "--threads=Style --focus=draw --drop=work",
            "--focus draw leaves nothing of what --threads Style keeps",
        ),
        (
            "--merge=main --range=0:4 --drop=work --drop=draw --invert",
            "--drop draw leaves nothing of what --range 0:4 --merge main --drop work keeps",
        ),
        ("--implementation=managed", "--implementation managed leaves nothing"),
    ],
)
def test_an_empty_result_names_the_option_that_emptied_it(tokay, gecko, query, message):
    path = gecko(("GeckoMain", [["main", "draw"]] * 8), ("Style", [["work"]] * 3))
    for words in (["top"], ["tree", "--json"], ["export", "--to=folded", "-o", "-"]):
        assert f"warning: {message}\n" in tokay.run(*words, path, *query.split()).stderr
    assert tokay.run("top", path, "--threads=Style").stderr == ""


def test_a_profile_of_markers_alone_points_to_them(tokay, gecko):
    path = gecko(("main", [], [("paint", 0, 2, "")]))
    assert "no samples, but it has markers" in tokay.run("top", path).stderr
