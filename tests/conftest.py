"""What every pytest file shares: the built tokay, and the way to run it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("recording")

from recording import (  # noqa: E402, F401 (pytest finds fixtures here)
    BUILD,
    build_program,
    folder,
    perf_allowed,
    prefix,
    program,
    record,
    record_once,
    under_filter,
)

ROOT = Path(__file__).resolve().parent.parent
# Tests start servers and other tools in the same way as the benchmarks do.
sys.path += [str(ROOT / "bench" / name) for name in ("", "analysis", "fleet")]


def pytest_configure(config):
    config.addinivalue_line("markers", "long: a slow variant, left to `./dev long variants`")
    config.addinivalue_line("markers", "many_runs: starts tokay too often for `./dev sanitize`")


class Tokay:
    def __init__(self, path):
        self.path = path

    def run(self, *args, status=0, **options):
        """Runs a command and checks its exit status, unless that is None."""
        options = {"capture_output": True, "text": True, "timeout": 300, **options}
        done = subprocess.run([self.path, *map(str, args)], check=False, **options)
        assert status is None or done.returncode == status, done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session")
def tokay():
    return Tokay(BUILD / "bin" / "tokay")


@pytest.fixture(scope="session")
def shared():
    """The folder of public test files that may lie beside the checkout."""
    path = ROOT.parent / "shared"
    if not (path / "corpus").is_dir():
        pytest.skip("../shared is absent")
    return path
