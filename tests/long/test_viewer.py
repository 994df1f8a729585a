"""All the viewer's browser tests, with those that CI leaves out, in Firefox and in Chromium."""

import os
import subprocess
from pathlib import Path

import pytest

ALL = Path(__file__).parents[1] / "viewer" / "all.mjs"


@pytest.mark.parametrize("browser", ["firefox", "chromium"])
def test_the_page(browser):
    environment = {**os.environ, "TOKAY_BROWSER": browser, "TOKAY_LONG": "1", "DEBUGINFOD_URLS": ""}
    done = subprocess.run(
        ["node", ALL], env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "there is no browser" not in done.stdout
