"""All of tests/runtimes/test_node.py on Node 18 to 26, each tier and sampler, and real programs."""

import shutil

import pytest

from recording import Run
from runtimes.node import MANAGED, UNKNOWN, assert_whole, by_line, functions_in, npm_packages
from runtimes.test_node import *  # noqa: F403 (its tests run here, with the fixtures below)
from runtimes.test_node import assert_shares, attached, script

# conda-forge has the versions with long-term support. Node's own builds differ: they are one
# executable, and run a copy of V8's builtins.
VERSIONS = [18, 20, 22, 24, 26, *(f"official {major}" for major in range(18, 27))]


@pytest.fixture(params=VERSIONS)
def node(request, node_of):
    return node_of(request.param)


@pytest.fixture
def any_node(node):
    return node


TIERS = {"interpreted": ["--max-opt=0"], "baseline": ["--always-sparkplug", "--max-opt=1"]}


@pytest.mark.parametrize("tier", TIERS)
def test_shares_in_a_lower_tier(record_once, by_perf, node, tier):
    is_old = "--max-opt " not in record_once.bare(node.path, "--v8-options", **node.user).stdout
    flags = TIERS[tier]
    if is_old:
        flags = ["--no-opt", "--always-sparkplug" if tier == "baseline" else "--no-sparkplug"]
    path = script(record_once, "shares.js")
    assert_shares(record_once(node.path, *flags, path, 700, **node.user), path, inlines=False)
    assert_shares(attached(by_perf, node, *flags, path, 700, "wait"), path, inlines=False)


@pytest.mark.parametrize("version", [18, "official 26"])
def test_shares_without_perf_events(record, by_ptrace, node_of, version):
    node, path = node_of(version), script(record, "shares.js")
    if record.sampler == "tick":
        assert_shares(record(node.path, path, 5000, **node.user), path)
    else:
        assert_shares(attached(by_ptrace, node, path, 5000, "wait"), path)


def test_a_heap_in_motion_at_20_khz(record_once, node):
    path = script(record_once, "churn.js")
    options = ["--rate", 20000]
    run = record_once.unharmed(node.path, "--expose-gc", path, 100, options=options, **node.user)
    assert run.total_ms("(unsampled)") < 0.2 * sum(run.stacks().values())
    callers = {s[s.index("numbers") - 1] for s in run.stacks(*MANAGED) if "numbers" in s[1:]}
    assert callers - {UNKNOWN, "(truncated)"} == {"round"}


def test_express_agrees_with_the_profiler_of_node(record_once, node):
    shutil.copytree(npm_packages("express@5.1.0"), record_once.folder / "node_modules")
    path = script(record_once, "express.js")
    flags = ["--cpu-prof", "--cpu-prof-name=own.cpuprofile"]
    run = record_once(node.path, *flags, path, 1500, **node.user)
    peer = Run(run.tokay, record_once.folder / "own.cpuprofile")

    def shares(profile, *query):
        rows = functions_in(profile, path.name, *query)
        totals = {(row["name"], row["line"]): row["total"] for row in rows}
        whole = sum(total for (name, _), total in totals.items() if name in ("search", "login"))
        return {place: total / whole for place, total in totals.items()}

    # V8 leaves the collector's time out of stacks. It samples by the wall clock, but a thread that
    # waits for a CPU gets only one sample for the whole wait, so its counts are near to CPU time.
    ours = shares(run, "--drop=v8::internal::Heap::CollectGarbage")
    theirs = shares(peer, "--value=samples")
    compared = {place for place in theirs if place[0] in ("rank", "render", "checkPassword")}
    assert len(compared) == 3
    print({place: (round(ours[place], 3), round(theirs[place], 3)) for place in compared})
    for place in compared:
        assert ours[place] == pytest.approx(theirs[place], abs=0.05), place
    assert_whole(run)
    packages = {node["name"] for node in run.json("tree", "--by=package")["nodes"]}
    assert {"express", "router"} <= packages


@pytest.fixture
def orders(shared, folder):
    """orders.ts, beside tsx and the esbuild that it brings."""
    shutil.copytree(npm_packages("tsx@4.20.6"), folder / "node_modules", symlinks=True)
    shutil.copy(shared / "cases" / "programs" / "orders.ts", folder)
    (folder / "orders.ts").chmod(0o644)


def assert_orders(run):
    rows = {row["name"]: row["line"] for row in functions_in(run, "orders.ts")}
    assert (rows["processOrders"], rows["checksum"]) == (11, 7)
    assert by_line(run, "checksum").most_common(1)[0][0] == ("orders.ts", 8)
    assert by_line(run, "processOrders").most_common(1)[0][0] == ("orders.ts", 13)


@pytest.mark.parametrize("version", ["system", 26])
def test_typescript_under_tsx(record_once, orders, node_of, version):
    node = node_of(version)
    environment = {"TSX_DISABLE_CACHE": "1"}
    assert_orders(
        record_once(node.path, "--import", "tsx", "orders.ts", env=environment, **node.user)
    )


@pytest.mark.parametrize("place", ["linked", "inline", "external"])
def test_a_minified_bundle(record_once, orders, place):
    build = ["orders.ts", "--bundle", "--minify", f"--sourcemap={place}", "--outdir=dist"]
    record_once.bare("node_modules/.bin/esbuild", *build)
    assert_orders(record_once("node", "dist/orders.js"))
