"""The fixtures that the tests of symbols share."""

import http.server
import threading

import pytest

from binaries import Resolver, compile_c


@pytest.fixture
def resolve(build):
    return Resolver(build / "tests" / "bin" / "symbols_resolve")


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """The C program with its DWARF. Tests change copies of it."""
    return compile_c(tmp_path_factory.mktemp("program") / "program", "-g")


@pytest.fixture
def server(tmp_path):
    """A debuginfod server for the files under its `root`, which notes its `requests`."""
    root, requests = tmp_path / "served", []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=root)

        def log_request(self, *_):
            requests.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as served:
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        served.root, served.requests = root, requests
        served.env = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{served.server_port}",
            "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"),
        }
        yield served
        served.shutdown()
