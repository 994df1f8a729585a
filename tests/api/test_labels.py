"""Labels stand among the native frames, on their own work and no other."""

import pytest

from described import paths_to

START = "__start_context"


def test_each_label_is_under_the_function_that_opened_it(record, linked):
    run = record(*linked("labels", "depths"))
    assert paths_to(run, "measure") == {"depths > Frame > layout > Reflow > Inner"}
    assert paths_to(run, "fetch") == {f"depths > Frame > load > Load {p}.html" for p in "ab"}
    assert paths_to(run, "decode") == {f"depths > Frame > named > {n}" for n in ("one", "two")}
    categories = {row["name"]: row["category"] for row in run.json("tree")["nodes"]}
    assert categories["Reflow"] == categories["measure"] == "Layout"
    assert categories["Load a.html"] == "Network"


def test_labels_keep_their_places_when_the_tables_are_renewed(record_once, linked):
    run = record_once(*linked("labels", "depths"), options=["--part-time", "100ms"])
    assert paths_to(run, "decode") == {f"depths > Frame > named > {n}" for n in ("one", "two")}
    run = record_once(*linked("labels", "recurring"), options=["--part-time", "100ms"])
    assert paths_to(run, "decode") == {"recurring > Again"}


def test_push_and_pop_may_be_in_different_functions(record, linked):
    run = record(*linked("labels", "apart"))
    assert paths_to(run, "measure") == {"apart > Phase 2 > layout > Reflow > Inner"}
    assert paths_to(run, "after") == {"apart"}


def test_stray_pops_nulls_and_long_texts_do_no_harm(record_once, linked):
    run = record_once.unharmed(*linked("labels", "unbalanced"))
    assert paths_to(run, "measure") == {"unbalanced > Kept"}
    assert paths_to(run, "decode") == {"unbalanced > Kept > (no name)"}
    (long,) = paths_to(run, "fetch", below="Kept")
    assert long.endswith("é…")
    assert set(long) == set("é…")


def test_overflow_is_told_and_leaves_the_outer_labels_right(record_once, linked):
    run = record_once.unharmed(*linked("labels", "overflow"))
    (deep,) = paths_to(run, "measure")
    assert deep.startswith("overflow > Outer > nest > Level > nest > Level")
    assert (deep.count("nest"), deep.count("Level")) == (1001, 254)
    assert paths_to(run, "after") == {"overflow > Outer"}
    assert "more than 255 labels" in run.warnings


def test_s4_longjmp_closes_the_labels_that_it_passes(record, linked):
    run = record.unharmed(*linked("labels", "jump"))
    assert paths_to(run, "after") == {"jump > Kept" + " > descend" * 4}
    assert "labels" not in run.warnings


def test_s4_coroutines_take_their_labels_from_thread_to_thread(record, linked):
    run = record.unharmed(*linked("coroutines"))
    assert paths_to(run, "red_work", below=START) == {"red > Red"}
    assert paths_to(run, "green_work", below=START) == {"green > Green"}
    assert paths_to(run, "plain_work", below=START) == {"plain"}
    assert paths_to(run, "nap", "--state", "blocked", below=START) == {"plain"}
    assert paths_to(run, "scheduler_work", below="schedule") == {"Scheduler"}
    assert run.info["quality"]["truncated"] == 0


def test_a_signal_handler_on_another_stack_has_both_labels(record_once, linked):
    (path,) = paths_to(record_once(*linked("labels", "handler")), "measure")
    assert path.startswith("in_handler > Raising > ")
    assert path.endswith(" > on_signal > Handler")


def test_a_child_of_fork_keeps_the_labels_and_leaves_its_parents_alone(record_once, linked):
    run = record_once(*linked("labels", "fork"))
    assert paths_to(run, "decode", "--threads", "child") == {"forked > Both > Child"}
    assert paths_to(run, "measure") == {"forked > Both"}


def test_waits_have_labels(record, linked):
    run = record(*linked("labels", "waits"))
    blocked = ("--state", "blocked")
    assert paths_to(run, "usleep", *blocked) >= {"waits > Nap first", "waits > Nap second"}
    assert paths_to(run, "Queue", *blocked, below="start_thread") == {"hold_up"}
    assert run.total_ms("Nap first", *blocked) == pytest.approx(200, rel=0.3)


def test_only_waits_between_idle_begin_and_end_are_idle(record, linked):
    run = record(*linked("labels", "idle"))
    assert paths_to(run, "usleep", "--state", "idle") == {"idle > rest"}
    assert paths_to(run, "usleep", "--state", "blocked") == {"idle > stall"}
    assert run.total_ms("rest", "--state", "idle") == pytest.approx(300, rel=0.3)
    assert run.total_ms("measure") > 25
    assert run.total_ms("measure", "--state", "idle") == 0
