"""Each version of Python, from conda-forge, and the ways to record its programs."""

import functools
import shutil
import subprocess
from pathlib import Path

import pytest

from outside.samplers import make
from recording import ORDINARY_USER, TESTS, open_folder

# A "t" is a free-threaded build. Debian's is static, stripped and not position-independent.
VERSIONS = ["3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t", "system"]
PROGRAMS = TESTS / "runtimes" / "python"
MANAGED = ("--implementation", "managed")
DROPPED = "(stack changed while it was read)"


def packages_of(version):
    if version.endswith("t"):
        return [f"python-freethreading={version[:-1]}"]
    has_both_builds = int(version[2:]) >= 13
    return [f"python={version}" + f".*=*_cp3{version[2:]}" * has_both_builds]


@pytest.fixture(scope="session")
def python_of(conda_forge):
    """Gives the path of a version's interpreter."""
    for copies in open_folder():

        @functools.cache
        def find(version, copies=copies):
            if version == "system":
                return Path("/usr/bin/python3")
            place = conda_forge(f"python{version}", *packages_of(version))
            # The checkout may be closed to the user that the programs run as.
            if subprocess.run(["test", "-r", place], check=False, **ORDINARY_USER).returncode:
                place = shutil.copytree(place, copies / place.name, symlinks=True)
            return place.resolve() / "bin" / "python3"

        yield find


def script(folder, name):
    copy = Path(shutil.copy(PROGRAMS / name, folder))
    copy.chmod(0o644)
    return copy


def line_of(name, mark):
    lines = (PROGRAMS / name).read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if text.endswith(mark))


def launched(recorder, *command, options=()):
    return recorder(*command, options=options, input="\n", env={"PYTHONDONTWRITEBYTECODE": "1"})


def attached(recorder, *command, options=()):
    """The program must print a line when it is ready, and then read one."""
    process = recorder.start(*command, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert process.stdout.readline()
    tokay = recorder.attach(process.pid, *options)
    printed = recorder.finish(process, input="\n").stdout
    run = recorder.finish(tokay)
    run.stdout = printed
    return run


@pytest.fixture
def run_by(record_once, prefix, folder, perf_allowed):
    """Gives the function that records a command in one of the ways."""

    def choose(way):
        if way == "launched":
            return functools.partial(launched, record_once)
        sampler = {"attached": "outside", "ptrace": "ptrace"}[way]
        return functools.partial(attached, make(prefix, folder, perf_allowed, sampler))

    return choose


def time_under(stacks, *path):
    wanted = ";" + ";".join(path) + ";"
    return sum(ms for stack, ms in stacks.items() if wanted in ";" + ";".join(stack) + ";")
