"""A library keeps its own names when its file is deleted or rewritten, or was never in a folder."""

import resource
import subprocess
from pathlib import Path

import pytest

from recording import Recorder, open_folder

NAMES = ["alpha", "bravo"]


@pytest.fixture(scope="module")
def plugins():
    """Maps a kind of build id to two libraries that differ only in their names."""
    for folder in open_folder():
        built = {
            kind: [folder / f"{name}-{kind}.so" for name in NAMES] for kind in ["sha1", "none"]
        }
        for kind, paths in built.items():
            for name, path in zip(NAMES, paths, strict=True):
                flags = [f"-DNAME={name}", f"-DINNER={name}_inner", f"-Wl,--build-id={kind}"]
                source = Path(__file__).with_name("plugin.c")
                subprocess.run(
                    ["cc", "-O2", "-shared", "-fPIC", *flags, source, "-o", path], check=True
                )
        yield built


@pytest.fixture(params=["inside", "tick", "outside", "ptrace"])
def load(request, prefix, folder, perf_allowed, program):
    sampler = request.param
    if sampler in ("inside", "outside") and not perf_allowed:
        pytest.skip("this machine denies perf events")
    record = Recorder(prefix, folder, "tick" if sampler == "ptrace" else sampler)
    options = ["--sampler", sampler] if sampler in ("outside", "ptrace") else []
    host = program("stacks/load_plugins")
    return lambda how, libraries, **more: record(host, how, *libraries, options=options, **more)


def assert_each_has_its_time(run, suffix=""):
    times_ms = [run.total_ms(name + suffix) for name in NAMES]
    assert all(60 < ms < 240 for ms in times_ms), (times_ms, run.stacks(), run.warnings)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_rewritten_in_place(load, plugins, build_id):
    run = load("rewrite", plugins[build_id])
    assert_each_has_its_time(run, "_inner")
    assert "plugin.so" not in run.warnings


@pytest.mark.parametrize(("how", "build_id"), [("delete", "none"), ("memfd", "sha1")])
def test_gone_at_once(load, plugins, how, build_id):
    run = load(how, plugins[build_id])
    assert_each_has_its_time(run)
    if not all(run.total_ms(f"{name}_inner") for name in NAMES):
        assert "only exported functions have names" in run.warnings
    assert "changed" not in run.warnings


def test_a_memfd_that_stays_open(load, plugins):
    assert_each_has_its_time(load("kept-memfd", plugins["none"]), "_inner")


def test_a_lack_of_descriptors_is_not_blamed_on_the_file(load, plugins):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))

    run = load("rewrite", plugins["sha1"][:1], preexec_fn=limit)
    assert "changed" not in run.warnings
    assert run.total_ms("alpha_inner") > 60 or "descriptors" in run.warnings, run.stacks()
