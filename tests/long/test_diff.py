"""How often `diff` raises a false alarm on real recordings, and how often it catches a gain.

docs/comparing.md states these rates. Run with -s to see them, and the load that they were
measured under. TOKAY_DIFF_RUNS sets how many recordings are made of each workload.
"""

import json
import os
import random

import pytest

RUNS = int(os.environ.get("TOKAY_DIFF_RUNS", "20"))
COMPARISONS = 200
SIZES = [1, 3, 5]
MODES = [[], ["--absolute"]]
# How often any function may be marked, and the gate may fail, by runs a side and whether absolute.
# docs/comparing.md gives the means over the workloads; these allow for the worst one on a busy
# machine. The comparisons share their recordings, so a single odd one counts in a tenth of them.
MOST = {
    (1, False): (0.15, 0.02),
    (3, False): (0.10, 0.02),
    (5, False): (0.10, 0.02),
    (1, True): (0.50, 0.40),
    (3, True): (0.10, 0.05),
    (5, True): (0.05, 0.05),
}


def record_runs(record, command, name, count):
    return [record(*command).path.rename(record.folder / f"{name}{i}") for i in range(count)]


def compare(tokay, before, after, *options):
    done = tokay.run("diff", *before, "vs", *after, "--json", *options, status=None)
    assert done.returncode in (0, 3), done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("workload", ["arithmetic", "memory", "threads"])
def test_false_alarms_are_rare(tokay, record_once, program, workload):
    runs = record_runs(record_once, [program("gate/workloads"), workload, 0], "same", RUNS)
    print(f"\n{workload}: load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    rng = random.Random(1)
    rates = []
    for count in SIZES:
        for mode in MODES:
            marked = failed = 0
            for _ in range(COMPARISONS):
                chosen = rng.sample(runs, 2 * count)
                report = compare(tokay, chosen[:count], chosen[count:], *mode, "--fail-above=5")
                marked += any(row["significant"] for row in report["functions"])
                failed += report["gate"]["failed"]
            print(f"{count} a side {mode}: marked {marked}, failed {failed}, of {COMPARISONS}")
            stated = MOST[count, bool(mode)]
            rates += zip((marked / COMPARISONS, failed / COMPARISONS), stated, strict=True)
    assert all(rate <= stated for rate, stated in rates)


def test_a_gain_of_a_tenth_is_caught(tokay, record_once, program):
    command = [program("gate/workloads"), "arithmetic"]
    same, slower = [], []
    for i in range(RUNS // 2):
        same += record_runs(record_once, [*command, 0], f"same{i}-", 1)
        slower += record_runs(record_once, [*command, 10], f"slower{i}-", 1)
    rng = random.Random(1)
    rates = []
    for count in SIZES:
        for mode in MODES:
            caught = 0
            for _ in range(COMPARISONS):
                sides = rng.sample(same, count), rng.sample(slower, count)
                gate = compare(tokay, *sides, *mode, "--fail-above=5")["gate"]
                caught += gate["function"] == "parse"
            print(f"{count} a side {mode}: caught {caught} of {COMPARISONS}")
            if not mode:
                rates.append(caught / COMPARISONS)
    # What --absolute catches depends on how steady the machine's speed is, so that is only printed.
    assert all(rate >= least for rate, least in zip(rates, (0.7, 0.85, 0.95), strict=True))
