"""Markers, flows, counters and thread names reach the recording."""

import pytest

from described import counter_values, marker_stacks, markers


def test_instants_intervals_fields_and_stacks(record, linked):
    run = record(*linked("markers", "kinds"))
    # The first two may start in the same microsecond.
    paint, query, request = sorted(markers(run), key=lambda marker: marker["name"])
    assert (paint["name"], paint["end_ms"]) == ("first paint", None)
    assert paint["start_ms"] <= request["start_ms"] < query["start_ms"]
    assert request["end_ms"] - request["start_ms"] >= 240
    assert (query["name"], query["category"], query["text"]) == ("query", "Storage", "users")
    assert query["end_ms"] - query["start_ms"] == pytest.approx(5, abs=0.002)
    assert [tuple(field.values()) for field in query["fields"]] == [
        ("sql", "text", "SELECT 1"),
        ("source", "url", "db://a"),
        ("file", "path", "/a.db"),
        ("rows", "integer", -3),
        ("size", "bytes", 4096),
        ("wait", "duration_ms", 2),
        ("share", "number", 0.25),
    ]
    assert [names[:2] for names in marker_stacks(run)] == [["Database", "query"]]

    assert run.total_ms("serve", "--during", "request") == run.total_ms("serve") > 150
    assert run.total_ms("tidy", "--outside", "request") == run.total_ms("tidy") > 150
    assert run.total_ms("tidy", "--during", "request") == 0
    assert run.total_ms("serve", "--outside", "request") == 0


def test_bad_arguments_do_no_harm(record_once, linked):
    run = record_once.unharmed(*linked("markers", "bad"))
    found = {marker["name"]: marker for marker in markers(run)}
    assert len(found) == len(markers(run)) == 8
    assert found["(no name)"]["end_ms"] is None
    assert found["no fields"]["fields"] == []
    assert [field["key"] for field in found["odd fields"]["fields"]] == [""]
    assert found["long"]["text"] == "x" * 16384 + "…"
    assert found["backwards"]["end_ms"] == found["backwards"]["start_ms"]
    assert found["older header"]["text"] == ""
    assert found["twice"]["fields"] == []
    assert found["never ended"]["fields"][0]["key"] == "unfinished"
    assert found["never ended"]["end_ms"] - found["never ended"]["start_ms"] >= 10
    assert "wrote over" not in run.warnings


def test_a_flow_and_a_span_cross_threads(record_once, linked):
    run = record_once(*linked("markers", "hand_over"))
    span, post, step, done = markers(run)
    assert [marker["name"] for marker in (post, step, done)] == ["post", "run", "done"]
    assert step["thread"] == run.thread("worker")["index"] != post["thread"] == span["thread"]
    assert len({marker["fields"][0]["value"] for marker in (post, step, done)}) == 1
    assert {marker["fields"][0]["type"] for marker in (post, step, done)} == {"flow"}
    assert step["start_ms"] <= span["end_ms"] <= done["start_ms"]


def test_counters_keep_their_values_across_threads(record_once, linked):
    run = record_once(*linked("markers", "counters"))
    assert counter_values(run, "queue") == [2.5, 7, 2.5]
    assert counter_values(run, "sent")[-1] == 20000


def test_n5_registered_names_are_copied_whole_and_make_pools(record, linked):
    threads = record(*linked("markers", "names")).threads[1:]
    expected = [f"A rather long name of a worker#{i}" for i in (1, 2, 3)]
    assert [thread["name"] for thread in threads] == [*expected, "n" * 50000]
    assert {thread["pool"] for thread in threads[:3]} == {"A rather long name of a worker"}


def test_a_flood_is_counted_and_never_stalls_the_program(record_once, linked):
    run = record_once(*linked("markers", "flood"))
    report = run.json("markers")
    kept = [marker for marker in report["markers"] if marker["name"] == "drop"]
    assert 0 < len(kept) < 200000
    assert len(kept) + report["quality"]["lost_markers"] == 200000
    assert (report["markers"][0]["name"], report["markers"][0]["fields"]) == ("outer", [])
    assert run.thread("flooder")
