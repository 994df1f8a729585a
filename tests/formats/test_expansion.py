"""Small compressed files that would unpack to far more than any profile."""

import gzip
import os
import re
import subprocess

import pytest

from test_input import zstd

MIB = 2**20
PPROF_START = b"\x0a\x04\x08\x01\x10\x01\x32\x00\x32\x01a"
SKIPPABLE_FRAME = b"\x50\x2a\x4d\x18" + MIB.to_bytes(4, "little") + bytes(MIB)


def repeated(pack, start, unit, mib=4096):
    """A file that unpacks to `start`, and then to that much of `unit`."""
    return pack(start) + pack(unit * (4 * MIB // len(unit))) * (mib // 4)


def refusal_and_peak_mib(tokay, path):
    with subprocess.Popen([tokay.path, "top", path], stderr=subprocess.PIPE, text=True) as process:
        message = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 1, message
    return message, usage.ru_maxrss / 1024


@pytest.mark.parametrize(
    ("pack", "start", "unit", "limit"),
    [
        (zstd, b"", b"a;b 1\n", "128 MiB plus 3000 times"),
        (zstd, b"a;b 1\n", b"\n", "128 MiB plus 3000 times"),
        (gzip.compress, b'{"nodes":', b" ", "128 MiB plus 500 times"),
        (zstd, b"a;b 1\na;", b"x", "32 MiB plus 3000 times"),
        (gzip.compress, b'{"nodes":[{"a', b"x", "32 MiB plus 500 times"),
        (zstd, PPROF_START, b"\x12\x02\x10\x01", "32 MiB plus 3000 times"),
        (zstd, b"", gzip.compress(b"", mtime=0), "2 MiB plus 20 times"),
        (zstd, b"\x89TOKAY\r\n\1\0\0\0", b"\0", "2 MiB plus 20 times"),
    ],
    ids=["samples", "newlines", "spaces", "line", "string", "pprof", "members", "recording"],
)
def test_each_kind_of_repetition_meets_a_limit(opened, pack, start, unit, limit):
    assert f"limit of {limit}" in opened.refusal(repeated(pack, start, unit))


@pytest.mark.parametrize(("start", "unit"), [(b'{"threads":[', b"{},"), (b'{"meta":[', b"[],")])
def test_what_is_small_in_the_file_and_large_in_memory(tokay, opened, start, unit):
    if re.search(rb"lib[at]san", subprocess.check_output(["ldd", tokay.path])):
        pytest.skip("a sanitizer's malloc does not say how much it has given out")
    message, peak_mib = refusal_and_peak_mib(tokay, opened.write(repeated(zstd, start, unit)))
    assert "in memory, more than the limit of 192 MiB" in message
    assert peak_mib < 400


@pytest.mark.parametrize(
    ("start", "unit", "end"),
    [(b'{"traceEvents":[', b"{},", b"]}"), (b'{"traceEvents":[],"x":[', b"1e300,", b"]}")],
)
def test_what_is_slow_to_read_meets_the_limit_sooner(opened, start, unit, end):
    assert "limit of 128 MiB" in opened.refusal(repeated(zstd, start, unit, mib=32) + zstd(end))


def test_padding_does_not_raise_the_limit(opened):
    content = SKIPPABLE_FRAME + repeated(zstd, b'{"nodes":', b" ", mib=1024)
    assert "limit of 128 MiB" in opened.refusal(content)


def test_a_fourth_layer_is_refused(opened):
    three = zstd(gzip.compress(zstd(b"a;b 1\n")))
    assert opened.stacks(three) == {"a;b": 1}
    assert "limit of 3 times" in opened.refusal(gzip.compress(three))


def test_a_loop_with_a_deep_stack_opens_however_well_it_compresses(opened):
    frames = f"\t{0x401136:16x} {'recursive_function_' * 10} (/usr/local/bin/app)\n" * 127
    samples = 6000
    text = "".join(f"app 7 {i * 0.000251:.6f}: cycles:\n{frames}\n" for i in range(samples))
    content = zstd(text.encode())
    assert len(text) > max(128 * MIB, 2000 * len(content))
    assert opened.report("top", content)["total"] == samples
