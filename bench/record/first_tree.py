"""For a long run of sqlite3: the wait from its exit to a printed tree, and the file's size."""

import math
import time
from pathlib import Path

from harness import ROOT, TOKAY, Command, Report, Usage, run, seconds, size
from record import tools

WORK = ROOT / "examples" / "demo" / "work.sql"


def record(recorder: Command, work: Path) -> tuple[Usage, float]:
    """Also gives the time that the recorder took after sqlite3 had ended."""
    usage = run([*recorder, "sh", "-c", "sqlite3 :memory: && date +%s.%N"], stdin=work)
    return usage, time.time() - float(usage.stdout.split()[-1])


def compare(folder: Path, duration: float) -> Report:
    repeats = math.ceil(duration / run(["sqlite3", ":memory:"], stdin=WORK).cpu_seconds)
    work, ours, theirs = folder / "work.sql", folder / "sqlite.tokay", folder / "sqlite.data"
    work.write_text(WORK.read_text() * repeats)

    our_run, our_ending = record(tools.tokay_record(ours), work)
    our_wait = our_ending + run([TOKAY, "tree", ours]).seconds
    their_run, their_ending = record(tools.perf_record(theirs, *tools.DWARF), work)
    their_report = run(tools.perf(theirs, "report", "-i", theirs, "--stdio")).seconds
    our_bytes, their_bytes = ours.stat().st_size, theirs.stat().st_size
    samples = tools.tokay_samples(ours)

    report = Report(f"From the exit of sqlite3 to a tree, after {seconds(our_run.seconds)}")
    report.figure("tokay: the end of record", our_ending, seconds)
    report.figure("tokay: that, and tree", our_wait, seconds)
    report.figure("perf: the end of record", their_ending, seconds)
    report.figure("perf: report alone", their_report, seconds)
    report.target("perf report / tokay", their_report / our_wait, at_least=10)
    report.figure("tokay: samples", samples)
    report.figure("perf: samples", tools.perf_samples(their_run))
    report.figure("tokay: file", our_bytes, size)
    report.figure("perf: file", their_bytes, size)
    report.target("tokay: a sample", our_bytes / samples, size, at_most=16)
    report.target("perf's file / tokay's", their_bytes / our_bytes, at_least=1000)
    return report
