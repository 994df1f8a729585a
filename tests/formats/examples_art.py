"""Writes ART method traces. An event is (tid, action, method, CPU time, wall time), in µs."""

import struct

ENTER, EXIT, UNWIND = 0, 1, 2
RUN, PARSE, POLL, WAIT = (
    "com.example.App.run",
    "com.example.App.parse",
    "android.os.MessageQueue.nativePollOnce",
    "java.lang.Object.wait",
)
THREADS = {7: "worker-1", 5: "main", 8: "worker-2", 9: "Signal Catcher"}
EVENTS = [
    (5, ENTER, RUN, 0, 100),
    (7, ENTER, PARSE, 0, 200),
    (5, ENTER, PARSE, 1000, 1100),
    (5, EXIT, PARSE, 4000, 4100),
    (5, ENTER, POLL, 4000, 4100),
    (7, ENTER, WAIT, 500, 700),
    (8, ENTER, PARSE, 0, 800),
    (8, UNWIND, PARSE, 250, 1050),
    (7, EXIT, WAIT, 510, 6700),
    (5, EXIT, POLL, 4020, 9100),
]


def method_lines(events):
    names = list(dict.fromkeys(event[2] for event in events))
    return {
        name: (4 * i, "{:#x}\t{}\t{}\t()V\tSource.java\n".format(4 * i, *name.rsplit(".", 1)))
        for i, name in enumerate(names)
    }


def summary(clock, threads, methods, settings):
    lines = ["*version", "3" if clock == "dual" else "2", f"clock={clock}"]
    settings = {"elapsed-time-usec": 10000, "vm": "art", "pid": 5, **settings}
    lines += [f"{key}={value}" for key, value in settings.items()]
    lines += ["*threads", *(f"{tid}\t{name}" for tid, name in threads.items())]
    return ("\n".join(lines) + "\n*methods\n" + "".join(methods) + "*end\n").encode()


def header(clock, bits=0):
    version, size = (3, 14) if clock == "dual" else (2, 0)
    return struct.pack("<4sHHQH14x", b"SLOW", version | bits, 32, 10**9, size)


def record(event, methods, clock):
    tid, action, name, cpu, wall = event
    times = {"dual": [cpu, wall], "wall": [wall], "thread-cpu": [cpu]}[clock]
    return struct.pack(f"<HI{len(times)}I", tid, methods[name][0] | action, *times)


def regular(events=EVENTS, clock="dual", threads=THREADS, settings=None):
    methods = method_lines(events)
    settings = {"num-method-calls": len(events), **(settings or {})}
    text = summary(clock, threads, [line for _, line in methods.values()], settings)
    return text + header(clock) + b"".join(record(event, methods, clock) for event in events)


def streaming(events=EVENTS, clock="dual", threads=THREADS):
    methods, seen, data = method_lines(events), set(), header(clock, 0xF0)
    for event in events:
        tid, name = event[0], event[2]
        if tid not in seen:
            data += struct.pack("<HBHH", 0, 2, tid, len(threads[tid])) + threads[tid].encode()
        if name not in seen:
            data += struct.pack("<HBH", 0, 1, len(methods[name][1])) + methods[name][1].encode()
        seen |= {tid, name}
        data += record(event, methods, clock)
    text = summary(clock, threads, [], {})
    return data + struct.pack("<HBI", 0, 3, len(text)) + text


def seeds():
    return [regular(), streaming(), regular(clock="wall"), streaming(clock="thread-cpu")]
