"""Which name an address gets, and which addresses are one function."""

import re
from pathlib import Path

import pytest

from binaries import C_SOURCES, code_addresses, compile_c, run, start_of, symbols

LINKERS = ["bfd", "gold", "lld", "mold"]


def identity(call):
    return call["name"], tuple(call["defined"])


def function_at(resolve, path, address):
    return identity(resolve(path, [address])[0][0])


@pytest.mark.parametrize("flags", ["gcc -g", "gcc -g0", "gcc -g0 -flto", "clang -g0", "clang -g1"])
def test_n6_two_static_functions_of_one_name_are_two(resolve, tmp_path, flags):
    compiler, *options = flags.split()
    path = compile_c(tmp_path / "program", *options, compiler=compiler)
    starts = [start for name, start, _ in symbols(path) if name.startswith("twin")]
    twins = {function_at(resolve, path, start) for start in starts}
    assert [name for name, _ in twins] == ["twin", "twin"]


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_n6_parts_and_clones_belong_to_their_function(resolve, tmp_path, debug):
    path = compile_c(tmp_path / "program", debug, "-O3")
    cold = function_at(resolve, path, start_of(path, "with_cold_part.cold"))
    assert cold == function_at(resolve, path, start_of(path, "with_cold_part"))
    assert resolve.names(path, [start_of(path, "cloned.constprop.0")]) == ["cloned"]


def test_inlined_and_out_of_line_copies_are_one_function(resolve, program):
    answers = resolve(program, code_addresses(program))
    churns = [(d, identity(c)) for a in answers for d, c in enumerate(a) if c["name"] == "churn"]
    assert {depth for depth, _ in churns} == {0, 1}
    assert len({function for _, function in churns}) == 1


def test_n4_a_stripped_function_has_one_name_and_never_its_neighbours(resolve, tmp_path):
    whole = compile_c(tmp_path / "whole", "-rdynamic")
    run("strip", whole, "-o", tmp_path / "stripped")
    exported = {name for name, _, _ in symbols(whole, "-D")}
    assert "descend" in exported
    assert "twin" not in exported
    for name, start, size in symbols(whole):
        addresses = range(start, start + size)
        if name in exported:
            assert set(resolve.names(tmp_path / "stripped", addresses)) == {name}
        else:
            assert set(resolve(tmp_path / "stripped", addresses)) == {start}


def test_n4_padding_has_no_name(resolve, tmp_path):
    path = compile_c(tmp_path / "program", "-falign-functions=256")
    start, size = next((start, size) for name, start, size in symbols(path) if name == "descend")
    assert resolve.names(path, [start + size - 1, start + size]) == ["descend", None]


def test_a_binary_with_no_section_headers_keeps_its_functions_apart(resolve, program, tmp_path):
    image = bytearray(program.read_bytes())
    image[0x28:0x30] = bytes(8)  # e_shoff
    image[0x3C:0x40] = bytes(4)  # e_shnum and e_shstrndx
    (tmp_path / "bare").write_bytes(image)
    start = start_of(program, "descend")
    assert resolve(tmp_path / "bare", [start + 9]) == [start]


def test_assembly_with_no_size_is_named_up_to_the_next_symbol(resolve, tmp_path):
    source = tmp_path / "labels.s"
    source.write_text(
        ".text\nfirst: nop\nnop\nsecond: nop\nnop\n.section .note.GNU-stack\n",
    )
    path = compile_c(tmp_path / "program", sources=[source, *C_SOURCES])
    first = int(re.search(r"(\w+) t first", run("nm", path).stdout)[1], 16)
    assert resolve.names(path, range(first, first + 4)) == ["first", "first", "second", "second"]


@pytest.mark.parametrize("flags", ["-pie", "-no-pie", "-fcf-protection -Wl,-z,now,-z,ibtplt"])
@pytest.mark.parametrize("linker", LINKERS)
def test_n3_every_linker_gives_the_same_names(resolve, tmp_path, linker, flags):
    if linker in ("gold", "lld"):
        flags = flags.replace("ibtplt", "force-ibt" if linker == "lld" else "now")
    path = compile_c(tmp_path / "program", "-g", f"-fuse-ld={linker}", *flags.split())
    wanted = ["main", "descend", "other_work"]
    assert resolve.names(path, [start_of(path, name) for name in wanted]) == wanted

    listing = run("objdump", "-d", "--disassemble=main", path).stdout
    stub = int(re.search(r"call +(\w+) <", listing)[1], 16)
    assert set(resolve.names(path, range(stub, stub + 8))) == {"strtoul@plt"}


@pytest.fixture(scope="module")
def libc():
    maps = Path("/proc/self/maps").read_text()
    return Path(re.search(r"/\S+/libc\.so\.6", maps)[0])


def test_aliases_give_the_name_that_users_know(resolve, libc, tmp_path):
    # With another build id, the system's debug file is not found.
    run("objcopy", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", libc, tmp_path / "libc")
    exported = symbols(libc, "-D")
    starts = {name.split("@")[0]: start for name, start, _ in exported}
    known = ["read", "write", "open", "malloc", "free", "poll", "nanosleep", "_exit", "strtol"]
    known += ["puts", "fwrite", "pthread_mutex_lock", "__libc_start_main", "clone"]
    for path in libc, tmp_path / "libc":
        assert resolve.names(path, [starts[name] for name in known]) == known

    every = sorted(set(starts.values()))
    pairs = zip(resolve.names(libc, every), resolve.names(tmp_path / "libc", every), strict=True)
    # They differ only where the source's own name is a public one too, as ffsll is beside ffsl.
    differing = [with_dwarf for with_dwarf, without in pairs if with_dwarf != without]
    assert all(name in starts and not name.startswith("_") for name in differing), differing


def test_no_name_in_libc_is_internal(resolve, libc):
    addresses = [start + size // 2 for _, start, size in symbols(libc, "-D")]
    names = {call["name"] for calls in resolve(libc, addresses) for call in calls}
    assert not [name for name in names if name.startswith("__GI_") or "@" in name]


def test_s2_a_vdso_function_is_named_by_the_entry_that_jumps_to_it(resolve, tmp_path):
    source = tmp_path / "vdso.c"
    source.write_text(
        "static __attribute__((noipa)) int inner(volatile int *p) { return *p + *p; }\n"
        "int __vdso_clock_gettime(int *p) { return inner(p); }\n"
        'int clock_gettime(int *) __attribute__((weak, alias("__vdso_clock_gettime")));\n'
    )
    path = compile_c(tmp_path / "vdso", "-shared", "-fPIC", "-nostdlib", sources=[source])
    addresses = [start_of(path, "inner") + 2, start_of(path, "clock_gettime")]
    run("strip", path)
    assert resolve.names(path, addresses) == ["__vdso_clock_gettime"] * 2
