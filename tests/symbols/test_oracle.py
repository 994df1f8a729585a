"""Every byte of code gets the calls, files and lines that llvm-symbolizer gives it."""

import os
import re

import pytest

from binaries import PROGRAMS, code_addresses, compile_c, llvm_answers, run, symbols


def same_name(ours, theirs):
    theirs = re.sub(r"\.(cold|(part|isra|constprop|lto_priv|llvm)\.\d+).*", "", theirs)
    # Where GCC gives a C++ function no mangled name, tokay uses its symbol, or adds its scopes.
    if not theirs.startswith("_Z") and ours != theirs:
        return ours.startswith("_Z") or ours.endswith("::" + theirs)
    # The variants of a constructor or destructor are one function.
    return re.sub(r"([CD])[0-4]", r"\1", ours) == re.sub(r"([CD])[0-4]", r"\1", theirs)


def without_rejoined_parts(calls):
    """LLVM shows half of a split function, inlined into the other half, as a call to itself."""
    pairs = zip(calls, [*calls[1:], None], strict=True)
    return [
        call
        for call, callee in pairs
        if not (
            callee
            and call["Line"] == call["StartLine"] == callee["StartLine"]
            and same_name(callee["FunctionName"], call["FunctionName"])
        )
    ]


def check_against_llvm(resolve, path, addresses):
    inlined = 0
    starts = {name: start for name, start, _ in symbols(path)}
    starts |= {name.partition(".llvm.")[0]: start for name, start in starts.items()}
    answers = zip(addresses, resolve(path, addresses), llvm_answers(path, addresses), strict=True)
    for address, ours, found in answers:
        theirs = found if len(found) == len(ours) else without_rejoined_parts(found)
        context = f"{address:#x}: {ours} {theirs}"
        assert len(ours) == len(theirs), context
        for call, other in zip(ours, theirs, strict=True):
            name, file, line = other["FunctionName"], other["FileName"], other["Line"]
            is_alias = name in starts and starts.get(call["name"]) == starts[name]
            assert same_name(call["name"], name) or is_alias, context
            assert call["line"] == line, context
            assert not line or call["file"] == os.path.normpath(file), context
        inlined += len(ours) > 1
    assert inlined > 50
    assert not resolve.warnings


@pytest.mark.parametrize(
    "flags",
    [
        "gcc -gdwarf-4",
        "gcc -gdwarf-5",
        "gcc -g1",
        "gcc -g -flto",
        "gcc -g -ffunction-sections -Wl,--gc-sections",
        "clang -gdwarf-4",
        "clang -gdwarf-5 -ffunction-sections",
        "clang -gline-tables-only",
    ],
)
def test_c(resolve, tmp_path, flags):
    compiler, *options = flags.split()
    path = compile_c(tmp_path / "program", *options, compiler=compiler)
    check_against_llvm(resolve, path, code_addresses(path))


def test_units_with_and_without_an_address_index(resolve, tmp_path):
    run("clang", "-O2", "-g", "-c", PROGRAMS / "other.c", "-o", tmp_path / "other.o")
    path = compile_c(tmp_path / "program", "-g", sources=[PROGRAMS / "main.c", "other.o"])
    check_against_llvm(resolve, path, code_addresses(path))


def test_discarded_code_gives_no_lines_to_the_code_that_is_kept(resolve, tmp_path):
    # The linker leaves its lines at address 0, and it is long enough to reach the real code.
    unused = "void unused(void) {\n" + "sink = sink * 3 + 1;\n" * 1000 + "}\n"
    source = tmp_path / "main.c"
    source.write_text((PROGRAMS / "main.c").read_text() + unused)
    flags = ["-g", "-ffunction-sections", f"-I{PROGRAMS}"]
    sources = [source, PROGRAMS / "other.c"]
    path = compile_c(tmp_path / "program", *flags, "-Wl,--gc-sections", sources=sources)
    first_unused = len((PROGRAMS / "main.c").read_text().splitlines()) + 1
    calls = [call for answer in resolve(path, code_addresses(path)) for call in answer]
    assert all(call["line"] < first_unused and call["name"] != "unused" for call in calls)
    assert all(call["line"] for call in calls if call["name"] != "_start")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_c_plus_plus(resolve, tmp_path, compiler):
    sources = [PROGRAMS / "shapes.cpp"]
    path = compile_c(tmp_path / "shapes", "-g", compiler=compiler, sources=sources)
    addresses = code_addresses(path)
    check_against_llvm(resolve, path, addresses)
    if compiler == "g++":
        names = {call["name"] for calls in resolve(path, addresses) for call in calls}
        assert {"(anonymous namespace)::hidden", "main::{lambda}::operator()"} <= names


def test_rust(resolve, tmp_path):
    path = tmp_path / "generic"
    run("rustc", "-O", "-g", PROGRAMS / "generic.rs", "-o", path)
    check_against_llvm(resolve, path, code_addresses(path)[::41])
