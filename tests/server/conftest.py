"""One server on two random recordings, for the tests that only ask it questions, and
a way to ask an exported page."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from client import make_recording, viewing

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    return folder / "first one.tokay", folder / "second.tokay"


@pytest.fixture(scope="session")
def raw(build, recordings):
    """The rows of the first recording."""
    make_recording(build, recordings[1], seed=2)
    return make_recording(build, recordings[0], seed=1)


@pytest.fixture(scope="session")
def server(tokay, recordings, raw):
    with viewing(tokay, *recordings) as client:
        yield client


@pytest.fixture(scope="session")
def ask_page(build, tmp_path_factory):
    if not (build / "viewer" / "assets" / "engine.wasm").exists():
        pytest.skip("built without WebAssembly")
    loader = tmp_path_factory.mktemp("wasm") / "wasm.mjs"
    esbuild = build / "viewer" / "node_modules" / ".bin" / "esbuild"
    source = HERE.parent.parent / "viewer" / "src" / "wasm.ts"
    options = ["--bundle", "--format=esm", "--log-level=error", f"--outfile={loader}"]
    subprocess.run([esbuild, source, *options], check=True)

    def ask(page, requests):
        command = [shutil.which("node"), HERE / "ask_wasm.mjs", loader, page]
        done = subprocess.run(
            command, input=json.dumps(requests), stdout=subprocess.PIPE, text=True, check=True
        )
        return json.loads(done.stdout)

    return ask
