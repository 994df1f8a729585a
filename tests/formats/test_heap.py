"""Heap profiles: DHAT's, V8's, jemalloc's and gperftools'."""

import json
import math
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from cuts import assert_cuts_are_told
from examples_dhat import dhat
from examples_heapdump import GPERFTOOLS, JEMALLOC, SYMBOLS
from examples_heapprofile import PROFILE

LEAKED, CHURNED, BLOCKS = 2 * 500 * 4096, 2 * 500 * 20000, 2 * 500


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is absent")
    return program


def self_costs(tokay, path, value):
    rows = tokay.json("top", path, "--value", value, "--limit=0")["functions"]
    return {row["name"]: row["self"] for row in rows if row["name"] in ("leak", "churn")}


@pytest.fixture(scope="module")
def allocations(tmp_path_factory):
    path = tmp_path_factory.mktemp("heap") / "allocations"
    source = Path(__file__).with_name("allocations.c")
    subprocess.run(["cc", "-g", "-O1", "-pthread", source, "-o", path], check=True)
    return path


def dump_of(program, folder, **settings):
    done = subprocess.run([program], env=settings, cwd=folder, capture_output=True, check=True)
    if b"cannot be preloaded" in done.stderr:
        pytest.skip(f"{settings['LD_PRELOAD']} is absent")
    (dump,) = folder.glob("*.heap")
    return dump


def test_dhat_has_four_values_and_ends_at_the_call_of_malloc(opened):
    parse, inflate = "main;parse(char const*)", "main;inflate;0x4a01000"
    assert opened.stacks(dhat()) == {parse: 1000, inflate: 50}
    assert opened.stacks(dhat(), "--value=allocations") == {parse: 10, inflate: 2}
    assert opened.stacks(dhat(), "--value=live") == {parse: 100, inflate: 25}
    assert opened.stacks(dhat(), "--value=peak") == {parse: 600}


def test_dhats_other_modes_are_not_called_allocations(opened):
    assert opened.report("top", dhat(mode="copy", bklt=False))["value"] == "copied"
    assert opened.report("top", dhat(mode="rust-ad-hoc", bklt=False))["value"] == "units"


def test_dhat_that_is_cut_or_malformed(opened):
    content = json.dumps(dhat())
    assert assert_cuts_are_told(opened, content, range(30, len(content), 37)) > 5
    assert "version 3" in opened.refusal(dhat(dhatFileVersion=3))
    assert re.search(r"byte \d+: .* not in \"ftbl\"", opened.refusal(dhat(ftbl=["[root]"])))


def test_valgrinds_own_file(tokay, allocations, tmp_path):
    out = tmp_path / "dhat.json"
    command = [need("valgrind"), "-q", "--tool=dhat", f"--dhat-out-file={out}", allocations]
    subprocess.run(command, check=True, env={**os.environ, "DEBUGINFOD_URLS": ""})
    assert self_costs(tokay, out, "allocated") == {"leak": LEAKED, "churn": CHURNED}
    assert self_costs(tokay, out, "allocations") == {"leak": BLOCKS, "churn": BLOCKS}
    assert self_costs(tokay, out, "live") == {"leak": LEAKED}
    assert self_costs(tokay, out, "peak") == {"leak": LEAKED, "churn": 20000}


@pytest.mark.parametrize("sort_keys", [False, True])
def test_v8s_sizes_are_live_bytes(opened, sort_keys):
    content = json.dumps(PROFILE, sort_keys=sort_keys)
    assert opened.stacks(content, "--value=live") == {
        "(root);load": 64,
        "(root);load;parse": 512,
        "(root);(anonymous)": 8,
    }


def test_a_v8_profile_that_is_cut_or_malformed(opened):
    content = json.dumps(PROFILE)
    assert assert_cuts_are_told(opened, content, range(110, len(content), 23)) > 5
    assert 'has no "selfSize"' in opened.refusal(content.replace("512", '"big"'))


def test_nodes_own_file(tokay, tmp_path):
    script = "function fill() { globalThis.kept = new Array(1e6).fill(1.5) } fill()"
    flags = ["--heap-prof", "--heap-prof-name=out"]
    subprocess.run([need("node"), *flags, "-e", script], cwd=tmp_path, check=True)
    sizes = re.findall(r'"selfSize":(\d+)', (tmp_path / "out").read_text())
    assert tokay.json("top", tmp_path / "out")["total"] == sum(map(int, sizes)) > 4e6


def test_the_public_files(tokay, shared):
    public = shared / "cases" / "public"
    assert tokay.json("top", public / "dhat.json.gz")["total"] == 21642
    assert tokay.json("top", public / "dhat.json.gz", "--value=allocations")["total"] == 133
    assert tokay.json("top", public / "Heap-20181003T105432.heapprofile")["total"] == 525704


def test_jemallocs_samples_are_scaled_and_shared_among_threads(opened):
    block = 1024 / (1 - math.exp(-1))
    stack = "app+0x1030;app+0x1020"
    assert opened.stacks(JEMALLOC, "--by=thread") == pytest.approx(
        {f"main;{stack}": block, f"t1;{stack}": 3 * block, f"(other threads);{stack}": block}
    )
    # Without prof_accum the dump has no totals since the start.
    done = opened.tokay.run("top", opened.write(JEMALLOC), "--value=allocated", status=2)
    assert "/absent/app is not on this machine" in done.stderr


def test_symbols_in_the_dump_name_it(opened):
    assert list(opened.stacks(SYMBOLS + JEMALLOC)) == ["main;parse;Cursor::operator--"]


def test_gperftools_kinds(opened):
    assert sorted(opened.stacks(GPERFTOOLS, "--value=allocated").values()) == [500, 1000]
    sampled = GPERFTOOLS.replace("heapprofile", "heap_v2/100")
    assert opened.report("top", sampled)["total"] == pytest.approx(300 / (1 - math.exp(-1)))
    brief = sampled.replace("heap_v2", "heapz_v2").partition("MAPPED")[0]
    brief += "--- Memory map: ---\n\tsource=/home\n  00400000-00402000: $source/app\n"
    assert opened.stacks(brief) == opened.stacks(sampled)
    assert "Go's heap profile" in opened.refusal(GPERFTOOLS.replace("heapprofile", "heap/1048576"))
    assert "'fragmentationz'" in opened.refusal(GPERFTOOLS.replace("heapprofile", "fragmentationz"))
    assert "line 3: a stack" in opened.refusal(GPERFTOOLS.replace("@ 0x00401031", "@ main"))


@pytest.mark.parametrize("content", [JEMALLOC, GPERFTOOLS], ids=["jemalloc", "gperftools"])
def test_a_dump_that_is_cut_short(opened, content):
    sizes = [*range(15, content.index("MAPPED") + 9, 17), len(content) - 3]
    assert assert_cuts_are_told(opened, content, sizes) > 3


def test_jemallocs_own_dump_against_jeprof(tokay, allocations, tmp_path):
    settings = "prof:true,prof_final:true,prof_accum:true,lg_prof_sample:16"
    dump = dump_of(allocations, tmp_path, LD_PRELOAD="libjemalloc.so.2", MALLOC_CONF=settings)
    flags = {"live": "inuse_space", "allocated": "alloc_space", "allocations": "alloc_objects"}
    for value, flag in flags.items():
        command = [need("jeprof"), "--text", "--show_bytes", f"--{flag}", allocations, dump]
        text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        rows = re.findall(r"(?m)^ *([1-9]\d*) .* (leak|churn)$", text)
        assert rows
        assert self_costs(tokay, dump, value) == pytest.approx(
            {name: int(amount) for amount, name in rows}, abs=1
        )


def test_gperftools_own_dump_is_named_only_from_an_unchanged_program(tokay, allocations, tmp_path):
    program = Path(shutil.copy(allocations, tmp_path))
    dump = dump_of(program, tmp_path, LD_PRELOAD="libtcmalloc.so.4", HEAPPROFILE="out")
    assert self_costs(tokay, dump, "allocated") == {"leak": LEAKED, "churn": CHURNED}
    assert self_costs(tokay, dump, "live") == {"leak": LEAKED}

    written = program.stat().st_mtime_ns
    os.utime(program, ns=(written, dump.stat().st_mtime_ns + 1))
    assert self_costs(tokay, dump, "live") == {}
    other = Path(shutil.copy(allocations, tmp_path / "other"))
    os.utime(other, ns=(written, written))
    other.replace(program)
    assert self_costs(tokay, dump, "live") == {}
    assert "is not the file that was running" in tokay.run("top", dump).stderr
