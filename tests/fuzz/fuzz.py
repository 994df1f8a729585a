#!/usr/bin/python3
"""Builds the libFuzzer targets in build/fuzz, makes their seeds, and runs them.

    tests/fuzz/fuzz.py [--seconds N] [TARGET...]

What a target has learnt stays in build/fuzz/corpus, and what breaks it goes to build/fuzz/found.
"""

import argparse
import ast
import gzip
import importlib
import json
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = ROOT / "build" / "fuzz"
sys.path[:0] = [str(HERE.parent / "formats"), str(HERE.parent)]
import examples  # noqa: E402
from test_pprof import with_stacks  # noqa: E402

IMPORTERS = sorted(
    path.stem.removeprefix("import_") for path in ROOT.glob("src/formats/**/import_*.c")
)
TARGETS = [*IMPORTERS, "tokay", "any"]
# Each is a program of its own. The unit tests give them seeded noise, so CI does not build them.
RECORDING_TARGETS = ["eh_frame", "rings"]


def build():
    if not (BUILD / "build.ninja").exists():
        configure = ["cmake", "-S", HERE / "harness", "-B", BUILD, "-G", "Ninja"]
        subprocess.run([*configure, "-DCMAKE_C_COMPILER=clang"], check=True)
    subprocess.run(["cmake", "--build", BUILD], check=True)


def convert(seed, to):
    command = [BUILD / "bin" / "convert", to]
    return subprocess.check_output(command, input=seed)


def eh_frame_seed():
    """The table that the unit test starts from, then a stack of addresses that it covers."""
    source = (HERE.parent / "unwind" / "test_damage.c").read_text()
    text = source.partition("table[] =")[2].partition(";")[0]
    table = b"".join(ast.literal_eval(f"b{part}") for part in re.findall(r'".*?"', text))
    return b"\x02" + table + b"".join((0x1000 + i).to_bytes(8, "little") for i in range(1, 80, 2))


def seeds(target):
    def as_json(*values):
        return [json.dumps(value, separators=(",", ":")).encode() for value in values]

    firefox = [examples.gecko(processes=False), {"profile": examples.gecko(9)}]
    written = {
        "firefox": as_json(*firefox, *map(examples.processed, [41, 58, 70, 75])),
        "cpuprofile": as_json(examples.cpuprofile(), examples.nested_cpuprofile()),
        "chrome": as_json(examples.trace(), examples.trace_with_samples()),
        "speedscope": as_json(examples.speedscope()),
        "jfr": [
            examples.jfr(),
            examples.jfr() + examples.jfr(events=examples.ASYNC_PROFILER_EVENTS),
        ],
        "folded": [examples.FOLDED.encode(), examples.DIFFERENTIAL.encode()],
        "perf": [examples.PERF.encode(), examples.PERF_WITHOUT_TIMES.encode()],
        "eh_frame": [eh_frame_seed()],
        "rings": [bytes(range(256))],
    }
    if target in written:
        return written[target]
    sources = [written[name][0] for name in ["firefox", "chrome", "jfr"]]
    if target == "pprof":
        samples = [("main;new+f;g", 5, False), ("main;g", -2, True)]
        return [*(convert(seed, "pprof") for seed in sources), with_stacks(samples, "new|g", "x")]
    if target == "tokay":
        return [convert(seed, to) for seed in sources for to in ["plain", "tokay"]]
    if target != "any":
        return importlib.import_module(f"examples_{target}").seeds()
    text = examples.FOLDED
    packed = [gzip.compress(text.encode()), text.encode("utf-16"), text.encode("utf-8-sig")]
    zstd = subprocess.run(["zstd"], input=text.encode(), stdout=subprocess.PIPE, check=True).stdout
    return [*(some[0] for some in written.values()), convert(sources[0], "plain"), *packed, zstd]


def run(target, seconds, corpus=None):
    """Returns the number of executions, and libFuzzer's output if it found something."""
    corpus = corpus or BUILD / "corpus" / target
    found = BUILD / "found"
    for folder in (corpus, found):
        folder.mkdir(parents=True, exist_ok=True)
    for i, seed in enumerate(seeds(target)):
        (corpus / f"seed-{i}").write_bytes(seed)
    program = BUILD / "bin" / f"fuzz_{target}"
    if target in RECORDING_TARGETS:
        subprocess.run(["cmake", "--build", BUILD, "--target", program.name], check=True)
    elif not program.is_symlink():
        program.symlink_to("fuzz")
    limits = [f"-max_total_time={seconds}", "-timeout=60", "-max_len=8192", "-print_final_stats=1"]
    command = [program, corpus, *limits, f"-artifact_prefix={found}/{target}-"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    executions = re.search(r"number_of_executed_units: (\d+)", done.stderr)
    return int(executions[1]) if executions else 0, done.stderr[-6000:] if done.returncode else ""


def main():
    everything = TARGETS + RECORDING_TARGETS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(everything))
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    args = parser.parse_args()
    build()
    failed = False
    for target in args.targets or everything:
        executions, failure = run(target, args.seconds)
        print(
            f"{failure}{target}: {executions} executions, {'FAILED' if failure else 'clean'}",
            flush=True,
        )
        failed |= bool(failure)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
