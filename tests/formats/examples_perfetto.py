"""Writes Perfetto traces. Each packet is a dictionary, by the field numbers of trace.proto."""

import zlib

from protobuf import Fixed64, encode
from protocol_buffers import varint

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
CLEARED, NEEDS_STATE = 1, 2
PROCESS, MAIN, WORKER, ASYNC, GAUGE, SUM = range(1, 7)
MS = 1000000
START = 1000 * MS


def trace(packets):
    return encode({1: [{10: 1, **packet} for packet in packets]})


def compressed(packets):
    return encode({1: {50: zlib.compress(trace(packets))}})


def texts(*names):
    return [{1: i + 1, 2: name} for i, name in enumerate(names)]


def event(time_ms, track, kind, name=None, more=None):
    fields = {9: kind, 11: track, **({23: name} if name else {}), **(more or {})}
    return {8: START + time_ms * MS, 11: fields}


TRACKS = [
    {60: {1: PROCESS, 3: {1: 10, 6: "app"}}},
    {60: {1: MAIN, 5: PROCESS, 4: {1: 10, 2: 10, 5: "main"}}},
    {60: {1: WORKER, 5: PROCESS, 4: {1: 10, 2: 11, 5: "worker"}}},
    {60: {1: ASYNC, 5: PROCESS, 2: "Requests"}},
    {60: {1: GAUGE, 5: PROCESS, 2: "heap", 8: {3: 3, 4: 1024}}},
    {60: {1: SUM, 5: PROCESS, 2: "frames", 8: {5: 1}}},
]
ARGUMENTS = [{10: "size", 4: -3}, {10: "page", 11: [{10: "url", 6: "a.html"}]}]
TRACK_EVENTS = [
    {13: CLEARED, 12: {1: texts("io"), 2: texts("load")}},
    *TRACKS,
    {13: NEEDS_STATE, **event(0, MAIN, BEGIN, more={10: 1, 3: 1, 4: ARGUMENTS})},
    event(1, MAIN, BEGIN, "post", {47: Fixed64(7)}),
    event(2, MAIN, END),
    event(2, ASYNC, BEGIN, "fetch"),
    event(3, WORKER, INSTANT, "take", {48: Fixed64(7)}),
    event(9, ASYNC, END),
    event(5, MAIN, END),
    event(1, GAUGE, COUNTER, more={30: 4}),
    event(2, GAUGE, COUNTER, more={44: 1.5}),
    event(1, SUM, COUNTER, more={30: 2}),
    event(2, SUM, COUNTER, more={30: 3}),
]
# Times in µs, each counted from the last, on a clock that is 500 ms behind the trace's.
INCREMENTAL_CLOCK = [
    {6: {1: [{1: 6, 2: START}, {1: 3, 2: START - 500 * MS}]}},
    {
        10: 2,
        13: CLEARED,
        6: {1: [{1: 3, 2: START - 490 * MS}, {1: 64, 2: 77, 3: 1, 4: 1000}]},
        59: {58: 64, 11: {11: WORKER}},
    },
    {10: 2, 8: 1000, 11: {9: BEGIN, 23: "later"}},
    {10: 2, 8: 2000, 11: {9: END}},
]


def atrace(time_ms, tid, text):
    return {1: START + time_ms * MS, 2: tid, 3: {2: text + "\n"}}


FTRACE = [
    {2: {1: {1: 20, 3: "com.example"}, 2: {1: 21, 2: "RenderThread", 3: 20}}},
    # Each CPU's events come in bundles of their own.
    {1: {1: 1, 2: [atrace(4, 21, "E"), atrace(6, 20, "F|20|launch|1")]}},
    {1: {1: 0, 2: [atrace(1, 21, "B|20|draw|frame"), atrace(2, 20, "S|20|launch|1")]}},
    {1: {1: 0, 2: [atrace(3, 20, "C|20|queued|5"), atrace(5, 20, "S|20|launch|1")]}},
    {8: START + 3 * MS, 9: {1: {1: 20, 3: 2048}}},
]


def switch(time_ms, previous, state, following):
    fields = {1: f"t{previous}", 2: previous, 4: state, 5: f"t{following}", 6: following}
    return {1: START + time_ms * MS, 2: previous, 4: fields}


def waking(time_ms, tid):
    return {1: START + time_ms * MS, 2: 20, 20: {1: f"t{tid}", 2: tid}}


def packed(*numbers):
    return b"".join(map(varint, numbers))


# On CPU 0, 20 sleeps, 21 is preempted by it, and both end up blocked. On CPU 1, in the compact
# form, 22 waits for the disk, is woken, and exits.
SCHEDULER = [
    {2: {1: {1: 20, 3: "com.example"}, 2: [{1: 21, 3: 20}, {1: 22, 3: 20}]}},
    {1: {1: 0, 2: [switch(0, 0, 0, 20), switch(3, 20, 1, 21), waking(7, 20), waking(8, 21)]}},
    {1: {1: 0, 2: [switch(9, 21, 0, 20), switch(14, 20, 1, 21), switch(20, 21, 1, 0)]}},
    {
        1: {
            1: 1,
            4: {
                5: ["t22", "swapper/1"],
                1: packed(START, MS, MS, 10 * MS, 4 * MS),
                2: packed(1, 0, 2, 0, 16),
                3: packed(0, 22, 0, 22, 0),
                4: packed(120, 120, 120, 120, 120),
                6: packed(1, 0, 1, 0, 1),
                7: packed(START + 11 * MS),
                8: packed(22),
                9: packed(1),
                10: packed(120),
                11: packed(0),
            },
        }
    },
]
STACKS = {
    16: texts(b"\xab\xcd"),
    17: texts("system", "libc.so", "base.apk"),
    19: [{1: 1, 2: 1, 7: [1, 2]}, {1: 2, 7: 3}],
    5: texts("android.os.Looper.loop", "_Z5parsev"),
    6: [{1: 1, 2: 1, 3: 2, 4: 16}, {1: 2, 2: 2, 3: 1, 4: 32}, {1: 3, 3: 1, 4: 48}],
    7: [{1: 1, 2: [1, 2]}, {1: 2, 2: [1, 2, 3]}],
}


def perf_sample(time_ms, stack, more=None):
    return {10: 3, 8: START + time_ms * MS, 66: {1: 0, 2: 10, 3: 11, 4: stack, **(more or {})}}


PERF_SAMPLES = [
    {10: 3, 13: CLEARED, 12: STACKS, 59: {12: {1: {2: 100, 4: 1}}}},
    perf_sample(0, 1),
    perf_sample(10, 1),
    perf_sample(20, 2),
]
STREAMING_PROFILE = [
    {13: CLEARED, 12: STACKS, 44: {1: 10, 2: 10, 6: 5000}},
    {54: {1: [1, 2, 1], 2: [0, 2000, 2000]}},
]
HEAP_PROFILE = [
    {13: CLEARED, 12: STACKS},
    {37: {5: {1: 10, 9: 100, 2: [{1: 1, 2: 4096, 3: 0}, {1: 2, 2: 100, 3: 0}]}}},
    {37: {5: {1: 10, 9: 200, 2: {1: 1, 2: 8192, 3: 4096}}}},
]
SYMBOLS = {61: {1: "/system/libc.so", 3: {1: 48, 2: [{1: "inner", 3: 5}, {1: "outer", 3: 9}]}}}
STACK_SAMPLE = {8: START, 135: {1: {2: 10, 3: 10}, 5: {1: [{1: "main"}, {1: "work", 3: 4}]}}}
LEGACY = [
    {13: CLEARED, 44: {1: 10, 2: 12, 5: "old", 6: 1000}},
    {11: {1: 0, 23: "whole", 6: {2: ord("X"), 3: 3000}}},
    {11: {1: 1000, 23: "async", 22: "net", 6: {2: ord("b"), 6: 9}}},
    {11: {1: 4000, 23: "async", 22: "net", 6: {2: ord("e"), 6: 9}}},
]


def seeds():
    parts = [TRACK_EVENTS + INCREMENTAL_CLOCK, FTRACE, [*PERF_SAMPLES, SYMBOLS, STACK_SAMPLE]]
    return [
        *map(trace, [*parts, STREAMING_PROFILE, HEAP_PROFILE, LEGACY]),
        compressed(FTRACE),
        trace(SCHEDULER),
    ]
