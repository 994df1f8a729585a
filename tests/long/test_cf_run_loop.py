"""The idle callbacks on a real CFRunLoop, from Debian 13's Swift."""

import platform
import shutil
import subprocess

import pytest

from recording import TESTS
from tools import installed
from waits.checks import assert_never_idle_in_jank, assert_states_add_up, time_ms

PACKAGES = ["libswiftlang", "libc6", "libstdc++6", "libgcc-s1"]
SOURCE = "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {} trixie main\n"
CULPRITS = ["lay_out", "load_file", "show_dialog", "show_dialog"]


def unpack_debian_13(folder):
    """apt keeps its lists in the folder, and leaves the system's alone."""
    state = folder / "apt"
    for name in ("lists/partial", "archives/partial", "none"):
        (state / name).mkdir(parents=True)
    (state / "sources.list").write_text(SOURCE.format("http://deb.debian.org/debian"))
    (state / "status").touch()
    settings = {
        "Dir::State::Lists": state / "lists",
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": state / "none",
        "Acquire::Languages": "none",
    }
    apt = ["apt-get", "-q", *(f"-o{name}={value}" for name, value in settings.items())]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "download", *PACKAGES], cwd=state, check=True)
    for package in state.glob("*.deb"):
        subprocess.run(["dpkg", "-x", package, folder], check=True)
    shutil.rmtree(state)


@pytest.fixture
def command(folder, prefix, build_program):
    if platform.machine() != "x86_64" or not shutil.which("apt-get"):
        pytest.skip("this needs apt, on x86-64")
    # The checkout may be closed to the user that the program runs as.
    root = shutil.copytree(installed("swift-6", unpack_debian_13), folder / "root", symlinks=True)
    system = root / "usr" / "lib" / "x86_64-linux-gnu"
    swift = next(path.parent for path in root.rglob("libFoundation.so") if not path.is_symlink())
    flags = [f"-I{TESTS.parent}/include", f"-L{prefix}/lib", "-ltokay"]
    flags += [f"-Wl,--dynamic-linker={system}/ld-linux-x86-64.so.2"]
    program = build_program("long/cf_run_loop.c", *flags)
    return "env", f"LD_LIBRARY_PATH={system}:{swift}:{prefix}/lib", program


@pytest.mark.parametrize("way", ["observed", "plain"])
def test_the_long_turns_are_janks_and_the_waits_idle(record_once, command, way):
    run = record_once(*command, way)
    turns = [
        [float(word) - run.info["start_unix_ms"] for word in line.split()[1:]]
        for line in run.stdout.splitlines()
    ]
    assert len(turns) == len(CULPRITS)
    markers = run.json("markers", "--stacks")["markers"]
    janks = [marker for marker in markers if marker["name"] == "Jank"]
    for (start, end), culprit in zip(turns, CULPRITS, strict=True):
        (jank,) = (j for j in janks if j["start_ms"] - 0.5 <= start and end <= j["end_ms"] + 0.5)
        janks.remove(jank)
        assert culprit in str(jank["stack"])
    # Only a thread that is kept from the CPU can have any other long turn.
    assert [jank for jank in janks if not jank["text"].endswith(", ready")] == []

    assert_states_add_up(run)
    assert_never_idle_in_jank(run)
    main = "--threads", "index:0"
    assert run.total_ms("show_dialog", "--state", "idle") == pytest.approx(300, rel=0.1)
    assert run.total_ms("load_file", "--state", "blocked") == pytest.approx(150, rel=0.1)
    assert run.total_ms("load_file", "--state", "idle") == 0
    assert time_ms(run, "--state", "blocked", "--search", "ppoll", *main) < 5
