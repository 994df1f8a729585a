"""The viewer's browser tests in Firefox, and those that are too slow for CI in Chromium too."""

import os
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "viewer"
SLOW = sorted(FOLDER.glob("long_*.mjs"))
QUICK = [path for path in sorted(FOLDER.glob("test_*.mjs")) if "viewerTest(" in path.read_text()]


def run_in(browser, path):
    environment = {**os.environ, "TOKAY_BROWSER": browser, "DEBUGINFOD_URLS": ""}
    done = subprocess.run(
        ["node", path], env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "there is no browser" not in done.stdout


@pytest.mark.parametrize("path", QUICK + SLOW, ids=lambda path: path.stem)
def test_in_firefox(path):
    run_in("firefox", path)


@pytest.mark.parametrize("path", SLOW, ids=lambda path: path.stem)
def test_in_chromium(path):
    run_in("chromium", path)
