"""Pools, --threads, and each process's counters."""

import json

import pytest

from checks import mainly_one_sampler


def test_threads_form_pools_by_name_and_by_entry(record_once, program):
    run = record_once(program("waits/named"))
    pools = sorted((thread["pool"] or "", thread["name"]) for thread in run.threads)
    assert pools == [
        ("", "named"),
        ("", "other"),
        ("Style", "Style#1"),
        ("Style", "Style#2"),
        ("Style", "Style#3"),
        ("unnamed", "named"),
        ("unnamed", "named"),
    ]
    assert run.total_ms("unnamed", "--threads", "unnamed") == pytest.approx(80, rel=0.1)


@pytest.mark.parametrize("options", [[], ["--part-time", "100ms"]])
@mainly_one_sampler
def test_only_the_chosen_threads_and_the_main_one_are_recorded(record, program, options):
    run = record(program("waits/named"), options=["--threads", "style", *options])
    assert sorted(t["name"] for t in run.threads) == ["Style#1", "Style#2", "Style#3", "named"]
    for name in ("Style#1", "Style#2", "Style#3"):
        assert run.thread(name)["running_ms"] == pytest.approx(40, rel=0.1)
    assert run.total_ms("unnamed", "--state", "all") == 0


def test_a_filter_that_matches_nothing_says_so(record_once, program):
    run = record_once(program("waits/named"), options=["--threads", "render"])
    assert [thread["name"] for thread in run.threads] == ["named"]
    assert "--threads matched no thread" in run.warnings
    assert "Style#2" in run.warnings


def test_a_bad_filter_is_wrong_usage(record_once):
    run = record_once("touch", "ran", options=["--threads", "tid:x"], status=2)
    assert "tid:x" in run.stderr
    assert not (record_once.folder / "ran").exists()


def test_a_process_has_counters(record_once, program):
    run = record_once(program("waits/named"))
    record_once.bare(run.tokay, "export", run.path, "--to", "firefox", "-o", "out.json")
    counters = json.loads((record_once.folder / "out.json").read_text())["counters"]
    changes = {counter["name"]: counter["samples"]["count"] for counter in counters}
    assert sum(changes["Bytes read"]) == pytest.approx(32 << 20, rel=0.01)
    assert sum(changes["Bytes written"]) == pytest.approx(16 << 20, rel=0.01)
    resident = changes["Resident memory"]
    assert 32 << 20 < max(sum(resident[:end]) for end in range(len(resident) + 1)) < 48 << 20
    running_ms = sum(thread["running_ms"] for thread in run.threads)
    assert sum(changes["CPU time"]) / 1e6 == pytest.approx(running_ms, rel=0.05)
