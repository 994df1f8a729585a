"""The header, the ABI, and the examples built against an installation that has been moved."""

import os
import re
import shutil
import subprocess

import pytest

from described import counter_values, marker_stacks, markers, paths_to
from recording import BUILD, TESTS, Recorder, Run, open_folder

EXAMPLES = TESTS.parent / "examples"
STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Wpedantic", "-Werror", f"-I{TESTS.parent / 'include'}"]


def build(*command, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, umask=0o022, check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def moved():
    for place in open_folder():
        build("cmake", "--install", BUILD, "--prefix", place / "first")
        yield (place / "first").rename(place / "moved")


@pytest.fixture
def recorder(moved, folder):
    return Recorder(moved, folder, "auto")


def with_pkg_config(moved, folder, source, *packages):
    variables = {**os.environ, "PKG_CONFIG_PATH": str(moved / "lib" / "pkgconfig")}
    flags = build("pkg-config", "--cflags", "--libs", "tokay", *packages, env=variables).split()
    build("cc", "-O2", "-g", EXAMPLES / source, *flags, "-o", folder / "example")
    return folder / "example"


def test_c_through_pkg_config(moved, folder, recorder):
    recorder.bare(with_pkg_config(moved, folder, "c/pipeline.c"))
    run = Run(recorder.tokay, folder / "pipeline.tokay")
    assert paths_to(run, "Compress", below="start_thread") == {"work > compress"}
    assert [marker["name"] for marker in markers(run)].count("job") == 5
    assert counter_values(run, "jobs waiting")[-1] == 0
    assert run.thread("Compression worker")


def test_glib_is_idle_between_its_callbacks(moved, folder, recorder):
    run = recorder(with_pkg_config(moved, folder, "glib/loop.c", "glib-2.0"))
    janks = [row["end_ms"] - row["start_ms"] for row in markers(run) if row["name"] == "Jank"]
    assert max(janks) >= 300
    idle = run.stacks("--state", "idle")
    assert sum(idle.values()) > 200
    assert all("Between frames" in stack and "Paint" not in stack for stack in idle)
    assert not any("Between frames" in stack and "Paint" in stack for stack in run.stacks())


def test_cpp_through_cmake_with_exceptions(moved, folder, recorder):
    options = [f"-DCMAKE_PREFIX_PATH={moved}", "-DCMAKE_BUILD_TYPE=RelWithDebInfo"]
    build("cmake", "-S", EXAMPLES / "cpp", "-B", folder, "-G", "Ninja", *options)
    build("cmake", "--build", folder)
    run = recorder.unharmed(folder / "pages")
    assert run.total_ms("Reflow") > 10
    assert not any("Parse" in path for path in paths_to(run, "Reflow"))
    assert [marker["name"] for marker in markers(run)].count("page load") == 3


@pytest.mark.parametrize("disabled", [False, True])
@pytest.mark.parametrize(
    "compiler", ["gcc -std=c99", "clang -std=c11", "g++ -std=c++11 -xc++", "clang++ -xc++"]
)
def test_the_header_is_clean_and_can_be_disabled(folder, compiler, disabled):
    if not shutil.which(compiler.split()[0]):
        pytest.skip(f"{compiler} is absent")
    source = TESTS / "api" / "every_call.c"
    flags = ["-DTOKAY_DISABLE"] if disabled else []
    build(*compiler.split(), *STRICT, *flags, "-c", source, "-o", folder / "calls.o")
    wanted = set(re.findall(r" U (tokay_\w+)", build("nm", folder / "calls.o")))
    exports = build("nm", "-D", "--defined-only", BUILD / "lib" / "libtokay.so")
    assert wanted == (set() if disabled else set(re.findall(r"(tokay_\w+)@@TOKAY_0", exports)))


@pytest.mark.parametrize("compiler", ["gcc", "clang", "g++", "clang++"])
def test_only_literals_are_taken_as_fixed(moved, folder, recorder, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is absent")
    source = TESTS / "api" / "changing_names.c"
    language = ["-xc++"] if "++" in compiler else []
    link = [f"-I{moved}/include", f"-L{moved}/lib", f"-Wl,-rpath,{moved}/lib", "-ltokay"]
    build(compiler, "-O2", *language, source, *link, "-o", folder / "names")
    (marked,) = {tuple(names[:4]) for names in marker_stacks(recorder(folder / "names"))[1:]}
    assert marked == ("second", "second", "second", "second")


def test_the_abi_is_as_released():
    """After adding to it, describe it anew: see docs/development.md."""
    if not shutil.which("abidiff"):
        pytest.skip("abidiff is absent")
    here = TESTS / "api"
    library = BUILD / "lib" / "libtokay.so"
    options = ["--no-default-suppression", "--fail-no-debug-info", "--suppr", here / "private.abi"]
    build("abidiff", *options, here / "libtokay.abi", library)
