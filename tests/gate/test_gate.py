"""`diff --fail-above`: what fails, what passes, and who is blamed."""

import json

import pytest

START = "_start;__libc_start_main;__libc_start_call_main;main"
BEFORE = {"parse": 4000, "parse;malloc": 500, "draw": 3000, "log": 2500}


@pytest.fixture
def folded(tmp_path, monkeypatch):
    """Writes a profile with these counts for the stacks below main."""
    monkeypatch.setenv("TOKAY_CATEGORIES", "")

    def write(counts):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.folded"
        lines = (f"{START};{stack}".rstrip(";") + f" {n}\n" for stack, n in counts.items() if n)
        path.write_text("".join(lines))
        return path

    return write


def gate(tokay, *args):
    done = tokay.run("diff", *args, "--fail-above=5", "--json", status=None)
    found = json.loads(done.stdout)["gate"]
    assert done.returncode == (3 if found["failed"] else 0), done.stderr
    assert not found["failed"] or found["function"] in done.stderr
    return found


def changed(**counts):
    return BEFORE | {stack.replace("__", ";"): n for stack, n in counts.items()}


MOVES = {
    "renamed": changed(parse=0, parse__malloc=0, parse2=4000, parse2__malloc=500),
    "inlined": changed(parse=0, parse__malloc=0, malloc=500) | {"": 4000},
    "inlined at one call": changed(parse=2000) | {"": 2000},
    "split into callees": changed(parse=0, parse__lex=2000, parse__build=2000),
    "split into siblings": changed(parse=2000, check=2000),
    "wrapped": changed(draw=0, frame__draw=3000),
}


@pytest.mark.parametrize("mode", [[], ["--absolute"]], ids=["shares", "absolute"])
@pytest.mark.parametrize("move", MOVES)
def test_cost_that_has_only_moved_passes(tokay, folded, move, mode):
    before, after = folded(BEFORE), folded(MOVES[move])
    assert not gate(tokay, before, after, *mode)["failed"]
    assert not gate(tokay, after, before, "--absolute")["failed"]


RISES = {
    "slower": (changed(draw=5000), "draw"),
    "in platform code": (changed(parse__malloc=2500), "parse"),
    "new": (changed(draw__shadow=2000), "shadow"),
    "renamed and slower": (changed(draw=0, draw2=5000), "draw2"),
    "beside a rename": (MOVES["renamed"] | {"log": 4500}, "log"),
    "in the root": (BEFORE | {"": 2000}, "main"),
}


@pytest.mark.parametrize("mode", [[], ["--absolute"]], ids=["shares", "absolute"])
@pytest.mark.parametrize("rise", RISES)
def test_a_rise_is_blamed_on_the_programs_function(tokay, folded, rise, mode):
    counts, culprit = RISES[rise]
    assert gate(tokay, folded(BEFORE), folded(counts), *mode)["function"] == culprit


def test_a_rise_spread_over_many_functions_fails(tokay, folded):
    before = {f"load;f{i}": 100 for i in range(50)} | {"draw": 5000}
    after = {f"load;f{i}": 125 for i in range(50)} | {"draw": 5000}
    assert gate(tokay, folded(before), folded(after), "--absolute")["function"] == "load"


def test_time_that_goes_unsampled_is_no_regression(tokay, folded):
    quiet, busy = (
        folded(BEFORE),
        folded(changed(parse=3000, draw=2250, log=1875) | {"(unsampled)": 2375}),
    )
    assert not gate(tokay, quiet, busy)["failed"]
    assert not gate(tokay, busy, quiet)["failed"]
    assert not gate(tokay, busy, quiet, "--absolute")["failed"]


def test_several_runs_use_their_spread(tokay, folded):
    def runs(*counts):
        return [folded(changed(parse=n)) for n in counts]

    unsteady = runs(4000, 5200, 3600, 4900), runs(5100, 3900, 5300, 4400)
    assert gate(tokay, unsteady[0][0], unsteady[1][0], "--absolute")["failed"]
    assert not gate(tokay, *unsteady[0], "vs", *unsteady[1], "--absolute")["failed"]
    assert not gate(tokay, *unsteady[0], "vs", *unsteady[1])["failed"]
    nodes = tokay.json("diff", *unsteady[0], "vs", *runs(6000, 4100), "--tree")["nodes"]
    assert not any(node["total"]["significant"] for node in nodes)

    # A side with more runs does not cost more.
    steady = [*runs(4000, 4020, 3980), "vs", *runs(4800, 4790, 4810, 4800), "--absolute"]
    report = tokay.json("diff", *steady)
    assert [(report[side]["runs"], report[side]["total"]) for side in ("before", "after")] == [
        (3, 10000),
        (4, 10800),
    ]
    parse = report["functions"][0]
    assert (parse["name"], parse["before"], parse["after"]) == ("parse", 4000, 4800)
    assert parse["change_percent"] == pytest.approx(8)
    assert gate(tokay, *steady)["function"] == "parse"


@pytest.mark.parametrize("words", ["a b c", "vs a b", "a b vs", "a vs b vs c"])
def test_several_runs_need_one_separator(tokay, words):
    assert "put one 'vs' between" in tokay.run("diff", *words.split(), status=2).stderr


def test_each_side_takes_options_of_its_own(tokay, folded):
    path = folded(BEFORE)
    report = tokay.json("diff", path, path, "--before", "focus=parse", "--after=drop=log")
    assert (report["before"]["total"], report["after"]["total"]) == (4500, 7500)
    assert "no option 'x'" in tokay.run("diff", path, path, "--after=x=1", status=2).stderr


def test_real_recordings(tokay, record_once, program):
    service = program("gate/service")
    ways = ["usual", "renamed", "inlined", "split", "slower", "sleeps"]
    runs = {way: record_once(service, way).path.rename(record_once.folder / way) for way in ways}

    def against_usual(way, *query):
        return gate(tokay, runs["usual"], runs[way], "--absolute", *query)

    for way in ("renamed", "inlined", "split"):
        assert not against_usual(way)["failed"], way
    # All the work is in one inlined helper, which is not the one to blame.
    assert against_usual("slower")["function"] == "decode"
    # The main thread waits as much longer, in pthread_join.
    sleeps = against_usual("sleeps")
    assert (sleeps["reason"], sleeps["function"], sleeps["waits_in"]) == (
        "elapsed",
        "fetch",
        "usleep",
    )
    assert against_usual("sleeps", "--focus=serve")["reason"] == "elapsed"
    assert not against_usual("sleeps", "--focus=render")["failed"]
    assert not against_usual("sleeps", "--state=running")["failed"]
