"""Cross-builds the unwinder, and walks real AArch64 stacks under qemu-user."""

import shutil
import subprocess

import pytest

from recording import TESTS

COMPILER, EMULATOR = "aarch64-linux-gnu-gcc", "qemu-aarch64"
SCENES = ["tables", "no-tables", "handler", "thread", "coroutine", "frame-pointer"]

pytestmark = pytest.mark.skipif(
    not (shutil.which(COMPILER) and shutil.which(EMULATOR)),
    reason="needs a cross-compiler and qemu",
)


def compile_in(folder, *arguments):
    usual = ["-O2", "-D_GNU_SOURCE", f"-I{TESTS}", f"-I{TESTS.parent / 'src'}"]
    subprocess.run([COMPILER, *usual, *arguments], cwd=folder, check=True)


@pytest.fixture(scope="module")
def unwinder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unwinder")
    sources = (TESTS.parent / "src" / "unwind").glob("*.c")
    compile_in(folder, "-c", *sources, TESTS / "unwind" / "own_process.c")
    return list(folder.glob("*.o"))


@pytest.mark.parametrize("protection", ["none", "standard", "pac-ret+leaf+b-key"])
def test_every_walk_is_whole_and_right(unwinder, tmp_path, protection):
    flag = f"-mbranch-protection={protection}"
    bare = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-fomit-frame-pointer"]
    compile_in(tmp_path, flag, *bare, "-c", TESTS / "aarch64" / "without_tables.c")
    compile_in(tmp_path, flag, TESTS / "aarch64" / "walk.c", "without_tables.o", *unwinder)
    # With one instruction to a block, a signal can land on any.
    options = ["-L", "/usr/aarch64-linux-gnu", "-cpu", "max,pauth-impdef=on"]
    if protection == "none":
        options += ["-E", "LD_BIND_NOT=1"]  # Every call into libc passes through the lazy binder.
    one_by_one = {"QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"}
    command = [shutil.which(EMULATOR), *options, tmp_path / "a.out"]
    output = subprocess.check_output(command, env=one_by_one, text=True, timeout=240)

    found = {name: list(map(int, rest)) for name, *rest in map(str.split, output.splitlines())}
    assert found.pop("signed") == [protection != "none"]
    assert list(found) == SCENES
    for scene, (walks, cut, wrong) in found.items():
        assert (scene, walks >= 300, cut, wrong) == (scene, True, 0, 0)
