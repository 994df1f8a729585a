"""Files as people really save them, files that are no profile, and the limits."""

import gzip
import json
import subprocess

import pytest

import examples

JSON_EXAMPLES = [examples.gecko, examples.processed, examples.cpuprofile, examples.trace]


def zstd(data):
    return subprocess.run(["zstd"], input=data, stdout=subprocess.PIPE, check=True).stdout


def reversed_keys(value):
    if isinstance(value, dict):
        return {key: reversed_keys(value[key]) for key in reversed(value)}
    return list(map(reversed_keys, value)) if isinstance(value, list) else value


def halves(pack, data):
    return pack(data[:100]) + pack(data[100:])


@pytest.mark.parametrize("example", JSON_EXAMPLES)
def test_the_same_json_saved_in_other_ways(opened, example):
    profile = example()
    text = json.dumps(profile, ensure_ascii=False)
    ways = {
        "sorted": json.dumps(profile, sort_keys=True, separators=(",", ":")),
        "reversed": json.dumps(reversed_keys(profile)),
        "pretty": "\r\n" + json.dumps(profile, indent="\t").replace("\n", " \r\n") + "\r\n",
        "comments": "// run 12\r\n\r\n# of 20\n" + text,
        "bom": text.encode("utf-8-sig"),
        "utf-16": text.encode("utf-16"),
        "utf-16-be": ("\ufeff" + text).encode("utf-16-be"),
        "utf-32": text.encode("utf-32"),
        "gzip members": halves(gzip.compress, text.encode()) + bytes(9),
        "zstd frames": halves(zstd, text.encode()),
        "layers": zstd(gzip.compress(text.encode("utf-16"))),
    }
    wanted = opened.stacks(profile, "--state=all"), opened.markers(profile)
    assert wanted[0]
    for way, content in ways.items():
        assert (opened.stacks(content, "--state=all"), opened.markers(content)) == wanted, way


def test_a_trace_from_python_may_hold_what_is_no_number(opened):
    args = {"loss": float("nan"), "best": float("inf"), "worst": float("-inf")}
    trace = [{"ph": "X", "name": "step", "pid": 1, "tid": 1, "ts": 0, "dur": 2000, "args": args}]
    assert [marker[:3] for marker in opened.markers(trace)] == [("step", 0, 2)]
    assert opened.exported(trace)["threads"][0]["markers"]["length"] == 1


def test_a_pipe(tokay):
    packed = gzip.compress(json.dumps(examples.cpuprofile()).encode())
    assert tokay.json("top", "-", "--value=samples", input=packed, text=False)["total"] == 3
    assert "standard input: is empty" in tokay.run("top", "-", input="", status=1).stderr


def test_the_key_that_names_the_format_may_come_late(opened):
    assert opened.stacks({"ticks": list(range(200_000)), **examples.cpuprofile()})


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (gzip.compress(b""), "empty once unpacked"),
        (b" \n\n", "white space"),
        (b"\x7fELF" + bytes(100), "tokay record --"),
        (b"<!DOCTYPE html>\n<p>a 1\n", "HTML page"),
        (b'<?xml version="1.0"?>\n<svg>', "SVG image"),
        (b"\x89PNG\r\n\x1a\n", "PNG image"),
        (bytes(257) + b"ustar\0" + bytes(250), "tar archive"),
        (b"\tMon Jan 5 Time and Allocation Profiling Report  (Final)\n\nMAIN 1\nCAF 2\n", "GHC"),
        (b"version: 1\nevents: Ir\nfn=main\n16 20\n", "Callgrind"),
        (b"# TYPE requests counter\nrequests 12\n", "Prometheus"),
        (b"CPU     ID    FUNCTION:NAME\n\n  libc`read\n  3\n", "stackcollapse.pl"),
        (b"Showing nodes accounting for 15, 100% of 15 total\n  8 53% f (inline)\n", "pprof"),
        (b"# Samples: 4K of event 'cycles'\n  50.00%  app  [.] main\n", "perf printed"),
        (b'{"program": "a", "rts_arguments": [], "profile": {}}', "GHC"),
        (b"PK\3\4" + bytes(30), "zip archive"),
        (b"\x28\xb5\x2f\xfd\0\xa8" + bytes(9), "--long=31"),
        (b"\xfd7zXZ\0", "xz -dc"),
        (b'{"name": "x", "version": "1"}', 'keys "name", "version", but not a profile'),
        (b'{"meta": {}}', "not a profile"),
        (b'{"nodes": [{"id": "a"}]}', "not a CPU profile"),
        (b'{"snapshot": {}, "nodes": []}', "heap snapshot"),
        (b"[1, 2]", "JSON array"),
        (b'[{"a": 1}]', "not a Chrome trace"),
        (b'{"traceEvents": [{"ph": X}]}', "byte 24: expected a value"),
        (b'{"traceEvents": []} {}', "more follows"),
        (b"Dear reader,\nthis is a letter.\n", "'Dear reader,'"),
        (bytes(range(254))[::-1], "binary data"),
        (b"\xff\xfe" + b"\0\xdc" * 4, "the Unicode data is damaged"),
    ],
)
def test_what_is_no_profile_is_named(opened, content, words):
    assert words in opened.refusal(content)


def test_a_directory_and_a_missing_file(tokay, tmp_path):
    assert "is a directory" in tokay.run("top", tmp_path, status=1).stderr
    assert "No such file" in tokay.run("top", tmp_path / "none", status=1).stderr


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
def test_cut_packing_keeps_whole_lines(opened, pack):
    packed = pack("".join(f"main;f{i * 7919} 1000\n" for i in range(50_000)).encode())
    cut = packed[: len(packed) // 2]
    assert {f["self"] for f in opened.report("top", cut)["functions"]} == {0, 1000}
    info = opened.report("info", cut)
    assert not info["complete"]
    assert f"cut short at byte {len(cut)}" in info["warnings"][0]
    assert "cut short at byte 11" in opened.refusal(packed[:11])


def test_a_wrong_checksum_is_an_error(opened):
    packed = bytearray(gzip.compress(json.dumps(examples.trace()).encode()))
    packed[-6] ^= 1
    assert "checksum" in opened.refusal(bytes(packed))


def test_the_limit_on_nesting(opened):
    assert "limit of 1000000 levels" in opened.refusal('{"a":' + "[" * 1_000_001)
    assert "limit of 1000000 levels" in opened.refusal('{"meta":' + "[" * 1_000_001)


def test_the_limit_on_depth(opened):
    profile = examples.gecko(processes=False)
    chain = ([i - 1 if i else None, 0] for i in range(1_000_001))
    profile["threads"][0]["stackTable"] = examples.rows("prefix frame", *chain)
    assert "limit of 1000000 frames" in opened.refusal(profile)
