"""The command line, the server and the exported page all refuse a pattern or query past a limit."""

import pytest

from client import ALL_ROWS, encode, viewing

CASES = {
    r"--focus=/(.*)(.*)(.*)\1\2\3#/": "no function that matches",
    r"--focus=/^(.*)(.*)(.*)\1\2\3$/": "limit of 100 million steps",
    "--drop=/((a{255}){255}){255}/": "limit of 100000 characters",
    f"--merge-node=/{'(' * 500}/": "limit of 100 levels",
    f"--threads=*{'?' * 300}*": "limit of 256 characters",
    "--search=" + "a," * 100: "limit of 100 comma-separated parts",
    "--threads=" + "a," * 1001: "limit of 1000 names",
    "--merge-node=" + ";".join(f"main@{i}" for i in range(5001)): "limit of 5000 names",
    "--focus-subtree=" + ";".join(f"/_{i}$/" for i in range(101)): "limit of 100 names that",
    " ".join(["--no-inline"] * 501): "limit of 500 transforms",
    " ".join(["--during=a"] * 501): "limit of 500 transforms",
}


@pytest.fixture(scope="module")
def long_names(tmp_path_factory):
    path = tmp_path_factory.mktemp("limits") / "names.folded"
    path.write_text("".join(f"main;{'ab' * 300}_{i} 1\n" for i in range(500)))
    return path


def test_the_command_line(tokay, long_names):
    for flag, message in CASES.items():
        assert message in tokay.run("tree", long_names, *flag.split(), status=2).stderr


def test_the_server(tokay, long_names):
    with viewing(tokay, long_names) as client:
        for flag, message in CASES.items():
            response = client.post("tree", encode({"query": flag.split(), **ALL_ROWS}))
            assert (response.status, message in response.body.decode()) == (400, True), flag
        assert client.ask("tree", query=[r"--focus=/(ab)\1_49\d/"], **ALL_ROWS)["total"] == 10


def test_the_servers_own_lists(tokay, long_names):
    cases = {
        ("marker_stats", "query&first=0&count=1&search=" + "a," * 100): "limit of 100 comma",
        ("tree", "query&first=0&count=1&steps=" + "open,1;" * 10000 + "open,1"): "limit of 10000",
        ("track_totals", "query&tracks=0,0"): "limit of one entry for each thread",
    }
    with viewing(tokay, long_names) as client:
        for request, message in cases.items():
            assert message in client.post(*request).body.decode()


def test_lists_within_the_limits_are_taken(tokay, long_names):
    threads = ",".join(f"index:{i}" for i in range(5000))
    flags = ["--search=" + "ab," * 99, f"--threads={threads}", r"--collapse=/^(.*)\1_/"]
    assert "500 samples" in tokay.run("top", long_names, *flags, *["--no-inline"] * 499).stdout


def test_a_querys_patterns_share_their_steps(tokay, long_names):
    flags = [r"--collapse=/^(.*)\1_/"] * 100
    assert "limit of 100 million steps" in tokay.run("top", long_names, *flags, status=2).stderr


def test_the_exported_page(tokay, long_names, ask_page, tmp_path):
    tokay.run("export", long_names, "-o", tmp_path / "page.html")
    requests = [("tree", encode({"query": flag.split(), **ALL_ROWS})) for flag in CASES]
    answers = ask_page(tmp_path / "page.html", requests)
    for (status, answer), message in zip(answers, CASES.values(), strict=True):
        assert (status, message in answer["error"]) == (400, True), answer
