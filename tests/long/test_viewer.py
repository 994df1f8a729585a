"""All the viewer's browser tests, with those that CI leaves out, in Firefox and in Chromium."""

import os
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "viewer"
FILES = [path for path in sorted(FOLDER.glob("test_*.mjs")) if "viewerTest(" in path.read_text()]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
@pytest.mark.parametrize("browser", ["firefox", "chromium"])
def test_the_page(browser, path):
    environment = {**os.environ, "TOKAY_BROWSER": browser, "TOKAY_LONG": "1", "DEBUGINFOD_URLS": ""}
    done = subprocess.run(
        ["node", path], env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "there is no browser" not in done.stdout
