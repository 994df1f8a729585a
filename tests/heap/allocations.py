"""Reads the allocations of a recording, through tokay's reports."""

from collections import Counter

import pytest

EVERY_CALL = ["--memory-interval", 0]


def bytes_by_function(run, value, column="total", query=()):
    found = Counter()
    for row in run.json("top", "--value", value, "--limit", 0, *query)["functions"]:
        found[row["name"].partition("(")[0]] += row[column]
    return found


def stacks_of(run, value):
    """The value of each stack, which is a tuple of names from the root."""
    path, stacks = [], Counter()
    for node in run.json("tree", "--value", value)["nodes"]:
        path[node["depth"] :] = [node["name"]]
        if node["self"]:
            stacks[tuple(path)] += node["self"]
    return stacks


def assert_known_bytes(run, within):
    """For programs/known.c."""
    values = {value: bytes_by_function(run, value) for value in ("allocated", "peak", "live")}
    assert len(run.said) == 15
    for name, size in run.said.items():
        kind = name.partition("_")[0]
        expected = {"allocated": size, "peak": size * (kind != "churn")}
        expected["live"] = size * (kind == "leak")
        shown = {value: found[name] for value, found in values.items()}
        assert shown == pytest.approx(expected, rel=within), name
