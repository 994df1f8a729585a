"""Inputs of 2 GB, from a pipe, open in a small part of that memory."""

import json
import resource
import subprocess

import pytest

INPUT_BYTES = 2 * 2**30
MEMORY_BYTES = 2**30
NAMES = [f"function_{i}_{'x' * 40}" for i in range(40)]
EVENT = {"ph": "O", "name": "Screenshot", "pid": 1, "ts": 0, "args": {"snapshot": "A" * 2000}}
NODE = {"id": 1, "callFrame": {"functionName": NAMES[0]}}
CPU_PROFILE = {"nodes": [NODE], "startTime": 0, "samples": [1], "timeDeltas": [1]}
LAST_EVENT = {"ph": "I", "name": "CpuProfile", "pid": 1, "tid": 1, "ts": 1}

# What starts the file, what repeats, what ends it, and the samples in each repeat and in the rest.
FORMS = {
    "folded": ("", ";".join(NAMES) + " 1\n", "", 1, 0),
    "perf": (
        "",
        "app 1 1.000000: cycles:\n" + "".join(f"\t 4010 {n} (/bin/app)\n" for n in NAMES) + "\n",
        "",
        1,
        0,
    ),
    "chrome": (
        "[",
        json.dumps(EVENT) + ",",
        json.dumps({**LAST_EVENT, "args": {"data": {"cpuProfile": CPU_PROFILE}}}) + "]",
        0,
        1,
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_large_input_is_streamed(tokay, form):
    start, repeat, end, samples_each, other_samples = FORMS[form]
    block = repeat.encode() * 1000
    blocks = INPUT_BYTES // len(block) + 1
    command = [tokay.path, "top", "-", "--json", "--value=samples"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        resource.prlimit(process.pid, resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
        process.stdin.write(start.encode())
        for _ in range(blocks):
            process.stdin.write(block)
        report = json.loads(process.communicate(end.encode())[0])
    assert report["total"] == blocks * 1000 * samples_each + other_samples


@pytest.mark.parametrize("start", [b'{"nodes":[{"a', b"main;f 1\nmain;"])
def test_a_string_or_a_line_without_end_is_refused(tokay, tmp_path, start):
    (tmp_path / "endless").write_bytes(start + b"x" * 257 * 2**20)
    assert "limit of 256 MiB" in tokay.run("top", tmp_path / "endless", status=1).stderr
