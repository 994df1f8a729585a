"""The test programs, and names for addresses in them."""

import subprocess

from conftest import BUILD

LINKINGS = [f"{ld}_{kind}" for ld in ("bfd", "gold", "lld", "mold") for kind in ("pie", "no-pie")]


def program(name):
    return BUILD / "tests" / "bin" / f"unwind_{name}"


def plugin(name):
    return BUILD / "tests" / "bin" / f"libunwind_{name}.so"


def output(*command, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=300, check=False, **options
    )
    assert done.returncode == 0, done.stderr
    return done


def function_names(path, addresses):
    """The function that each address is in, not counting those inlined into it."""
    text = "".join(f"{address:#x}\n" for address in addresses)
    lines = output("addr2line", "-afie", path, input=text).stdout
    return [block.splitlines()[-2] for block in ("\n" + lines).split("\n0x")[1:]]
