"""`diff --fail-above 2` on real recordings."""

from itertools import permutations

RUNS = 6


def recordings(record, path, gain, name):
    for i in range(RUNS):
        yield record(path, gain).path.rename(record.folder / f"{name}{i}.tokay")


def rise(tokay, before, after):
    """The complaint, or None."""
    done = tokay.run("diff", before, after, "--fail-above=2", status=None)
    assert done.returncode in (0, 3), done.stderr
    return done.stderr if done.returncode else None


def test_an_unchanged_workload_passes_and_a_gain_is_caught(tokay, record, program):
    path = program("report/phases")
    same = list(recordings(record, path, 0, "same"))
    pairs = list(permutations(same, 2))
    assert sum(bool(rise(tokay, *pair)) for pair in pairs) <= len(pairs) / 20

    # The tick gives a quarter of the samples, so it takes twice the gain.
    slower = recordings(record, path, 5 if record.sampler == "inside" else 10, "slower")
    rises = [rise(tokay, before, after) for after in slower for before in same]
    assert sum("parse rose" in (text or "") for text in rises) >= len(rises) * 19 / 20
