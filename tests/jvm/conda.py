"""Fixtures that give the JDKs and compilers which Debian lacks."""

import functools
import shutil
import subprocess

import pytest

from jvm.java import Jdk, system_jdk
from recording import ORDINARY_USER, open_folder
from tools import installed


@pytest.fixture(scope="session")
def conda_forge():
    """Installs packages into build/tools/NAME, unless they are there, and gives that folder."""

    def create(folder, packages):
        client = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
        if not client:
            pytest.skip(f"{packages[0]} comes from conda-forge, and no client for it is here")
        channel = ["--override-channels", "-c", "conda-forge"]
        command = [client, "create", "-y", "-q", "-p", folder, *channel, *packages]
        subprocess.run(command, check=True, umask=0o022)

    return lambda name, *packages: installed(name, lambda folder: create(folder, packages))


@pytest.fixture(scope="session")
def jdk_of(conda_forge):
    for copies in open_folder():

        @functools.cache
        def find(version, copies=copies):
            if system_jdk().version == version:
                return system_jdk()
            place = conda_forge(f"jdk{version}", f"openjdk={version}")
            # The checkout may be closed to the user that the programs run as.
            if subprocess.run(["test", "-r", place], check=False, **ORDINARY_USER).returncode:
                place = shutil.copytree(place, copies / place.name, symlinks=True)
            return Jdk(place / "lib" / "jvm")

        yield find
