import os
import subprocess

import pytest

from recording import BUILD, TESTS
from samplers import by_perf, by_ptrace, make, outside  # noqa: F401 (pytest finds fixtures here)


@pytest.fixture
def denied(prefix, folder, perf_allowed):
    return make(prefix, folder, perf_allowed, "")


@pytest.fixture
def auto(record_once):
    """Leaves the choice of sampler to tokay, where perf events are allowed."""
    if record_once.sampler != "inside":
        pytest.skip("this machine denies perf events")
    return record_once


@pytest.fixture
def build_go(folder):
    """Builds a package of programs/go. TOKAY_TEST_GO names another release's `go`."""

    def build(package, *flags, c_flags=""):
        environment = {
            **os.environ,
            "CC": "cc",
            "CGO_ENABLED": "0" if package == "pure" else "1",
            "CGO_CFLAGS": f"-O2 -g -I{TESTS} {c_flags}",
            "GOCACHE": str(BUILD / "tests" / "go-cache"),
            "GOPATH": str(BUILD / "tests" / "go-path"),
            "GOFLAGS": "-buildvcs=false",
            "GOPROXY": "off",
        }
        go, source = os.environ.get("TOKAY_TEST_GO", "go"), TESTS / "outside" / "programs" / "go"
        command = [go, "build", *flags, "-o", folder / package, f"./{package}"]
        subprocess.run(command, check=True, cwd=source, env=environment, umask=0o022)
        return folder / package

    return build
