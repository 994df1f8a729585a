"""Every way of shipping debug information gives the answers of the unstripped program."""

import os
import random
import shutil

import pytest

from binaries import build_id, code_addresses, compile_c, run, split_debug, start_of


@pytest.fixture
def copy(program, tmp_path):
    return shutil.copy(program, tmp_path / "program")


@pytest.fixture
def check(resolve, program):
    """Asserts that a form of the program has all its names and lines."""
    addresses = code_addresses(program)
    expected = resolve(program, addresses)

    def same_answers(path, *dirs, **options):
        assert resolve(path, addresses, *dirs, **options) == expected
        assert not resolve.warnings

    return same_answers


def link_debug(path, debug):
    split_debug(path, debug)
    run("objcopy", f"--add-gnu-debuglink={debug}", path)


@pytest.mark.parametrize("place", ["program.debug", ".debug/program.debug", ".debug/program"])
@pytest.mark.parametrize("has_build_id", [True, False])
def test_n4_debuglink(check, copy, place, has_build_id):
    if not has_build_id:
        run("objcopy", "-R", ".note.gnu.build-id", copy)
    link_debug(copy, copy.parent / place)
    check(copy)


def test_n4_build_id_folder(check, copy, tmp_path):
    name = build_id(copy)
    split_debug(copy, tmp_path / "symbols" / ".build-id" / name[:2] / f"{name[2:]}.debug")
    check(copy, tmp_path / "symbols")


def test_n4_any_file_under_a_symbol_folder(check, copy, tmp_path):
    split_debug(copy, tmp_path / "symbols" / "release 2" / "deep" / "renamed")
    os.mkfifo(tmp_path / "symbols" / "a pipe")
    (tmp_path / "symbols" / "loop").symlink_to(tmp_path / "symbols")
    shutil.copy(copy, tmp_path / "symbols" / "also stripped")
    check(copy, tmp_path / "symbols")


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_n4_compressed_sections(check, copy, method):
    if method not in run("objcopy", "--help").stdout:
        pytest.skip(f"objcopy cannot write {method}")
    run("objcopy", f"--compress-debug-sections={method}", copy)
    check(copy)


def test_n4_mini_debug_info(resolve, program, copy, tmp_path):
    mini = split_debug(copy, tmp_path / "mini")
    run("strip", "--strip-debug", mini)
    run("xz", mini)
    run("objcopy", f"--add-section=.gnu_debugdata={mini}.xz", copy)
    names = ["twin", "descend"]
    assert resolve.names(copy, [start_of(program, name) for name in names]) == names


@pytest.mark.parametrize("has_build_id", [True, False])
def test_n4_a_stale_debug_file_is_refused(resolve, program, copy, tmp_path, has_build_id):
    if not has_build_id:
        run("objcopy", "-R", ".note.gnu.build-id", copy)
    link_debug(copy, tmp_path / "program.debug")
    split_debug(compile_c(tmp_path / "newer", "-g", "-O1"), tmp_path / "program.debug")
    assert set(resolve.names(copy, code_addresses(program))) == {None}
    assert "program.debug: not used: it is from another build of program" in resolve.warnings


@pytest.mark.parametrize("flags", ["gcc -gdwarf-4", "gcc -gdwarf-5", "clang -gdwarf-5"])
def test_n4_split_dwarf(resolve, tmp_path, flags):
    compiler, version = flags.split()
    whole = compile_c(tmp_path / "whole" / "program", version, compiler=compiler)
    split = compile_c(tmp_path / "split" / "program", version, "-gsplit-dwarf", compiler=compiler)
    addresses = code_addresses(whole)
    assert resolve(whole, addresses) == resolve(split, addresses)
    assert not resolve.warnings

    for part in split.parent.glob("*.dwo"):
        part.unlink()
    assert resolve.names(whole, addresses) == resolve.names(split, addresses)
    assert ".dwo file is missing" in resolve.warnings


def test_n4_dwz(check, resolve, program, copy, tmp_path):
    shutil.copy(program, tmp_path / "sibling")
    run("dwz", "-m", "common", "-M", "common", "program", "sibling", cwd=tmp_path)
    assert ".gnu_debugaltlink" in run("readelf", "-SW", copy).stdout
    check(copy)

    shutil.copy(program, tmp_path / "common")
    assert resolve.names(copy, [start_of(program, "descend")]) == ["descend"]
    assert "common: not used: it is from another build" in resolve.warnings


def test_n4_debuginfod(check, resolve, program, copy, server):
    route = f"buildid/{build_id(copy)}/debuginfo"
    split_debug(copy, server.root / route)
    main = [start_of(program, "main")]
    assert resolve.names(copy, main, env={**server.env, "DEBUGINFOD_URLS": ""}) == [None]
    check(program, env=server.env)
    assert server.requests == []

    check(copy, env=server.env)
    assert server.requests == [f"/{route}"]


def test_n4_debuginfod_with_no_file_or_the_wrong_one(resolve, program, copy, server, tmp_path):
    route = f"buildid/{build_id(copy)}/debuginfo"
    run("strip", copy)
    main = [start_of(program, "main")]
    assert resolve.names(copy, main, env=server.env) == [None]

    shutil.rmtree(tmp_path / "cache")
    split_debug(compile_c(tmp_path / "newer", "-g", "-O1"), server.root / route)
    assert resolve.names(copy, main, env=server.env) == [None]
    assert "from another build" in resolve.warnings


@pytest.mark.parametrize("compress", ["none", "zlib"])
def test_a_damaged_binary_is_no_crash(resolve, program, copy, compress):
    run("objcopy", f"--compress-debug-sections={compress}", copy)
    image, addresses = copy.read_bytes(), code_addresses(program)[::7]
    for seed in range(60):
        dice, damaged = random.Random(seed), bytearray(image)
        for _ in range(40):
            damaged[dice.randrange(64, len(image))] = dice.randrange(256)
        copy.write_bytes(damaged)
        assert len(resolve(copy, addresses)) == len(addresses), seed
