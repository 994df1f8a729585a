"""speedscope's own JSON."""

import json

import pytest

import examples

FRAMES = [{"name": "a"}, {"name": "b;c", "file": "x.py", "line": 3, "col": None}]
SAMPLED = {
    "type": "sampled",
    "name": "one",
    "unit": "milliseconds",
    "startValue": 100,
    "endValue": 105,
    "samples": [[0, 1], [0], [], [0, 1]],
    "weights": [1, 2, 1, 1],
}


def evented(*events, unit="seconds"):
    listed = [{"type": kind, "frame": frame, "at": at} for kind, frame, at in events]
    return {"type": "evented", "name": "two", "unit": unit, "endValue": 4, "events": listed}


def file(*profiles):
    return {"$schema": "x", "shared": {"frames": FRAMES}, "profiles": list(profiles)}


def backwards(value):
    if isinstance(value, dict):
        return {key: backwards(value[key]) for key in reversed(value)}
    return [backwards(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("content", [file(SAMPLED), json.dumps(backwards(file(SAMPLED)), indent=2)])
def test_sampled(opened, content):
    assert opened.stacks(content) == {"a": 2, "a;b;c": 2}
    assert opened.stacks(content, "--range=0.5:2") == {"a": 1, "a;b;c": 0.5}


def test_an_open_frame_lasts_to_the_end(opened):
    content = file(evented(("O", 0, 0), ("O", 1, 1), ("C", 1, 2)))
    assert opened.stacks(content) == {"a": 3, "a;b;c": 1}


def test_times_are_converted_and_other_units_kept_apart(opened):
    events = ("O", 1, 0), ("C", 1, 2)
    content = file(SAMPLED, evented(*events), evented(*events, unit="bytes"))
    assert opened.stacks(content) == {"a": 2, "a;b;c": 2, "b;c": 2000}
    assert opened.stacks(content, "--value=bytes") == {"b;c": 2}


@pytest.mark.parametrize(
    ("profile", "cause"),
    [
        ({**SAMPLED, "weights": [1]}, "4 samples but 1 weights"),
        ({**SAMPLED, "samples": [[0], [9], [0], [0]]}, "unknown frame"),
        ({**SAMPLED, "samples": [[-1]]}, "the number of a frame"),
        (evented(("O", 0, 2), ("C", 0, 1)), "before that of the last"),
        (evented(("O", 0, 0), ("C", 1, 1)), "closes the innermost"),
    ],
)
def test_what_is_inconsistent_is_an_error(opened, profile, cause):
    assert cause in opened.refusal(file(profile))


def test_a_frame_that_is_never_closed_is_told(opened):
    content = examples.speedscope()
    content["profiles"][1]["events"].pop()
    assert opened.stacks(content, "--value=time") == {"main": 6, "main;f": 3}
    assert "never closed" in opened.report("info", content)["warnings"][0]
