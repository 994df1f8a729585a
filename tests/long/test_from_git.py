"""Clones the last commit, then builds and installs it as docs/development.md says."""

import subprocess
import sys

from recording import TESTS

sys.path.insert(0, str(TESTS / "project"))
from installed import record_print_and_view


def test_a_build_from_a_git_url_works_without_its_checkout(folder):
    script = f"""
        git clone -q 'file://{TESTS.parent}' source
        cmake -S source -B build -G Ninja && cmake --build build
        cmake --install build --prefix prefix
        rm -rf source build
    """
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True, umask=0o022)
    record_print_and_view(folder / "prefix", folder)
