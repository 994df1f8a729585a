"""Cross-builds all of tokay for AArch64, and records and reports with it under qemu-user.

The emulator has no perf events, so this is the tick sampler.
"""

import json
import shutil
import subprocess

import pytest

from recording import TESTS, Run

ROOT = TESTS.parent
SYSROOT, TREE = ROOT / "build" / "aarch64" / "sysroot", ROOT / "build" / "aarch64" / "tree"
EMULATOR = ["qemu-aarch64", "-L", str(SYSROOT), "-cpu", "max,pauth-impdef=on"]

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["aarch64-linux-gnu-gcc", "qemu-aarch64", "apt-get"])),
    reason="needs Debian's cross-compiler and qemu",
)


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def link_agent(output):
    """The agent's own objects, with one function replaced that the emulator cannot run."""
    objects = list((TREE / "src" / "agent" / "CMakeFiles").rglob("*.o"))
    (memory,) = (path for path in objects if path.name == "memory.c.o")
    weakened = output.with_suffix(".o")
    weaken = ["aarch64-linux-gnu-objcopy", "--weaken-symbol=tk_memory_map_more"]
    subprocess.run([*weaken, memory, weakened], check=True)
    objects[objects.index(memory)] = weakened
    command = ["aarch64-linux-gnu-gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{ROOT / 'src'}"]
    command += [TESTS / "aarch64" / "map_slot.c", *objects, "-o", output]
    command += ["-Wl,--start-group", *(TREE / "src").glob("*/*_bare.a"), "-Wl,--end-group"]
    command += ["-Wl,-z,now,-z,initfirst,-z,defs,-Bsymbolic,--wrap=tk_session_open"]
    command += [f"-Wl,--version-script={ROOT / 'src' / 'agent' / 'agent.map'}"]
    subprocess.run(command, check=True)


@pytest.fixture(scope="module")
def tokay(tmp_path_factory):
    if not (SYSROOT / "usr").exists():
        subprocess.run([TESTS / "aarch64" / "sysroot.sh", SYSROOT], check=True)
    options = ["-DTOKAY_VIEWER=OFF", "-DTOKAY_WASM=OFF", "-DTOKAY_WERROR=ON"]
    toolchain = ["--toolchain", ROOT / "cmake" / "aarch64.cmake"]
    subprocess.run(["cmake", "-S", ROOT, "-B", TREE, "-GNinja", *toolchain, *options], check=True)
    subprocess.run(["cmake", "--build", TREE], check=True)
    copy = tmp_path_factory.mktemp("prefix")
    shutil.copytree(TREE / "bin", copy / "bin")
    (copy / "lib" / "tokay").mkdir(parents=True)
    link_agent(copy / "lib" / "tokay" / "libtokay-agent.so")
    command = " ".join([*EMULATOR, str(copy / "bin" / "tokay")])
    return script(copy / "tokay", f'#!/bin/sh\nexec {command} "$@"\n')


@pytest.fixture
def record(tokay, build_program, folder):
    def run(source, *arguments):
        flag = "-mbranch-protection=standard"
        program = build_program(source, flag, compiler="aarch64-linux-gnu-gcc")
        # tokay gives the agent to a script with no first line, which hands it on to the emulator.
        launcher = script(folder / "launch", f'exec {" ".join(EMULATOR)} {program} "$@"\n')
        command = [tokay, "record", "-q", "--sampler=tick", launcher, *arguments]
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, timeout=240, check=False
        )
        assert done.returncode == 0, done.stderr
        return Run(tokay, folder / "profile.tokay", done.stdout)

    return run


def test_it_reads_a_profile_as_the_native_build_does(tokay, prefix, folder):
    (folder / "a.folded").write_text("main;parse;lex 3\nmain;draw 1.5\n")
    subprocess.run([tokay, "export", "a.folded", "--to=tokay", "-o", "a"], cwd=folder, check=True)
    trees = [
        json.loads(subprocess.check_output([program, "tree", folder / "a", "--json"]))
        for program in (tokay, prefix / "bin" / "tokay")
    ]
    assert trees[0] == trees[1]
    assert trees[0]["total"] == 4.5


def test_the_agent_samples_whole_stacks_and_leaves_signals_alone(record):
    run = record("aarch64/recorded.c")
    assert run.said["handled"] == 1
    assert run.said["jumped"] == 1
    for name, caller in (("on_main", "main"), ("on_thread", "work")):
        stacks = [stack for stack in run.stacks() if name in stack]
        assert stacks
        assert all(stack[0] != "(truncated)" for stack in stacks)
        assert all(stack[stack.index(name) - 1] == caller for stack in stacks)
    assert run.total_ms("on_signal") > 0
