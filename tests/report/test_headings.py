"""The count of samples, the words for each unit, and what is said of missing symbols."""

import re

import pytest


def number(pattern, text):
    return int(re.search(pattern, text)[1].replace(",", ""))


def test_every_command_gives_the_same_count(record, program, tokay):
    command = f"sleep 0.05; {program('record/spin')} 150"
    run = record.bare(record.tokay, "record", "--rate=4000", "--", "sh", "-c", command)
    assert re.search(r"^[\d.]+ m?s of CPU time", run.stderr, re.MULTILINE)
    count = number(r"([\d,]+) samples of", run.stderr)
    for report in ("top", "tree", "threads"):
        heading = tokay.run(report, run.path).stdout.partition("\n")[0]
        assert re.match(r"[\d.]+ m?s running", heading)
        assert number(r"\(([\d,]+) samples\)", heading) == run.json(report)["samples"] == count
    assert run.json("top", "--state=all")["samples"] == count
    info = tokay.run("info", run.path).stdout
    assert number(r"Samples +([\d,]+)\n", info) == count
    running_ms = run.info["total"] * run.info["interval_ms"]
    assert run.info["rate_hz"] == pytest.approx(count / running_ms * 1000)
    if record.sampler == "tick":
        for text in (info, run.stderr):
            assert "below the 4,000 Hz asked for" in text
            assert "the kernel's timer tick" in text


def pprof(name, unit, amount):
    """A pprof file with one sample, in a function with an address and nothing else."""

    def varint(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)

    def field(key, value):
        if isinstance(value, int):
            return varint(key << 3) + varint(value)
        return varint(key << 3 | 2) + varint(len(value)) + value

    return b"".join(
        [
            field(1, field(1, 1) + field(2, 2)),
            field(2, field(1, 1) + field(2, amount)),
            field(4, field(1, 1) + field(3, 0x1234)),
            *(field(6, text.encode()) for text in ("", name, unit)),
        ]
    )


@pytest.mark.parametrize(
    ("name", "unit", "amount", "words"),
    [
        ("cpu", "nanoseconds", 483_000_000, "483 ms running"),
        ("delay", "nanoseconds", 483_000_000, "483 ms of delay"),
        ("allocated", "bytes", 3 << 20, "3.00 MiB allocated"),
        ("inuse_space", "bytes", 2048, "2.00 KiB in use"),
        ("alloc_objects", "count", 1200, "1,200 objects allocated"),
        ("contentions", "count", 12, "12 contentions"),
        ("cache-miss", "count", 1, "1 cache-miss event"),
        ("energy", "joules", 40, "40 joules of energy"),
    ],
)
def test_a_heading_reads_well_in_any_unit(tokay, tmp_path, name, unit, amount, words):
    path = tmp_path / "profile.pb"
    path.write_bytes(pprof(name, unit, amount))
    assert tokay.run("top", path).stdout.startswith(f"{words} in 1 thread\n")


def test_missing_symbols_are_named_with_their_remedy(record_once, build_program, tokay):
    run = record_once(build_program("record/programs/spin.c", "-s", name="stripped"), 150)
    for report in ("top", "tree", "info"):
        text = tokay.run(report, run.path).stdout
        assert re.search(r"(no symbol, in|missing for) .*stripped.* 'tokay symbolicate", text)
    table = tokay.run("symbolicate", run.path, status=1).stdout
    listed = {name: int(count) for count, name in re.findall(r"(\d+)  (\S+)  \(", table)}
    assert "stripped" in listed
    assert listed == {row["library"]: row["addresses"] for row in run.info["unnamed_libraries"]}


def test_symbolicate_admits_addresses_outside_any_library(tokay, tmp_path):
    path = tmp_path / "profile.pb"
    path.write_bytes(pprof("cpu", "nanoseconds", 1000))
    assert tokay.json("info", path)["quality"]["unnamed"] == 1
    said = "code outside any library (1 address)"
    assert said in tokay.run("info", path).stdout
    assert said in tokay.run("symbolicate", path).stderr


def test_a_differential_file_says_which_side_is_shown(tokay, folded):
    path = folded("main;a 1 2\nmain;b 3 4\n")
    assert tokay.run("top", path).stdout.startswith("6 samples (after) in 1 thread")
