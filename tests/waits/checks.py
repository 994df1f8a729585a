"""What must hold of every recording's states and janks."""

import pytest

from recording import long

# For a test of waits that do not depend on the sampler.
mainly_one_sampler = pytest.mark.parametrize("record", ["inside", long("tick")], indirect=True)
STATES = ("running_ms", "ready_ms", "blocked_ms", "idle_ms")


def janks(run):
    """(start, end) of each, in milliseconds."""
    markers = run.json("markers")["markers"]
    return [(m["start_ms"], m["end_ms"]) for m in markers if m["name"] == "Jank"]


def during(start_ms, end_ms):
    return "--range", f"{start_ms:.3f}:{end_ms:.3f}"


def time_ms(run, *query):
    tree = run.json("tree", "--depth", 1, *query)
    return tree["total"] * tree["interval_ms"]


def janks_with(run, function):
    """The janks in which the function ran or waited for some milliseconds."""
    return [
        jank
        for jank in janks(run)
        if run.total_ms(function, "--state", "running,blocked", *during(*jank)) > 20
    ]


def assert_states_add_up(run):
    for thread in run.threads:
        # Its tasks are suspended at the same time as one another.
        if thread["name"] == "(asyncio tasks)":
            continue
        life_ms = thread["end_ms"] - thread["start_ms"]
        total_ms = sum(thread[state] for state in STATES)
        # A last sample may stand for a little more than there was.
        assert total_ms == pytest.approx(life_ms, rel=0.01, abs=1), thread


def assert_never_idle_in_jank(run):
    if janks(run):
        assert time_ms(run, "--state", "idle", "--during", "Jank", "--threads", "index:0") < 1e-6
