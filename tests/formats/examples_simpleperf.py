"""Writes simpleperf's protobuf traces."""

import struct

from protobuf import encode

FILES = {
    "/apex/com.android.runtime/lib64/bionic/libc.so": ["read", "__epoll_pwait"],
    "/data/app/base.apk": ["com.example.App.run", "android.os.MessageQueue.nativePollOnce"],
    "[JIT app cache]": ["com.example.App.run"],
    "/data/app/base.apk!/lib/arm64-v8a/libgame.so": ["draw"],
}
# A frame is a file and a symbol, by their places above.
READ, EPOLL, RUN, POLL, JIT_RUN, DRAW, BARE = (
    (0, 0),
    (0, 1),
    (1, 0),
    (1, 1),
    (2, 0),
    (3, 0),
    (3, -1),
)
MS = 1000000


def sample(time_ms, tid, frames, event=0, count=MS, more=None):
    """`frames` has the outermost first."""
    chain = [{1: 0x100, 2: file, 3: symbol} for file, symbol in reversed(frames)]
    return {1: {1: time_ms * MS, 2: tid, 3: chain, 4: count, 5: event, **(more or {})}}


def switch(time_ms, tid, on):
    return {6: {1: int(on), 2: time_ms * MS, 3: tid}}


def trace(records, events=("cpu-clock",), off_cpu=False, lost=0):
    records = [{5: {1: list(events), 2: "com.example", 6: int(off_cpu)}}, *records, {2: {2: lost}}]
    records += [{3: {1: i, 2: path, 3: names}} for i, (path, names) in enumerate(FILES.items())]
    records += [{4: {1: 10, 2: 10, 3: "com.example"}}, {4: {1: 11, 2: 10, 3: "RenderThread"}}]
    sized = [struct.pack("<I", len(data)) + data for data in map(encode, records)]
    return b"SIMPLEPERF\1\0" + b"".join(sized) + bytes(4)


def off_cpu():
    records = [
        sample(100, 10, [RUN]),
        sample(101, 10, [JIT_RUN]),
        sample(102, 10, [RUN, READ], event=1, count=1),
        switch(102, 10, on=False),
        sample(103, 11, [DRAW]),
        switch(109, 10, on=True),
        sample(110, 10, [POLL, EPOLL], event=1, count=1),
        switch(110, 10, on=False),
        switch(130, 10, on=True),
        sample(131, 10, [RUN, BARE]),
    ]
    return trace(records, ["cpu-clock", "sched:sched_switch"], off_cpu=True)


def seeds():
    events = [sample(1, 10, [RUN, READ]), sample(2, 11, [DRAW], event=1, more={6: {3: 2}})]
    return [off_cpu(), trace(events, ["cpu-cycles", "page-faults"], lost=3)]
