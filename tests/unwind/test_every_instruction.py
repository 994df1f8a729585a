"""Stacks are whole and true wherever a program is interrupted, however it was linked."""

import json
import os

import pytest

from built import LINKINGS, function_names, output, program
from recording import long

USUAL = ["bfd_pie", "lld_no-pie", "mold_pie"]


@pytest.mark.parametrize("linking", [name if name in USUAL else long(name) for name in LINKINGS])
@pytest.mark.parametrize("how", ["timer", "step"])
def test_S2_N3_agrees_with_libunwind(how, linking):
    done = output(program(f"interrupted_{linking}"), how)
    counts = json.loads(done.stdout)
    assert counts["whole"] == counts["samples"], done.stderr
    assert counts["agreed"] == counts["compared"], done.stderr
    assert counts["compared"] > counts["samples"] / 2 > 700


@pytest.mark.parametrize("linking", ["bfd_pie", long("lld_no-pie"), long("mold_pie")])
def test_S2_S3_agrees_with_the_calls_made_from_start_to_exit(linking):
    # The loader's work grows with the environment. One CPU makes stepping several times quicker.
    lines = output(
        program("step_through"),
        program(f"lifetime_{linking}"),
        env={},
        preexec_fn=lambda: os.sched_setaffinity(0, {max(os.sched_getaffinity(0))}),
    ).stdout.splitlines()
    assert int(lines.pop().removeprefix("steps ")) > 20000

    # Halfway through these, the old stack is as true as the new one.
    switching = ("longjmp", "setcontext", "swapcontext")
    assert len(lines) < 100, lines[:20]
    places = [line.split()[1:] for line in lines]
    for path in {path for path, _ in places}:
        addresses = [int(address, 16) for other, address in places if other == path]
        for address, name in zip(addresses, function_names(path, addresses), strict=True):
            assert any(word in name for word in switching), f"{path} {address:#x} {name}"


def test_the_unwinder_imports_nothing_and_is_all_signal_safe(build):
    library = build / "src" / "unwind" / "libtk_unwind_bare.a"
    imports = output("nm", "--undefined-only", "--just-symbols", library).stdout.split()
    assert {name for name in imports if not name.startswith("tk_")} <= {"memcpy", "memset"}
    functions = [
        line for line in output("objdump", "-t", library).stdout.split("\n") if " F " in line
    ]
    assert len(functions) > 20
    assert [line for line in functions if " F tk_sigsafe" not in line] == []
