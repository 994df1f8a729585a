"""simpleperf's protobuf traces."""

import gzip
import struct
from collections import Counter

from cuts import assert_cuts_are_told
from examples_simpleperf import DRAW, MS, READ, RUN, off_cpu, sample, trace
from protobuf import decode

APP = "com.example.App.run"


def test_time_on_and_off_the_cpu(opened):
    running = {APP: 2 * MS, "draw": MS, f"{APP};libgame.so+0x100": MS}
    assert opened.stacks(off_cpu()) == running
    assert opened.stacks(off_cpu(), "--state=blocked") == {f"{APP};read": 7 * MS}
    assert opened.stacks(off_cpu(), "--state=idle") == {
        "android.os.MessageQueue.nativePollOnce;__epoll_pwait": 20 * MS
    }
    assert opened.report("top", off_cpu(), "--state=all", "--value=samples")["total"] == 6


def test_a_method_is_one_managed_function_however_it_ran(opened):
    rows = opened.report("top", off_cpu(), "--implementation=managed")["functions"]
    assert [(row["name"], row["self"]) for row in rows] == [(APP, 3 * MS)]
    assert opened.stacks(off_cpu(), "--threads=Render") == {"draw": MS}


def test_events_are_values_and_losses_are_counted(opened):
    records = [
        sample(1, 10, [RUN, READ], count=500),
        sample(2, 11, [DRAW], count=700, more={6: {3: 2}}),
        sample(3, 11, [DRAW], event=1, count=9),
    ]
    content = trace(records, ["cpu-cycles", "page-faults"], lost=3)
    assert opened.stacks(content, "--value=period") == {f"{APP};read": 500, "(truncated);draw": 700}
    assert opened.stacks(content, "--value=page-faults:period") == {"draw": 9}
    assert opened.report("top", content)["quality"]["lost"] == 3


def test_a_trace_that_is_cut_short(opened):
    content = off_cpu()
    assert assert_cuts_are_told(opened, content, [*range(12, len(content), 31), -4, -1]) > 10


def test_refusals(opened):
    assert "version 2" in opened.refusal(b"SIMPLEPERF\2\0" + bytes(4))
    assert "unknown file or symbol" in opened.refusal(trace([sample(1, 10, [(0, 9)])]))
    assert "byte 18: a protobuf" in opened.refusal(b"SIMPLEPERF\1\0\2\0\0\0\x0a\x7f" + bytes(4))


def test_the_public_trace_against_its_own_counts(opened, shared):
    content = gzip.decompress((shared / "cases/public/simpleperf-task-clock.trace.gz").read_bytes())
    records, at = [], 12
    while size := struct.unpack_from("<I", content, at)[0]:
        records.append(decode(content[at + 4 : at + 4 + size]))
        at += 4 + size
    files = [decode(record[3][0]) for record in records if 3 in record]
    expected = Counter()
    for fields in (decode(record[1][0]) for record in records if 1 in record):
        leaf = decode(fields[3][0])
        symbols = files[leaf[2][0]].get(3, [])
        if fields[5] == [0] and leaf[3][0] < len(symbols):
            expected[symbols[leaf[3][0]].decode()] += fields[4][0]
    found = Counter()
    for row in opened.report("top", content, "--limit=0", "--no-demangle")["functions"]:
        found[row["name"]] += 0 if "+0x" in row["name"] else row["self"]
    assert +found == expected
    assert opened.report("top", content, "--state=all", "--value=samples")["total"] == 2110
