#!/usr/bin/python3
"""Builds the unwinder's libFuzzer target in build/fuzz, and runs it.

    tests/unwind/fuzz.py [SECONDS]

What it has learnt stays in build/fuzz/corpus, and what breaks it goes to build/fuzz/found.
"""

import ast
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = ROOT / "build" / "fuzz"


def seed():
    """The table that test_damage.c starts from, then a stack of addresses that it covers."""
    text = (HERE / "test_damage.c").read_text().partition("table[] =")[2].partition(";")[0]
    table = b"".join(ast.literal_eval(f"b{part}") for part in re.findall(r'".*?"', text))
    return b"\x02" + table + b"".join((0x1000 + i).to_bytes(8, "little") for i in range(1, 80, 2))


def main():
    corpus, found, program = BUILD / "corpus" / "eh_frame", BUILD / "found", BUILD / "fuzz_eh_frame"
    for folder in (corpus, found):
        folder.mkdir(parents=True, exist_ok=True)
    (corpus / "seed").write_bytes(seed())
    sources = [HERE / "fuzz_eh_frame.c", *ROOT.glob("src/unwind/*.c")]
    flags = ["-O1", "-g", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
    build = ["clang", *flags, "-D_GNU_SOURCE", "-I", ROOT / "src", *sources, "-o", program]
    subprocess.run(build, check=True)
    seconds = sys.argv[1] if len(sys.argv) > 1 else 600
    limits = [f"-max_total_time={seconds}", "-timeout=60", "-max_len=1024", "-print_final_stats=1"]
    return subprocess.call([program, corpus, *limits, f"-artifact_prefix={found}/eh_frame-"])


if __name__ == "__main__":
    sys.exit(main())
