"""pprof's profile.proto."""

import gzip
import re

import pytest

from protocol_buffers import message, varint

STRINGS = ["", "samples", "count", "cpu", "nanoseconds", "main", "inlined", "/bin/app", "thread"]


def packed(*numbers):
    return b"".join(map(varint, numbers))


def profile(*more):
    return [
        (1, message((1, 1), (2, 2))),
        (1, message((1, 3), (2, 4))),
        (2, message((1, packed(900)), (2, packed(3, 30000)))),
        (2, message((1, 901), (1, 900), (2, 1), (2, 10000), (3, message((1, 8), (2, 5))))),
        (3, message((1, 1), (2, 0x7F0000), (3, 0x7FFFFF), (4, 0x1000), (5, 7))),
        (4, message((1, 900), (2, 1), (4, message((1, 21))), (4, message((1, 20), (2, 9))))),
        (4, message((1, 901), (2, 1), (3, 0x7F0234))),
        (5, message((1, 20), (2, 5))),
        (5, message((1, 21), (3, 6))),
        (11, message((1, 3), (2, 4))),
        (12, 10000),
        *more,
    ]


def encode(fields):
    return message(*fields, *((6, text.encode()) for text in STRINGS))


def test_values_inlines_and_bare_addresses(opened):
    content = gzip.compress(encode(profile()))
    assert opened.stacks(content) == {"main;inlined": 30000, "main;inlined;app+0x1234": 10000}
    assert opened.stacks(content, "--value=samples", "--threads=main") == {
        "main;inlined;app+0x1234": 1
    }
    assert opened.report("info", content)["interval_ms"] == 0.01


def test_tables_may_come_in_any_order(opened):
    fields = profile()
    assert opened.stacks(encode(fields[:1:-1] + fields[:2])) == opened.stacks(encode(fields))


def test_the_default_sample_type_is_heeded(opened):
    tree = opened.report("tree", encode(profile((14, 1))))
    assert (tree["total"], tree["unit"]) == (4, "samples")


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ((2, message((1, 5), (2, packed(1, 1)))), "sample has an unknown location"),
        ((2, message((1, 900), (2, 1))), "one value for each sample type"),
        ((2, message((1, b"\x80"))), "sample is malformed"),
        ((4, message((1, 5), (4, message((1, 77))))), "location has an unknown function"),
        ((5, message((1, 5), (2, 77))), "function has an unknown string"),
    ],
)
def test_a_bad_index_is_an_error_that_says_where(opened, field, cause):
    refusal = opened.refusal(encode(profile(field)))
    assert cause in refusal
    assert ": byte " in refusal


def test_a_cut_file(opened):
    assert "cut short" in opened.refusal(encode(profile())[:-3])


def with_stacks(samples, drop="", keep=""):
    """Each sample is a stack, a value and whether it is of the base. "+" joins inlined calls."""
    strings = ["", "cpu", "nanoseconds", drop, keep, "pprof::base", "true"]
    fields = [(1, message((1, 1), (2, 2))), (7, 3), (8, 4)]
    for stack, value, base in samples:
        locations = []
        for place in stack.split(";"):
            lines = []
            for name in place.split("+"):
                strings.append(name)
                fields.append((5, message((1, len(strings)), (2, len(strings) - 1))))
                lines.insert(0, (4, message((1, len(strings)))))
            fields.append((4, message((1, len(strings)), *lines)))
            locations.insert(0, len(strings))
        label = [(3, message((1, 5), (2, 6)))] * base
        fields.append((2, message((1, packed(*locations)), (2, value % 2**64), *label)))
    return message(*fields, *((6, text.encode()) for text in strings))


@pytest.mark.parametrize(
    ("stack", "shown"),
    [
        ("main;load;alloc_small;mmap", "main;load"),
        ("main;load+new(unsigned long)+helper;mmap", "main;load"),
        ("main;alloc_kept;mmap", "main;alloc_kept;mmap"),
        ("main;renew;mmap", "main;renew;mmap"),
        ("new;alloc_big;handler;new", "new;alloc_big;handler"),
    ],
)
def test_dropped_frames_give_their_cost_to_their_caller(opened, stack, shown):
    content = with_stacks([(stack, 5, False)], drop=r"alloc_\w+|new", keep=".*kept")
    assert opened.stacks(content) == {shown: 5}


def test_a_pattern_that_cannot_be_used_is_told(opened):
    content = with_stacks([("main;new", 5, False)], drop="new(")
    assert opened.stacks(content) == {"main;new": 5}
    assert "asks to drop are kept" in opened.report("info", content)["warnings"][0]


def test_a_difference_is_a_share_of_its_base(opened, tokay):
    samples = [("main;load", 900, False), ("main;save", 50, False)]
    samples += [("main;load", -500, True), ("main;save", -300, True)]
    content = with_stacks(samples)
    assert opened.stacks(content) == {"main;load": 400, "main;save": -250}
    assert opened.stacks(content, "--value=cpu:base") == {"main;load": 500, "main;save": 300}
    text = tokay.run("top", opened.path).stdout
    assert re.search(r" 50\.0%.* load\n.*-31\.2%.* save", text), text


def test_a_difference_without_a_base_is_a_share_of_all_changes(opened):
    content = with_stacks([("main;load", 400, False), ("main;save", -390, False)])
    assert opened.report("top", content)["percent_base"] == 790
