"""The command line, the server and the exported page all refuse a pattern past a limit."""

import pytest

from client import ALL_ROWS, encode, viewing

CASES = {
    r"--focus=/(.*)(.*)(.*)\1\2\3#/": "no function that matches",
    r"--focus=/^(.*)(.*)(.*)\1\2\3$/": "limit of 100 million steps",
    "--drop=/((a{255}){255}){255}/": "limit of 100000 characters",
    f"--merge-node=/{'(' * 500}/": "limit of 100 levels",
    f"--threads=*{'?' * 300}*": "limit of 256 characters",
}


@pytest.fixture(scope="module")
def long_names(tmp_path_factory):
    path = tmp_path_factory.mktemp("limits") / "names.folded"
    path.write_text("".join(f"main;{'ab' * 300}_{i} 1\n" for i in range(500)))
    return path


def test_the_command_line(tokay, long_names):
    for flag, message in CASES.items():
        assert message in tokay.run("tree", long_names, flag, status=2).stderr


def test_the_server(tokay, long_names):
    with viewing(tokay, long_names) as client:
        for flag, message in CASES.items():
            response = client.post("tree", encode({"query": [flag], **ALL_ROWS}))
            assert (response.status, message in response.body.decode()) == (400, True), flag
        assert client.ask("tree", query=[r"--focus=/(ab)\1_49\d/"], **ALL_ROWS)["total"] == 10


def test_the_exported_page(tokay, long_names, ask_page, tmp_path):
    tokay.run("export", long_names, "-o", tmp_path / "page.html")
    requests = [("tree", encode({"query": [flag], **ALL_ROWS})) for flag in CASES]
    answers = ask_page(tmp_path / "page.html", requests)
    for (status, answer), message in zip(answers, CASES.values(), strict=True):
        assert (status, message in answer["error"]) == (400, True), answer
