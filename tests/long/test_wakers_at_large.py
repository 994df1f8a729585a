"""Wakers in real programs, in other languages' locks, and on other versions of glibc."""

import glob
import os
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from recording import BUILD, TESTS
from waits.test_wakers import CASES, enders, wait_in, waits_of


def assert_holders(run, names, prefix=""):
    waits = waits_of(run)
    for name in names:
        row = wait_in(waits, f"{prefix}wait_{name}")
        assert row["total_ms"] > 200, row
        assert enders(row)[0][1] == f"{prefix}hold_{name}", row
    return waits


def test_the_locks_of_cpp(record, build_program):
    run = record(build_program("long/wakers/locks.cc", "-std=c++20", compiler="c++"))
    waits = assert_holders(run, ["mutex", "rwlock", "condvar", "future", "atomic"])
    assert wait_in(waits, "wait_mutex")["object"] == "store::mutex"


def test_the_locks_of_rust_and_parking_lot(record, folder):
    if not shutil.which("cargo"):
        pytest.skip("cargo is absent")
    crate = shutil.copytree(TESTS / "long" / "wakers", folder / "crate")
    options = ["--config", TESTS.parent / "bindings" / "rust" / "debian.toml"]
    options += ["--target-dir", BUILD / "rust"]
    subprocess.run(["cargo", "build", "-q", *options], cwd=crate, check=True)
    run = record(shutil.copy(BUILD / "rust" / "debug" / "locks", folder))
    names = ["mutex", "rwlock", "condvar", "channel", "parking"]
    waits = assert_holders(run, names, "locks::main::")
    assert wait_in(waits, "locks::main::wait_mutex")["object"] == "locks::MUTEX"


@pytest.mark.parametrize("version", ["2.28", "2.34", "2.39"])
def test_other_versions_of_glibc(record_once, conda_forge, build_program, folder, version):
    place = conda_forge(f"sysroot-{version}", f"sysroot_linux-64={version}")
    sysroot = place / "x86_64-conda-linux-gnu" / "sysroot"
    libraries = shutil.copytree(sysroot / "lib64", folder / "lib64", symlinks=True)
    flags = [f"--sysroot={sysroot}", f"-B{sysroot}/usr/lib64", "-w"]
    flags += [f"-Wl,--dynamic-linker={libraries}/ld-linux-x86-64.so.2,-rpath,{libraries}"]
    waits = waits_of(record_once(build_program("waits/programs/wakers.c", *flags)))
    for name, (kind, _, waker) in CASES.items():
        row = wait_in(waits, f"wait_{name}")
        assert row["kind"] == kind, row
        assert enders(row) == ([(name[:15], waker)] if waker else []), row


def path_by(run, key, *query):
    """Milliseconds of the critical path for each process or thread."""
    tree = run.json("tree", "--critical-path", "--by", key, "--depth", 1, *query)
    return Counter({node["name"]: node["total"] * tree["interval_ms"] for node in tree["nodes"]})


def test_make_leads_to_its_longest_chain_of_commands(record, folder):
    rules = ["all: last w x y z", "first: ; sleep 0.5", "second: first ; sleep 0.4"]
    rules += ["last: second ; sleep 0.6", "w x y z: ; sleep 0.3"]
    (folder / "Makefile").write_text("\n".join(rules) + "\n")
    path = path_by(record("make", "-s", "-j4"), "process")
    for length in (0.5, 0.4, 0.6):
        assert path[f"sleep {length}"] > 900 * length, path
    assert path["sleep 0.3"] < 100, path


def test_zstd_leads_to_its_workers(record, folder):
    with open(os.path.realpath(sys.executable), "rb") as source:
        (folder / "input").write_bytes(source.read())
    run = record("zstd", "-q", "-T4", "-B1M", "-12", "input", "-o", "output")
    main = max(waits_of(run, "--threads", "index:0"), key=lambda row: row["total_ms"])
    assert main["kind"] == "condvar"
    assert sum(ender["total_ms"] for ender in main["ended_by"]) > 0.9 * main["total_ms"]
    # The main thread only hands out jobs, so what runs on its path is the workers.
    own_ms = run.threads[0]["running_ms"]
    assert sum(run.stacks("--critical-path", "--state", "running").values()) > 3 * own_ms


def test_pgbench_leads_to_the_backend_that_holds_the_row(record, folder):
    tools = max(glob.glob("/usr/lib/postgresql/*/bin"))
    record.bare(f"{tools}/initdb", "--no-sync", "data")
    (folder / "quick.sql").write_text("update hot set n = n + 1;\n")
    (folder / "slow.sql").write_text(
        "begin;\nupdate hot set n = n + 1;\nselect pg_sleep(0.2);\ncommit;\n\\sleep 5 ms\n"
    )
    bench = f"{tools}/pgbench -n -h {folder} -T 2 postgres"
    (folder / "run.sh").write_text(
        f"""{tools}/pg_ctl -s -w -D data -l log start \\
            -o "-k {folder} -c listen_addresses= -c fsync=off -c update_process_title=off"
        {tools}/psql -q -h {folder} -c 'create table hot as select 0 n' postgres
        {tools}/createuser -s -h {folder} holder
        {tools}/createuser -s -h {folder} victim
        {bench} -U holder -f slow.sql >/dev/null &
        {bench} -U victim -f quick.sql >/dev/null
        wait
        {tools}/pg_ctl -s -w -D data stop
        """
    )
    run = record("sh", "run.sh")
    (client,) = (row["pid"] for row in run.info["processes"] if "-f quick.sql" in row["command"])
    query = ("--threads", f"pid:{client}")
    path = path_by(run, "process", *query)
    assert path.most_common(1)[0][0].startswith("postgres: holder"), path
    assert run.total_ms("pg_sleep", "--critical-path", *query) > 0.6 * sum(path.values())
