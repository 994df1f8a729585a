"""Small profiles in each imported format, for tests to read and for the fuzzers to start from."""

import struct


def rows(columns, *data):
    return {"schema": {name: i for i, name in enumerate(columns.split())}, "data": list(data)}


def columns(**table):
    return {**table, "length": len(next(iter(table.values())))}


CATEGORIES = [
    {"name": name, "color": color, "subcategories": ["Other"]}
    for name, color in [("Idle", "transparent"), ("Other", "grey"), ("JavaScript", "yellow")]
]
SCHEMA_FIELDS = [
    {"key": "what", "format": "unique-string"},
    {"key": "size", "format": "bytes"},
    {"key": "took", "format": "duration"},
    {"key": "flow", "format": "flow-id"},
]
LABEL = "{marker.name} - {marker.data.what}{marker.data.size ? ', some' : ''}"
MARKER_COLUMNS = "name startTime endTime phase category data"


def gecko_thread(name="GeckoMain", pid=10, tid=10):
    """main > draw twice, main > é twice, main > wait (idle), main > an address."""
    strings = [
        "main (in app) + 4",
        "draw (https://Example.org:443/a.js:3:7)[0]",
        "é 😀 label",
        "wait",
        "0x1010",
        "Load",
        "page",
        "ab12",
        "Tick",
    ]
    stack = {"samples": rows("stack time", [1, 101.0])}
    payload = {"type": "Job", "what": 6, "size": 2048, "took": 1.5, "flow": 7, "stack": stack}
    request = {"type": "Network", "id": 1, "URI": "https://example.org/"}
    return {
        "name": name,
        "processName": "Parent",
        "pid": pid,
        "tid": tid,
        "registerTime": 0,
        "unregisterTime": None,
        "samples": rows(
            "stack time eventDelay threadCPUDelta",
            [1, 100, 0, 999],
            [1, 130, 30, 29000],
            [2, 160, 60, 30000],
            [2, 190, None],
            [3, 220, 0, 0],
            [4, 250],
            [None, 280, 0],
        ),
        "markers": rows(
            MARKER_COLUMNS,
            [5, 110, 0, 2, 2, payload],
            [8, 115, None, 0, 1],
            [5, 0, 140, 3, 2, None],
            [6, 120, 125, 1, 1, {**request, "status": "STATUS_START"}],
            [6, 125, 150, 1, 1, {**request, "status": "STATUS_STOP", "more": {"a": True}}],
            [8, 200, 0, 2, 1],
        ),
        "stackTable": rows("prefix frame", [None, 0], [0, 1], [0, 2], [0, 3], [0, 4]),
        "frameTable": rows(
            "location relevantForJS line category",
            [0, False],
            [1, False, 4, 2],
            [2, True],
            [3, False, None, 0],
            [4],
        ),
        "stringTable": strings,
    }


def gecko(version=34, start=1.7e12, processes=True):
    memory = rows("time count", [100, 10], [130, 5], [160, -3])
    child = gecko(version, start + 1000, False) if processes else None
    if child:
        child["threads"] = [gecko_thread(pid=20, tid=20)]
    return {
        "meta": {
            "version": version,
            "interval": 30,
            "startTime": start,
            "product": "Example",
            "categories": CATEGORIES,
            "sampleUnits": {"threadCPUDelta": "µs"},
            "markerSchema": [{"name": "Job", "tableLabel": LABEL, "data": SCHEMA_FIELDS}],
        },
        "libs": [{"name": "app", "path": "/bin/app", "start": 4096, "end": 8192, "offset": 0}],
        "sources": rows("id filename", ["s1", "https://example.org/a.js"]),
        "counters": [{"name": "malloc", "category": "Memory", "samples": memory}],
        "threads": [gecko_thread()],
        "processes": [child] if child else [],
    }


def processed(version=70):
    """main > draw twice, then main > wait (idle, weighing 3), in the layout of that version."""
    strings = ["main", "draw", "wait", "app", "https://example.org", "a.js", "Load", "page", "ab"]
    funcs = columns(name=[0, 1, 2], resource=[0, 1, -1], lineNumber=[None, 3, None])
    funcs.update(isJS=[False, True, False], relevantForJS=[False] * 3)
    funcs.update({"source": [None, 0, None]} if version >= 58 else {"fileName": [None, 5, None]})
    frames = columns(func=[0, 1, 2], address=[16, -1, -1], category=[None, 2, 0], line=[1, 4, None])
    resources = columns(name=[3, 4], type=[1, 3])
    stacks = columns(frame=[0, 1, 2])
    stacks.update({"prefixOffset": [0, 1, 2]} if version >= 66 else {"prefix": [None, 0, 0]})
    if version >= 70:
        frames["lib"] = [0, -1, -1]
    else:
        resources["lib"] = [0, None]
    if version >= 71:
        frames.update(flags=[2 | 16, 4 | 16, 4], category=[0, 2, 0], address=[16, 0, 0])
    if version >= 75:
        del funcs["isJS"], funcs["relevantForJS"]
        funcs.update(flags=[4, 1 | 4 | 8 | 16, 0], resource=[0, 1, 0], source=[0, 0, 0])
    times = {"timeDeltas": [5, 1, 1]} if version >= 50 else {"time": [5, 6, 7]}
    payload = {"type": "Job", "what": 7, "flow": 8, "cause": {"stack": 1}}
    thread = {
        "name": "Main",
        "pid": "10" if version >= 47 else 10,
        "tid": "10",
        "samples": {**columns(stack=[1, 1, 2], weight=[1, 1, 3], **times), "weightType": "samples"},
        "markers": columns(
            data=[payload], name=[6], startTime=[5], endTime=[6.5], phase=[1], category=[1]
        ),
    }
    shared = {"sources": columns(filename=[5])} if version >= 58 else {}
    (shared if version >= 56 else thread)["stringArray"] = strings
    (shared if version >= 60 else thread).update(
        funcTable=funcs, frameTable=frames, resourceTable=resources, stackTable=stacks
    )
    points = columns(time=[5, 6], count=[10, 5])
    counter = {"name": "malloc", "category": "Memory", "pid": thread["pid"]}
    counter.update(
        {"samples": points} if version >= 48 else {"sampleGroups": [{"samples": points}]}
    )
    schema = {
        "name": "Job",
        "tableLabel": LABEL,
        "fields" if version >= 55 else "data": SCHEMA_FIELDS,
    }
    return {
        "meta": {
            "version": 30,
            "preprocessedProfileVersion": version,
            "interval": 1,
            "categories": CATEGORIES,
            "markerSchema": [schema],
        },
        "libs": [{"name": "app", "path": "/bin/app", "codeId": "AB12"}],
        "threads": [thread],
        "counters": [counter],
        "shared": shared,
    }


def node(number, name, url="", line=-1, **more):
    return {
        "id": number,
        "callFrame": {"functionName": name, "url": url, "lineNumber": line},
        **more,
    }


def cpuprofile():
    return {
        "nodes": [
            node(1, "(root)", children=[2, 4]),
            node(2, "", "http://example.org:80/a.js", 0, children=[3], hitCount=1),
            node(3, "sort", hitCount=2),
            node(4, "(idle)", hitCount=1),
        ],
        "startTime": 5000,
        "endTime": 9000,
        "samples": [2, 3, 3, 4],
        "timeDeltas": [1000, 1000, 1000, 1000],
    }


def nested_cpuprofile():
    leaf = {"id": 2, "functionName": "f", "url": "a.js", "lineNumber": 1, "children": []}
    head = {"id": 1, "functionName": "(root)", "children": [leaf]}
    return {"head": head, "samples": [2, 2], "timestamps": [1000, 2000]}


def event(phase, name, time, tid=2, **more):
    return {"ph": phase, "name": name, "ts": time, "pid": 1, "tid": tid, "cat": "app", **more}


def trace():
    def chunk(time, deltas, **profile):
        data = {"cpuProfile": profile, "timeDeltas": deltas}
        return event("P", "ProfileChunk", time, tid=9, id="0x1", args={"data": data})

    return [
        event("M", "thread_name", 0, args={"name": "Main"}),
        event("M", "process_name", 0, args={"name": "Renderer"}),
        event("P", "Profile", 1000, id="0x1", args={"data": {"startTime": 1000}}),
        event("B", "outer", 1000, args={"detail": "why"}),
        event("X", "inner", 2000, dur=500, args={"data": {"url": "a.js", "n": 1.5}}),
        chunk(
            3000, [1000, 1000], nodes=[node(1, "(root)"), node(2, "f", parent=1)], samples=[2, 2]
        ),
        event("b", "fetch", 3000, id2={"local": "0x2"}),
        event("s", "hop", 3100, id=7),
        event("C", "heap", 3500, args={"used": 10}),
        event("E", "", 4000),
        event("f", "hop", 4100, tid=3, id=7),
        event("e", "fetch", 4500, tid=3, id2={"local": "0x2"}),
        chunk(5000, [1000], nodes=[node(3, "g", "a.js", 4, parent=2)], samples=[3]),
        event("i", "done", 6000),
    ]


def trace_with_samples():
    """As Hermes writes it, but one sample names no process."""
    frames = {
        "1": {"name": "[root]", "category": "root"},
        "2": {"name": "draw(app.js:7:3)", "category": "JavaScript", "parent": 1},
        "3": {"name": "draw(app.js:9:1)", "category": "JavaScript", "parent": "1"},
    }
    samples = [
        {"ts": "1000", "pid": 1, "tid": "2", "weight": "1", "sf": 2},
        {"ts": "9000", "tid": 2, "sf": "1"},
        {"ts": "2000", "pid": 1, "tid": "2", "weight": "1", "sf": 3},
    ]
    return {"samples": samples, "traceEvents": trace()[:2], "stackFrames": frames}


def varint(number):
    number &= 2**64 - 1
    out = bytearray()
    while number >= 0x80 and len(out) < 8:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def packed(*values):
    """JFR's encoding of numbers, strings and counted lists, one after another."""

    def one(value):
        if isinstance(value, str):
            return b"\3" + varint(len(value.encode())) + value.encode()
        if isinstance(value, list):
            return varint(len(value)) + b"".join(packed(*item) for item in value)
        return value if isinstance(value, bytes) else varint(value)

    return b"".join(map(one, values))


JFR_SAMPLE = "startTime:long sampledThread:*java.lang.Thread stackTrace:*Trace"
JFR_EVENT = "startTime:long eventThread:*java.lang.Thread stackTrace:*Trace"
# A field is "name:type"; * before the type marks it as pooled, and [ as an array.
JFR_TYPES = {
    "boolean": "",
    "int": "",
    "long": "",
    "float": "",
    "java.lang.String": "",
    "jdk.jfr.Timespan": "",
    "Symbol": "string:java.lang.String",
    "java.lang.Class": "name:*Symbol",
    "java.lang.Thread": "osThreadId:long javaName:java.lang.String javaThreadId:long",
    "Method": "type:*java.lang.Class name:*Symbol",
    "Frame": "method:*Method lineNumber:int type:java.lang.String",
    "Trace": "truncated:boolean frames:[Frame",
    "jdk.ExecutionSample": f"{JFR_SAMPLE} state:java.lang.String",
    "profiler.WallClockSample": f"{JFR_SAMPLE} state:java.lang.String samples:int timeSpan:long",
    "jdk.CPUTimeSample": f"{JFR_EVENT} samplingPeriod:long",
    "jdk.CPUTimeSamplesLost": "startTime:long lostSamples:int",
    "jdk.ObjectAllocationInNewTLAB": f"{JFR_EVENT} allocationSize:long tlabSize:long",
    "jdk.ObjectAllocationOutsideTLAB": f"{JFR_EVENT} allocationSize:long",
    "profiler.Malloc": f"{JFR_EVENT} size:long",
    "jdk.JavaMonitorEnter": f"{JFR_EVENT} duration:long",
    "jdk.ActiveRecording": "startTime:long",
    "jdk.ObjectAllocationSample": "startTime:long eventThread:*java.lang.Thread weight:long",
    "jdk.ActiveSetting": "id:long name:java.lang.String value:java.lang.String",
    "jdk.GCHeapSummary": "startTime:long heapUsed:long",
    "jdk.ThreadPark": "startTime:long duration:long eventThread:*java.lang.Thread "
    "stackTrace:*Trace parkedClass:*java.lang.Class timeout:long share:float",
}
JFR_IDS = {name: i + 2 for i, name in enumerate(JFR_TYPES)}


def jfr_metadata():
    strings = {}

    def element(tag, attributes, children=()):
        def index(text):
            return strings.setdefault(str(text), len(strings))

        pairs = [(index(key), index(value)) for key, value in attributes.items()]
        return packed(index(tag), pairs, [(child,) for child in children])

    def field(text):
        name, kind = text.split(":")
        attributes = {"name": name, "class": JFR_IDS[kind.lstrip("*[")]}
        attributes.update({"*": {"constantPool": "true"}, "[": {"dimension": 1}}.get(kind[0], {}))
        span = element("annotation", {"class": JFR_IDS["jdk.jfr.Timespan"], "value": "SECONDS"})
        return element("field", attributes, [span] if name == "timeout" else [])

    classes = [
        element("class", {"name": name, "id": JFR_IDS[name]}, list(map(field, fields.split())))
        for name, fields in JFR_TYPES.items()
    ]
    root = element("root", {}, [element("metadata", {}, classes)])
    return packed(0, 0, 0, [(text,) for text in strings], root)


def jfr_setting(event, name, value):
    return "jdk.ActiveSetting", JFR_IDS[event], name, str(value)


JDK_EVENTS = [
    jfr_setting("jdk.ExecutionSample", "period", "10 ms"),
    ("jdk.ObjectAllocationSample", 105, 1, 4096),
    ("jdk.ExecutionSample", 110, 1, 1, "STATE_RUNNABLE"),
    ("jdk.GCHeapSummary", 115, 1000),
    ("jdk.ThreadPark", 112, 5, 1, 1, 1, 2, struct.pack(">f", 0.5)),
    ("jdk.ExecutionSample", 120, 1, 1, "STATE_RUNNABLE"),
]


def jfr(start_ns=1_700_000_000 * 10**9, method="work", events=JDK_EVENTS):
    """One chunk, in which a tick is 1 ms. An event is its type's name and then its fields.

    Stack 1 is app.Main.main > app.Main.METHOD. Stack 2 is app.Main.main > poll, in libc.so.6.
    """

    def record(kind, *values):
        body = packed(JFR_IDS.get(kind, kind), *values)
        size = len(body) + 2
        return bytes([size & 0x7F | 0x80, size >> 7]) + body

    main = (1, 5, "Interpreted")
    pools = {
        "Symbol": [(1, "app/Main"), (2, b"\5\4main"), (3, method), (4, "libc.so.6"), (5, "poll")],
        "java.lang.Class": [(1, 1), (2, 4)],
        "java.lang.Thread": [(1, 77, b"\4\4main", 1)],
        "Method": [(1, 1, 2), (2, 1, 3), (3, 2, 5)],
        "Trace": [(1, 0, [(2, 12, "Inlined"), main]), (2, 0, [(3, 0, "Native"), main])],
    }
    body = record(0, jfr_metadata())
    body += record(1, 0, 0, 0, 0, [(JFR_IDS[name], pool) for name, pool in pools.items()])
    body += b"".join(record(*event) for event in events)
    header = (b"FLR\0", 2, 1, 68 + len(body), 0, 0, start_ns, 0, 100, 1000, 1)
    return struct.pack(">4sHHqqqqqqqI", *header) + body


ASYNC_PROFILER_EVENTS = [
    jfr_setting("jdk.ActiveRecording", "event", "cycles"),
    jfr_setting("jdk.ExecutionSample", "wall", 0),
    ("jdk.ExecutionSample", 100, 1, 2, "STATE_DEFAULT"),
    ("profiler.WallClockSample", 101, 1, 2, "STATE_SLEEPING", 8, 350),
    ("jdk.ObjectAllocationInNewTLAB", 102, 1, 1, 24, 5000),
    ("jdk.JavaMonitorEnter", 103, 1, 1, 30),
    ("jdk.CPUTimeSample", 104, 1, 1, 4),
    ("jdk.CPUTimeSamplesLost", 105, 5),
]

DIFFERENTIAL = "run (a.py:3);<[u8; 2]>::f(LA;)V_[i] 1 2\nb.py:g:4;h - c.rb:5;LB;::m:6_[j] 3 4\n"

PERF_WITHOUT_TIMES = """\
app  1234 cycles:
\tffffffff81000010 copy ([kernel.kallsyms])
\t             b01 (cookie) ([unknown])
 ABI:2 AX:0x1 insn: 90               0 4K
app  1234 DEFERRED CALLCHAIN [cookie: b01]
\t          401136 main+0x1 (/bin/app)
  app.c:3

             app  1234            401136 main
"""

FOLDED = "# comment\nmain;parse_[j];lex 12\r\nmain;draw (a b) 0.5\n\nmain 3"

PERF = """\
# header
my app 12/13 [001] 100.000100: 1000 cpu-clock:u:
\t    1010 lex+0x1 (/bin/app)
\t    2020 (anonymous namespace)::parse (inlined)
\tffffffff81000000 [unknown] ([kernel.kallsyms])

app 14 100.001: cycles: 3030 main+0x10 (/bin/app)
app 14 [000] 100.002: sched:sched_switch: prev_comm=app prev_pid=14
"""


def speedscope():
    common = {"name": "t", "startValue": 0, "endValue": 9}
    events = [("O", 0, 0), ("O", 1, 2), ("C", 1, 5), ("C", 0, 9)]
    return {
        "shared": {"frames": [{"name": "main", "file": "a.py", "line": 1}, {"name": "f"}]},
        "profiles": [
            {**common, "type": "sampled", "unit": "none", "samples": [[0, 1]], "weights": [2]},
            {
                **common,
                "type": "evented",
                "unit": "milliseconds",
                "events": [{"type": kind, "frame": frame, "at": at} for kind, frame, at in events],
            },
        ],
    }
