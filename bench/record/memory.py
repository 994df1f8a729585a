"""The memory that recording adds to the target, and that the recorder itself needs."""

import re
from pathlib import Path

from harness import Command, Report, run, size
from record import tools

FIXED_BYTES = 4_000_000
THREAD_BYTES = 128_000


def resident_bytes(recorder: Command, threads: int, work_ms: int) -> int:
    usage = run([*recorder, tools.program("resident"), threads, work_ms])
    return int(re.findall(r"^Rss:\s*(\d+)", usage.stdout, re.MULTILINE)[0]) * 1024


def compare(folder: Path, duration: float) -> Report:
    recorder = tools.tokay_record(folder / "memory.tokay")
    report = Report("Memory")
    for threads, work_ms in (1, 2000), (8, 500), (200, 20):
        added = resident_bytes(recorder, threads, work_ms) - resident_bytes([], threads, work_ms)
        allowed = FIXED_BYTES + threads * THREAD_BYTES
        report.target(f"added to a target, threads: {threads}", added, size, at_most=allowed)

    # This program has the same few stacks however long it runs.
    def growth(name: str, command: Command) -> float:
        peaks = []
        for length in (duration / 10, duration):
            usage = run([*command, tools.program("gaps"), 40, str(length)], memory=True)
            report.figure(f"{name}: peak over {length:g} s", usage.peak_bytes, size)
            peaks.append(usage.peak_bytes)
        return peaks[1] / peaks[0]

    quiet = tools.tokay_record(folder / "memory.tokay", "--quiet")
    report.target("recording: long / short", growth("recording", quiet), at_most=1.1)
    # The summary opens the finished file, as any report does.
    growth("with the closing summary", recorder)
    return report
