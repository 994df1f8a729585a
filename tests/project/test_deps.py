"""./dev deps on machines that differ, each played by stand-ins for the package tools."""

import shutil
import subprocess

import pytest

from conftest import ROOT

BASIC_TOOLS = "bash awk cat dirname env find grep ln mkdir readlink rm sed sort touch uname xargs"


class Machine:
    def __init__(self, folder):
        self.project = folder / "a checkout"
        self.bin = folder / "bin"
        self.log = folder / "log"
        self.bin.mkdir()
        self.log.touch()
        shutil.copytree(ROOT / "scripts", self.project / "scripts")
        shutil.copy(ROOT / "dev", self.project)
        for tool in BASIC_TOOLS.split():
            (self.bin / tool).symlink_to(shutil.which(tool))
        self.program("id", "echo 0")

    def program(self, name, script=":"):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def debian(self, installed="", absent="nothing"):
        self.program("dpkg-query", f"echo '{installed}'")
        self.program("apt-cache", f'[ "$2" = {absent} ] || echo "  Candidate: 1.0"')
        self.program("apt-get", f'echo "$*" >> {self.log}')

    def wants(self, folder, text):
        (self.project / folder).mkdir(parents=True)
        (self.project / folder / "packages.txt").write_text(text)

    def deps(self, *groups, status=0):
        done = subprocess.run(
            [self.project / "dev", "deps", *groups],
            env={"PATH": str(self.bin)},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stderr
        return done.stderr

    def installed(self):
        lines = [line for line in self.log.read_text().splitlines() if line.startswith("install")]
        return [word for line in lines for word in line.split()[1:] if word[0].islower()]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_only_what_is_missing_is_named_and_installed(machine):
    machine.wants("src/a", "# Why.\r\nlibone-dev # Why.\r\n\nlibtwo-dev")
    machine.wants("src/b", "libone-dev\npkg-config\nremoved\n")
    machine.wants("tests/a", "gdb\n")
    machine.debian(
        "installed libtwo-dev \ninstalled pkgconf pkg-config (= 1), other\nconfig-files removed"
    )
    assert machine.deps("build") == "dev: installing with apt-get: libone-dev removed\n"
    assert machine.installed() == ["libone-dev", "removed"]


def test_with_nothing_missing_nothing_is_run(machine):
    machine.wants("src/a", "libone-dev\n")
    machine.debian("installed libone-dev")
    assert machine.deps("build", "test") == ""
    assert machine.log.read_text() == ""


def test_an_ordinary_user_goes_through_sudo_or_is_told_what_to_run(machine):
    machine.wants("src/a", "libone-dev\n")
    machine.debian()
    machine.program("id", "echo 1000")
    advice = "as root, run: apt-get update && apt-get install libone-dev\n"
    assert machine.deps("build", status=1).endswith(advice)
    assert machine.installed() == []

    machine.program("sudo", f'echo sudo >> {machine.log}; "$@"')
    assert machine.deps("build") == "dev: installing with sudo apt-get: libone-dev\n"
    assert machine.log.read_text().count("sudo\n") == 2
    assert machine.installed() == ["libone-dev"]


def test_ubuntus_name_for_a_package_is_used(machine):
    machine.wants("tests/a", "chromium\n")
    machine.debian(absent="chromium")
    machine.deps("test")
    assert machine.installed() == ["chromium-browser"]


def test_a_package_that_the_release_lacks_is_named_and_the_rest_installed(machine):
    machine.wants("tests/a", "exotic\ngdb\n")
    machine.debian(absent="exotic")
    assert "this release does not offer: exotic;" in machine.deps("test")
    assert machine.installed() == ["gdb"]


def test_a_failed_install_fails(machine):
    machine.wants("src/a", "libone-dev\n")
    machine.debian()
    machine.program("apt-get", '[ "$1" = update ]')
    assert "apt-get failed" in machine.deps("build", status=1)


def test_a_node_from_elsewhere_is_kept(machine):
    machine.wants("viewer", "nodejs\nnpm\n")
    machine.debian()
    machine.program("node", "echo 18")
    machine.program("npm")
    assert machine.deps("build") == ""


def test_an_old_node_is_replaced_inside_the_checkout(machine):
    machine.wants("viewer", "nodejs\n")
    machine.debian()
    machine.program("node", "echo 12")
    assert "the viewer needs Node 18 or later" in machine.deps("build")
    machine.program("micromamba")
    assert "nodejs=20 from conda-forge" in machine.deps("build")
    assert (machine.project / "build/tools/bin/node").is_symlink()


def test_other_distributions_are_told_what_is_missing(machine):
    machine.wants("src/a", "cmake\nlibdw-dev\nlibzstd-dev\nninja-build\n")
    machine.program("ninja")
    machine.program("cc", '[ "$3" = zstd.h ]')
    assert machine.deps("build").endswith("by their Debian names: cmake libdw-dev\n")
