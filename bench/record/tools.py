"""The command lines of tokay and its peers, and how to count the samples that each took."""

import json
import re
from pathlib import Path
from typing import Any

from harness import BUILD, TOKAY, Command, Usage, run

RATE_HZ = 1000
DWARF = ["--call-graph", "dwarf,32000"]


def program(name: str) -> Path:
    return BUILD / "tests" / "bin" / f"bench_record_{name}"


def tokay_record(file: Path, *options: str) -> Command:
    return [TOKAY, "record", "-o", file, "--rate", RATE_HZ, *options, "--"]


def tokay_json(command: str, file: Path) -> dict[str, Any]:
    answer: dict[str, Any] = json.loads(run([TOKAY, command, file, "--json"]).stdout)
    return answer


def tokay_samples(file: Path) -> int:
    """The samples that were taken, each counted once whatever time it stands for."""
    info = tokay_json("info", file)
    return round(float(info["rate_hz"] * info["total"] * info["interval_ms"]) / 1000)


def perf(file: Path, *words: str | int | Path) -> Command:
    # perf would otherwise copy every binary that it meets into the home folder.
    return ["perf", "--buildid-dir", file.parent / "build-ids", *words]


def perf_record(file: Path, *options: str) -> Command:
    return perf(file, "record", "-o", file, "-F", RATE_HZ, *options, "--")


def perf_samples(recording: Usage) -> int:
    return int(re.findall(r"(\d+) samples\)", recording.stderr)[-1])


def gperftools_record(file: Path) -> Command:
    settings = [f"CPUPROFILE={file}", f"CPUPROFILE_FREQUENCY={RATE_HZ}"]
    return ["env", "LD_PRELOAD=libprofiler.so.0", *settings]


def gperftools_samples(recording: Usage) -> int:
    return int(re.findall(r"interrupts/evictions/bytes = (\d+)", recording.stderr)[-1])
