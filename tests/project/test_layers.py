"""Each folder includes only what it may, and the check that says so does fail."""

import subprocess
import sys

import pytest

from conftest import ROOT

HEADERS = [
    "include/tokay.h",
    "src/agent/hooks.h",
    "src/analysis/tree.h",
    "src/base/alloc.h",
    "src/base/cursor.h",
    "src/profile/profile.h",
    "src/report/text.h",
]


def check(root):
    command = [sys.executable, ROOT / "scripts" / "check_layers.py", root]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stderr == ""
    return done.returncode, done.stdout


def check_with(root, file, line):
    for name, text in {**dict.fromkeys(HEADERS, ""), file: f"// A file.\n{line}\n"}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return check(root)


def test_the_project_keeps_to_its_layers():
    assert check(ROOT) == (0, "")


@pytest.mark.parametrize(
    ("file", "line", "complaint"),
    [
        ("src/analysis/a.c", '#include "report/text.h"', "analysis may not include report/text.h"),
        (
            "src/analysis/b/a.h",
            "# include <report/text.h>",
            "analysis may not include report/text.h",
        ),
        (
            "src/base/a.c",
            '#include "../profile/profile.h"',
            "base may not include profile/profile.h",
        ),
        ("src/agent/a.c", '#include "base/alloc.h"', "agent may not include base/alloc.h"),
        ("src/unwind/a.c", '#include "base/alloc.h"', "unwind may not include base/alloc.h"),
        ("src/cli/a.c", '#include "agent/hooks.h"', "cli may not include agent/hooks.h"),
        ("src/store/a.c", "#include <tokay.h>", "store may not include include/tokay.h"),
        ("include/tokay.h", '#include "base/cursor.h"', "include may not include base/cursor.h"),
        (
            "src/base/cursor.h",
            '#include "base/alloc.h"',
            "base/cursor.h may not include base/alloc.h",
        ),
    ],
)
def test_a_forbidden_include_fails(tmp_path, file, line, complaint):
    assert check_with(tmp_path, file, line) == (1, f"{file}:2: {complaint}\n")


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("src/agent/a.c", '#include "base/cursor.h"'),
        ("src/report/a.c", '#include "analysis/tree.h"'),
        ("src/api/a.c", "#include <tokay.h>"),
        ("src/base/a.c", "#include <stdio.h>"),
    ],
)
def test_an_allowed_include_passes(tmp_path, file, line):
    assert check_with(tmp_path, file, line) == (0, "")


def test_a_new_folder_needs_a_row(tmp_path):
    status, output = check_with(tmp_path, "src/novel/a.c", "")
    assert status == 1
    assert "novel has no row" in output


@pytest.mark.parametrize(
    ("includes", "cycle"),
    [
        ({"a.c": "b.h", "b.h": "c.h", "c.c": "a.h"}, {"store/a", "store/b", "store/c"}),
        ({"x/a.c": "y/b.h", "y/deep/c.c": "x/d.h"}, {"store/x", "store/y"}),
        ({"a.c": "x/b.h", "x/b.c": "c.h", "c.c": "c_internal.h", "c_internal.h": "c.h"}, set()),
    ],
)
def test_modules_and_subfolders_may_not_include_each_other(tmp_path, includes, cycle):
    lines = {name: f'#include "store/{header}"' for name, header in includes.items()}
    for name, line in (dict.fromkeys(includes.values(), "") | lines).items():
        (tmp_path / "src/store" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "src/store" / name).write_text(line)
    status, output = check(tmp_path)
    assert status == bool(cycle)
    assert {word for word in output.split() if "/" in word} == cycle
