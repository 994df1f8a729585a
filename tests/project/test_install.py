"""The installed prefix works wherever it is moved, for any user, without the checkout."""

import subprocess

import pytest

from conftest import BUILD, ROOT, Tokay
from recording import ORDINARY_USER

# The pipe makes child processes, which must find the agent too.
SCRIPT = """
(i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done; echo $i) | cat
cat /proc/self/maps
"""


def install(prefix):
    command = ["cmake", "--install", BUILD, "--prefix", prefix]
    subprocess.run(command, check=True, capture_output=True, umask=0o022)


@pytest.mark.parametrize("sampler", ["auto", "tick"])
@pytest.mark.parametrize("name", ["moved", "with a space", "a:colon é"])
def test_a_moved_prefix_records_for_an_ordinary_user(folder, name, sampler):
    install(folder / "first")
    prefix = (folder / "first").rename(folder / name)
    (folder / "link").symlink_to(prefix / "bin" / "tokay")
    tokay = Tokay(folder / "link")
    user = {"cwd": folder, "env": {"PATH": "/usr/bin:/bin"}, **ORDINARY_USER}

    done = tokay.run("record", "--sampler", sampler, "--", "sh", "-c", SCRIPT, **user)
    assert done.stdout.startswith("200000\n")
    assert str(BUILD) not in done.stdout
    assert "preloaded" not in done.stderr
    functions = tokay.json("top", "profile.tokay", **user)["functions"]
    assert sum(row["self"] for row in functions if row["name"] != "(unsampled)") > 20
    assert tokay.json("doctor", **user)["agent"] == str(prefix / "lib/tokay/libtokay-agent.so")


def test_nothing_installed_is_linked_to_the_checkout(folder):
    install(folder)
    files = [file for file in folder.rglob("*") if file.is_file()]
    programs = [file for file in files if file.read_bytes().startswith(b"\x7fELF")]
    assert len(programs) >= 2
    for program in programs:
        dynamic = subprocess.check_output(["readelf", "-d", program], text=True)
        assert str(ROOT) not in dynamic
        assert str(folder) not in dynamic
