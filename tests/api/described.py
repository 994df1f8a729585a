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


def marker_stacks(run):
    """The names in each stack that a marker has, innermost first."""
    profile = as_firefox(run)
    shared = profile["shared"]

    def names(row):
        func = shared["frameTable"]["func"][shared["stackTable"]["frame"][row]]
        offset = shared["stackTable"]["prefixOffset"][row]
        name = shared["stringArray"][shared["funcTable"]["name"][func]]
        return [name, *(names(row - offset) if offset else [])]

    payloads = (data for thread in profile["threads"] for data in thread["markers"]["data"])
    return [names(data["cause"]["stack"]) for data in payloads if data and "cause" in data]
