"""Sizes that take too long for CI: nothing is lost at any of them."""

import shutil

import pytest

from recording import TESTS


def assert_nothing_lost(run):
    assert run.info["complete"]
    assert run.info["quality"]["lost"] == 0
    assert "not sampled" not in run.warnings


def test_h3_children_of_a_2_gb_process(record, program):
    assert record(program("record/h3_children"), 2048).sampled_ms("in_forked_child") > 40


def test_t2_50000_short_threads(record, program):
    run = record(program("record/short_threads"), 50000)
    assert_nothing_lost(run)
    assert len(run.threads) == 50002
    assert run.total_ms("brief") == pytest.approx(run.said["brief"], rel=0.03)


def test_make_j2_of_this_project(record, folder):
    ignored = shutil.ignore_patterns("build", ".git", "node_modules", "target")
    shutil.copytree(TESTS.parent, folder / "source", ignore=ignored)
    record.bare("cmake", "-S", "source", "-B", "build", "-DTOKAY_VIEWER=OFF", "-DTOKAY_WASM=OFF")
    run = record("make", "-s", "-j2", "-C", "build")
    assert_nothing_lost(run)
    assert record.bare("build/bin/tokay", "--version").stdout.startswith("tokay")
    total_ms = sum(thread["running_ms"] for thread in run.threads) - run.total_ms("(unsampled)")
    assert run.total_ms("(truncated)") <= 0.005 * total_ms
