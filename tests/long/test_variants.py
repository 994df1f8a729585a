"""The cases in other folders that are marked `long`: slow variants of what CI checks."""

import os
import re
import subprocess
import sys

import pytest

from recording import BUILD, TESTS

MARKED = re.compile(r"mark\.long|\blong\(")
FILES = [
    path
    for path in sorted(TESTS.glob("*/test_*.py"))
    if path.parent.name != "long" and MARKED.search(path.read_text())
]


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}.{path.stem[5:]}")
def test_marked_cases(path):
    # Each file has a process of its own, as under ctest, since folders reuse names of modules.
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-m", "long", path]
    environment = {**os.environ, "TOKAY_BUILD": str(BUILD)}
    subprocess.run(command, cwd=path.parent, env=environment, check=True)
