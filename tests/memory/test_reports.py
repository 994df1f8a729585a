"""`tokay memory`, --value and the exports, on a recording whose memory is known exactly."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import profiler_cli
import pytest

MIB = 1 << 20
VERSION_1 = Path(__file__).parent.parent / "compatibility" / "recordings" / "version-1.tokay"


@pytest.fixture(scope="module")
def example(build, tmp_path_factory):
    def write(mib=1):
        path = tmp_path_factory.getbasetemp() / f"example-{mib}.tokay"
        path.write_bytes(subprocess.check_output([build / "tests/bin/memory_example", str(mib)]))
        return path

    return write


def self_costs(tokay, path, *query):
    nodes = tokay.json("tree", path, *query)["nodes"]
    return {node["name"]: node["self"] for node in nodes if node["self"]}


def sites(section):
    return {site["name"]: site["total"] for site in section["sites"]}


def test_memory_finds_the_peak_the_leak_and_the_churn(tokay, example):
    report = tokay.json("memory", example())
    assert sites(report["peak"]) == {"parse": 200 * MIB, "remember": 40 * MIB}
    assert report["peak"]["time_ms"] == 390
    (leak,) = report["live"]["sites"]
    assert (leak["total"], leak["error"], leak["blocks"]) == (100 * MIB, 0, 100)
    assert (leak["file"], leak["line"], leak["callers"]) == ("shop.c", 27, ["serve", "main"])
    assert sites(report["churn"]) == {"format": 100_000}
    assert report["churn"]["error"] == pytest.approx(1.96 * (400 * 250**2 * 0.6) ** 0.5)

    (process,) = report["processes"]
    assert (process["resident"]["peak"], process["heap"]["peak"]) == (300 * MIB, 240 * MIB)
    assert (process["heap"]["last"], process["heap_share"]) == (100 * MIB, 0.8)
    assert max(process["heap"]["series"]) == 240 * MIB
    peaks = {heap["name"]: heap["peak"]["total"] for heap in report["heaps"]}
    assert peaks == {"malloc": 240 * MIB, "mmap": 8 * MIB}


def test_memory_as_text(tokay, example):
    text = tokay.run("memory", example()).stdout
    assert re.search(r"Resident +300 MiB ┤ +█+\n", text)
    assert "The heap explains 80.0% of the peak resident size of shop." in text
    assert re.search(r"Never freed: 100 MiB in 100 blocks\n.*\n.*remember +shop.c:27", text)
    assert "freed within 10 ms: 97.7 KiB ±8% in ~1,000 blocks" in text


def test_memory_takes_a_range_a_heap_and_a_wrapper(tokay, example):
    assert sites(tokay.json("memory", example(), "--range=500:700")["live"]) == {
        "remember": 20 * MIB
    }
    assert sites(tokay.json("memory", example(), "--heap=mmap")["peak"]) == {"reserve": 8 * MIB}
    assert sites(tokay.json("memory", example(), "--merge=remember")["live"]) == {
        "serve": 100 * MIB
    }
    assert "'malloc', 'mmap'" in tokay.run("memory", example(), "--heap=x", status=2).stderr
    nothing = tokay.run("memory", example(), "--threads=worker", "--range=:100").stdout
    assert "does not show that there were none" in nothing


def test_a_version_1_file_gives_its_resident_size_and_the_way_to_more(tokay):
    report = tokay.json("memory", VERSION_1)
    counters = tokay.json("counters", VERSION_1)["counters"]
    resident = {one["pid"]: one["peak"] for one in counters if one["name"] == "Resident memory"}
    assert resident
    assert {one["pid"]: one["resident"]["peak"] for one in report["processes"]} == resident
    assert report["live"] is None
    assert "tokay record --memory" in tokay.run("memory", VERSION_1).stdout
    assert "--memory" in tokay.run("tree", VERSION_1, "--value=live", status=2).stderr


@pytest.mark.parametrize("report", ["tree", "top", "threads", "info", "butterfly remember"])
def test_every_report_takes_a_value_and_a_range(tokay, example, report):
    command, *operands = report.split()
    answer = tokay.json(command, example(), *operands, "--value=live", "--range=450:550")
    assert (answer["total"], answer["unit"], answer["error"]) == (10 * MIB, "bytes", 0)


def test_diff_compares_bytes_and_can_fail_a_leak(tokay, example):
    words = ["diff", example(), example(2), "--value=live", "--absolute"]
    assert re.search(r"\+100.0% .* 100 MiB +200 MiB +remember", tokay.run(*words).stdout)
    tokay.run(*words, "--fail-above=5", status=3)
    tokay.run("diff", example(), example(), *words[3:], "--fail-above=5")


def test_explain_names_who_holds_what_grows(tokay, example):
    findings = tokay.json("explain", example())["findings"]
    (finding,) = (one for one in findings if one["kind"] == "memory")
    assert (finding["function"], finding["callers"]) == ("remember", ["serve", "main"])
    assert "--value live" in finding["command"]


def test_merge_and_a_cut_keep_the_allocations(tokay, example, tmp_path):
    tokay.run("merge", example(), example(2), "-o", tmp_path / "both.tokay")
    assert self_costs(tokay, tmp_path / "both.tokay", "--value=live") == {"remember": 300 * MIB}

    cut = tmp_path / "cut.tokay"
    tokay.run("export", example(), "--range=350:600", "--strip-private", "-o", cut)
    for value in ("allocated", "live", "peak", "churn", "page-faults"):
        query = [f"--value={value}", "--range=350:600"]
        assert self_costs(tokay, cut, *query) == self_costs(tokay, example(), *query)


@pytest.mark.parametrize("to", ["tokay", "firefox", "perfetto", "pprof", "speedscope", "folded"])
def test_every_export_takes_a_value(tokay, example, tmp_path, to):
    out = tmp_path / "out"
    tokay.run("export", example(), "--value=peak", "--range=395:", "--to", to, "-o", out)
    costs = self_costs(tokay, out)
    if to == "perfetto":  # It has only counts of samples.
        assert costs["parse"] / costs["remember"] == pytest.approx(5, rel=0.01)
    else:
        assert costs == {"parse": 200 * MIB, "remember": 40 * MIB}


def test_pprof_gets_the_four_heap_values_of_go(tokay, example, tmp_path):
    go_values = ["alloc_objects", "alloc_space", "inuse_objects", "inuse_space"]
    heap, both = tmp_path / "heap.pb.gz", tmp_path / "both.pb.gz"
    tokay.run("export", example(), "--value=live", "-o", heap)
    tokay.run("export", example(), "-o", both)
    assert tokay.json("info", heap)["values"] == go_values
    assert tokay.json("tree", heap)["value"] == "inuse_space"
    assert self_costs(tokay, both) == self_costs(tokay, example())
    for value in ("allocations", "allocated", "live-blocks", "live"):
        wanted = self_costs(tokay, example(), "--value", value)
        assert self_costs(tokay, heap, "--value", value) == wanted
        assert self_costs(tokay, both, "--value", value) == wanted
    assert sites(tokay.json("memory", heap)["live"]) == {"remember": 100 * MIB}
    if shutil.which("go"):
        top = subprocess.check_output(["go", "tool", "pprof", "-top", heap], text=True)
        assert re.search(r"Type: inuse_space.*100MB +100% .* remember", top, re.DOTALL)


def test_the_firefox_profiler_gets_allocations_that_pair_with_their_frees(tokay, example):
    profile = json.loads(tokay.run("export", example(), "--to=firefox", "-o-").stdout)
    table = profile["threads"][0]["nativeAllocations"]
    assert table["time"] == sorted(table["time"])
    retained = {}
    for address, weight in zip(table["memoryAddress"], table["weight"], strict=True):
        if weight > 0:
            retained[address] = weight
        else:
            assert retained.pop(address) == -weight
    assert sum(retained.values()) == 100 * MIB
    assert sum(weight for weight in table["weight"] if weight > 0) == 308 * MIB


@pytest.mark.long
def test_the_firefox_profiler_shows_them_as_its_own(tokay, example, tmp_path):
    try:
        profiler_cli.install()
    except profiler_cli.UnavailableError as error:
        pytest.skip(str(error))
    tokay.run("export", example(), "--to=firefox", "-o", tmp_path / "out.json")
    with profiler_cli.loaded(tmp_path / "out.json") as session:
        session.run("thread", "select", "t-0")

        def self_bytes(strategy):
            rows = session.ask("thread", "functions", f"--strategy={strategy}")["functions"]
            return {row["name"]: row["selfSamples"] for row in rows if row["selfSamples"]}

        assert self_bytes("native-retained-allocations") == {"remember": 100 * MIB}
        assert self_bytes("native-allocations")["parse"] == 200 * MIB
