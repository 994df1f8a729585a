"""Reads what a program has said of itself in a recording."""

import json
import subprocess


def paths_to(run, function, *query, below="main"):
    """The ways in which samples reach a function, as "a > b", from `below` or else the root."""
    paths = set()
    for stack in run.stacks(*query):
        if function in stack:
            start = stack.index(below) + 1 if below in stack else 0
            paths.add(" > ".join(stack[start : stack.index(function)]))
    return paths


def markers(run, *query):
    return run.json("markers", *query)["markers"]


def as_firefox(run):
    """The one output that has counters' points and markers' stacks."""
    command = [run.tokay, "export", run.path, "--to", "firefox", "-o", "-"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def counter_values(run, name):
    (counter,) = (row for row in as_firefox(run)["counters"] if row["name"] == name)
    changes = counter["samples"]["count"]
    return [sum(changes[: end + 1]) for end in range(len(changes))]
