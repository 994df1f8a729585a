"""Writes perf.data files, for what perf cannot be made to record on any machine at hand."""

import struct
import subprocess

from protobuf import encode

US, MS = 1000, 1000000
KERNEL, USER = 1, 2
IN_KERNEL, IN_USER, DEFERRED = (2**64 - n for n in (128, 512, 640))
# The bits of sample_type, in the order of a sample's fields.
FIELDS = {
    "identifier": 16, "ip": 0, "tid": 1, "time": 2, "addr": 3, "id": 6, "stream_id": 9, "cpu": 7,
    "period": 8, "read": 4, "chain": 5, "raw": 10, "branches": 11, "regs": 12, "stack": 13,
    "weight": 14,
}  # fmt: skip
TRAILER = ["tid", "time", "id", "stream_id", "cpu", "identifier"]
USUAL = ("identifier", "ip", "tid", "time", "period", "chain")
CPU_CLOCK, PAGE_FAULTS, CYCLES, TRACEPOINT = (1, 0), (1, 2), (0, 0), (2, 7)


def words(*numbers):
    return struct.pack(f"<{len(numbers)}Q", *numbers)


def padded(text):
    data = text.encode() if isinstance(text, str) else text
    return data + bytes(8 - len(data) % 8)


def sized(data):
    return struct.pack("<I", len(data)) + data


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


ROUND = record(68)


class Event:
    """An event's attributes, and the records that it writes."""

    def __init__(self, kind=CPU_CLOCK, fields=USUAL, number=1, **more):
        self.kind, self.fields, self.number, self.more = kind, fields, number, more

    def attr(self):
        more = self.more.get
        sample_type = sum(1 << FIELDS[name] for name in self.fields)
        flags = 1 << 18 | more("monotonic", 0) << 25  # sample_id_all, use_clockid
        start = struct.pack("<II", self.kind[0], 112)
        start += words(self.kind[1], MS, sample_type, more("read_format", 0), flags, 0, 0, 0)
        return start + words(more("branch_type", 0), more("regs", 0), 1 << 32, 0, 0)

    def _put(self, names, given, pid, tid, time):
        values = dict.fromkeys(("identifier", "id", "stream_id"), words(self.number))
        values |= {"tid": struct.pack("<ii", pid, tid or pid), "time": words(time), **given}
        return b"".join(values.get(name, words(0)) for name in names if name in self.fields)

    def other(self, kind, body, time, pid=10, tid=None, misc=USER):
        return record(kind, body + self._put(TRAILER, {}, pid, tid, time), misc)

    def sample(self, time, *user, kernel=(), pid=10, tid=None, period=MS, **given):
        """The addresses are innermost first."""
        chain = [*([IN_KERNEL, *kernel] if kernel else []), *([IN_USER, *user] if user else [])]
        given = {
            "ip": words([*kernel, *user][0]),
            "period": words(period),
            "chain": words(len(chain), *chain),
            "raw": sized(bytes(4)),
            **given,
        }
        return record(9, self._put(FIELDS, given, pid, tid, time), KERNEL if kernel else USER)

    def mmap(self, path, start, size, time=0, offset=0, pid=10, misc=USER, inode=0, protection=5):
        body = struct.pack("<ii", pid, pid) + words(start, size, offset, 0, inode, 0, protection)
        return self.other(10, body + padded(str(path)), time, pid, misc=misc)

    def comm(self, name, time=0, pid=10, tid=None, is_exec=False):
        body = struct.pack("<ii", pid, tid or pid) + padded(name)
        return self.other(3, body, time, pid, tid, is_exec << 13)

    def fork(self, time, pid, tid, parent=10):
        return self.other(7, struct.pack("<4iQ", pid, parent, tid, parent, time), time, parent)

    def exit(self, time, pid):
        return self.other(4, struct.pack("<4iQ", pid, 1, pid, 1, time), time, pid)

    def switch(self, time, out, preempted=False, tid=None):
        return self.other(14, b"", time, tid=tid, misc=out << 13 | preempted << 14)


def file(events, records, features=None):
    """`features` maps the number of a section to its bytes."""
    features = dict(sorted((features or {}).items()))
    ids = words(*(event.number for event in events))
    attrs = b"".join(event.attr() + words(104 + 8 * i, 8) for i, event in enumerate(events))
    data, data_at = b"".join(records), 104 + len(ids) + len(attrs)
    table, at = b"", data_at + len(data) + 16 * len(features)
    for section in features.values():
        table, at = table + words(at, len(section)), at + len(section)
    header = b"PERFILE2" + words(104, 128, 104 + len(ids), len(attrs), data_at, len(data), 0, 0)
    header += sum(1 << number for number in features).to_bytes(32, "little")
    return header + ids + attrs + data + table + b"".join(features.values())


def pipe(events, records, features=None):
    attrs = [record(64, event.attr() + words(event.number)) for event in events]
    told = [record(80, words(number) + section) for number, section in (features or {}).items()]
    return b"".join([b"PERFILE2", words(16), *attrs, *told, *records])


def packed(records, kind=81, piece=100):
    """As `perf record -z` writes them: one stream, cut anywhere."""
    stream = subprocess.check_output(["zstd", "-c"], input=b"".join(records))
    pieces = [stream[at : at + piece] for at in range(0, len(stream), piece)]
    return [
        record(kind, part if kind == 81 else words(len(part)) + padded(part)) for part in pieces
    ]


def build_ids(ids, misc=USER):
    rows = (bytes(4) + bytes.fromhex(i).ljust(24, b"\0") + padded(str(p)) for p, i in ids.items())
    return {2: b"".join(record(67, row, misc) for row in rows)}


def arch(name):
    return {6: sized(padded(name))}


def tracing_data(system, name, *fields):
    """Each field is its declaration, offset, size and signedness."""
    lines = (f"\tfield:{d};\toffset:{o};\tsize:{n};\tsigned:{s};\n" for d, o, n, s in fields)
    text = f"name: {name}\nID: {TRACEPOINT[1]}\nformat:\n{''.join(lines)}".encode()
    start = b"\x17\x08\x44tracing0.6\0\0\x08\0\x10\0\0"
    start += b"header_page\0" + words(0) + b"header_event\0" + words(0)
    one = struct.pack("<I", 1)
    return {
        1: start
        + bytes(4)
        + one
        + padded(system)[: len(system) + 1]
        + one
        + words(len(text))
        + text
    }


SCHED_SWITCH = tracing_data(
    "sched",
    "sched_switch",
    ("unsigned short common_type", 0, 2, 0),
    ("char prev_comm[8]", 4, 8, 1),
    ("long prev_state", 12, 8, 1),
    ("pid_t next_pid", 20, 4, 1),
    ("__data_loc char[] note", 24, 4, 1),
)


def switch_fields(state, next_pid):
    return sized(struct.pack("<I8sqiHH8s", 7, b"app", state, next_pid, 28, 8, b"hello"))


def simpleperf(files, **settings):
    """`files` maps a path to its type, its code's address and offset, and its symbols."""
    messages = (
        {1: path, 2: kind, 3: address, 6: {1: offset}}
        | {4: [{1: start, 2: 0x100, 3: name} for name, start in symbols.items()]}
        for path, (kind, address, offset, symbols) in files.items()
    )
    return {
        129: b"".join(f"{key}\0{value}\0".encode() for key, value in settings.items()),
        132: b"".join(sized(encode(message)) for message in messages),
    }


MAIN, DRAW, READ, POLL = 0x7000_1000, 0x7000_1100, 0x7000_1200, 0x7000_1300
LOOPER = "_ZN7android6Looper9pollInnerEi"
METHOD, COMPILED = 0x8000_0540, 0x9000_0040


def android(switch_records=True):
    """A thread runs for 2 ms, reads for 7, runs for 1, and polls for 20."""
    clock, switch = Event(), Event(TRACEPOINT, number=2)
    native = {"main": 0x5000, "draw": 0x5100, "read": 0x5200, LOOPER: 0x5300}
    features = simpleperf(
        {
            "/system/lib64/libgame.so": (2, 0x5000, 0x4000, native),
            "/data/app/base.apk": (3, 0, 0, {"com.example.App.run": 0x1500}),
            "[JIT app cache]": (2, 0, 0, {"com.example.App.loop": COMPILED}),
        },
        trace_offcpu="true",
        event_type_info="cpu-clock,1,0\nsched:sched_switch,2,7",
    )
    switches = [(2, True), (9, False), (10, True), (30, False)] if switch_records else []
    timed = [
        (1, clock.sample(1 * MS, DRAW, METHOD, MAIN)),
        (2, clock.sample(2 * MS, METHOD, MAIN)),
        (2, switch.sample(2 * MS, READ, METHOD, MAIN, period=1)),
        (10, clock.sample(10 * MS, DRAW, MAIN)),
        (10, switch.sample(10 * MS, POLL, COMPILED, MAIN, period=1)),
        *((ms, clock.switch(ms * MS, out)) for ms, out in switches),
        (31, clock.sample(31 * MS, DRAW, MAIN)),
    ]
    start = [
        clock.comm("app"),
        clock.mmap("/system/lib64/libgame.so", 0x7000_0000, 0x2000, offset=0x3000),
        clock.mmap("/data/app/base.apk", 0x8000_0000, 0x1000, offset=0x1000, protection=1),
        clock.mmap("[JIT app cache]", COMPILED, 0x100, protection=0x4000),
    ]
    records = start + [entry for _, entry in sorted(timed, key=lambda pair: pair[0])]
    return file([clock, switch], records, features | arch("aarch64"))


def everything():
    """The events, records and features of a recording with most kinds of record."""
    fields = (*USUAL, "cpu", "raw", "branches", "regs", "stack")
    clock = Event(fields=fields, regs=0xFF0FFF, branch_type=1 << 11)
    switch = Event(TRACEPOINT, fields, number=2)
    regs = words(2, *[0x7FF0] * 8, 0x1010, *[0] * 11)
    records = [
        clock.comm("app", is_exec=True),
        clock.mmap("[kernel.kallsyms]_text", 2**63, 2**20, misc=KERNEL),
        clock.mmap("/nowhere/app", 0x1000, 0x1000, MS),
        clock.mmap("[vdso]", 0x3000, 0x2000, MS),
        clock.sample(3 * MS, 0x1010, 0x1100, kernel=[2**63 + 5]),
        clock.fork(2 * MS, 11, 11),
        ROUND,
        clock.sample(4 * MS, 0x1010, pid=11, branches=words(1, 0x1200, 0x1000, 0)),
        clock.sample(5 * MS, 0x1010, regs=regs, stack=words(16, 0x3010, 0x7FF8, 16)),
        switch.sample(6 * MS, 0x1020, raw=switch_fields(1, 11)),
        clock.switch(6 * MS, True),
        ROUND,
        clock.switch(8 * MS, False),
        clock.other(2, words(1, 3), 9 * MS),
        clock.exit(10 * MS, 11),
    ]
    features = SCHED_SWITCH | build_ids({"/nowhere/app": "ab" * 20}) | arch("x86_64")
    features |= {4: sized(padded("5.0-elsewhere"))}  # The kernel's release.
    return [clock, switch], records, features


def seeds():
    events, records, features = everything()
    return [
        file(events, records, features),
        pipe(events, records, features),
        file(events, packed(records), features),
        android(),
    ]
