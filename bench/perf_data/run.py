"""Opening a perf.data of copied stacks, beside `perf report`: time to a tree, memory and growth."""

import argparse
import sys
from pathlib import Path

from harness import TOKAY, Report, interleave, median, ratio, run, scratch, seconds, size, times
from record import tools

RATE_HZ = 10_000
# It runs until perf has written enough, and ends it.
WORKLOAD = """
import json, re, zlib
rows = [{"id": i, "word": "%x" % (i * 2654435761)} for i in range(20000)]
while True:
    text = json.dumps(sorted(json.loads(json.dumps(rows)), key=lambda row: row["word"]))
    re.findall("a[0-9]+b", text), zlib.compress(text.encode())
"""


def record(file: Path, megabytes: int) -> Path:
    options = ["-e", "cpu-clock:u", "--call-graph", "dwarf", "--max-size", f"{megabytes}M"]
    perf = tools.perf(file, "record", "-o", file, "-F", RATE_HZ, *options)
    # perf dies of the signal with which it ends the workload.
    run(["sh", "-c", '"$@" || test $? = 143', "sh", *perf, "--", sys.executable, "-c", WORKLOAD])
    return file


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1024, help="the size of the large file")
    megabytes = parser.parse_args().megabytes
    with scratch() as folder:
        large = record(folder / "large.data", megabytes)
        small = record(folder / "small.data", megabytes // 10)
        report = Report(f"A perf.data of {size(large.stat().st_size)}, with copied stacks")
        ours = interleave(
            {
                "large": lambda: run([TOKAY, "tree", large]).cpu_seconds,
                "small": lambda: run([TOKAY, "tree", small]).cpu_seconds,
            },
            5,
        )
        tokay = run([TOKAY, "tree", large], memory=True)
        perf = run(tools.perf(large, "report", "-i", large, "--stdio"), memory=True)
        report.figure("samples", tools.tokay_json("info", large)["total"])
    report.figure("tokay tree", tokay.seconds, seconds)
    report.figure("tokay tree, CPU time", median(ours["large"]), seconds)
    report.figure("perf report", perf.seconds, seconds)
    report.figure("perf report, CPU time", perf.cpu_seconds, seconds)
    report.figure("perf report's memory", perf.peak_bytes, size)
    report.figure(
        "perf report / tokay tree, in CPU time", perf.cpu_seconds / tokay.cpu_seconds, times
    )
    report.target("perf report / tokay tree", perf.seconds / tokay.seconds, at_least=10)
    report.target("tokay's memory", tokay.peak_bytes, size, at_most=300e6)
    growth = ratio(ours["large"], ours["small"])
    report.target("CPU time, over that for a tenth of the file", growth, at_most=12)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
