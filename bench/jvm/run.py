"""How much slower javac is under tokay at 1 kHz, beside JFR at its highest rate.

Usage: run.py [ROUNDS [CLASSES]]. By default it makes as many rounds as fit in under three minutes.
Whole runs vary a lot, so use 30 rounds or more, and 400 classes, for a figure to publish.
Set ASYNC_PROFILER to the path of libasyncProfiler.so to have that as a peer too.
"""

import os
import shutil
import sys
import time
from functools import partial
from runpy import run_path

from harness import ROOT, TOKAY, Command, Estimate, Report, interleave, percent, ratio, run, scratch

CLASSES = 40
BUDGET_SECONDS = 160
BARE_RUNS_IN_A_ROUND = 5  # Four runs, of which two also write a profile.
# Only execution samples, at the shortest period that JFR takes.
JFR_SETTINGS = """<configuration version="2.0">
<event name="jdk.ExecutionSample">
<setting name="enabled">true</setting><setting name="period">1 ms</setting>
</event>
</configuration>
"""


def slowdown(above: list[float], below: list[float]) -> Estimate:
    times = ratio(above, below)
    return Estimate(times.value - 1, times.low - 1, times.high - 1)


def times_in(text: str) -> list[float]:
    return [float(word) for word in text.partition("times ")[2].split()[:3]]


def main() -> int:
    classes = int(sys.argv[2]) if len(sys.argv) > 2 else CLASSES
    if not shutil.which("javac"):
        print("No JDK is installed.")
        return 0
    write_sources = run_path(str(ROOT / "tests" / "jvm" / "sources.py"))["write_sources"]
    with scratch() as folder:
        sources = write_sources(folder, classes)
        (folder / "fastest.jfc").write_text(JFR_SETTINGS)
        arguments = ["-d", "classes", *sources]
        jfr = "-J-XX:StartFlightRecording=settings=fastest.jfc,filename=javac.jfr"
        # This times javac alone, without the recorder's naming of addresses after its end.
        javac = ["time", "--format=times %e %U %S", "javac"]
        commands: dict[str, Command] = {
            "bare": [*javac, *arguments],
            "bare again": [*javac, *arguments],
            "tokay": [TOKAY, "record", "-q", "--rate", "1000", *javac, *arguments],
            "JFR": [*javac, jfr, *arguments],
        }
        if library := os.environ.get("ASYNC_PROFILER"):
            agent = f"-J-agentpath:{library}=start,event=cpu,interval=1ms,file=javac-async.jfr"
            commands["async-profiler"] = [*javac, agent, *arguments]
        contenders = {name: partial(run, command, cwd=folder) for name, command in commands.items()}
        start = time.monotonic()
        contenders["bare"]()  # This is the warm-up too.
        fitting = int(BUDGET_SECONDS / (time.monotonic() - start) / BARE_RUNS_IN_A_ROUND)
        rounds = int(sys.argv[1]) if len(sys.argv) > 1 else max(fitting, 1)
        runs = interleave(contenders, rounds, warm_up=0)

    wall, cpu = {}, {}
    for name, usages in runs.items():
        times = [times_in(usage.stderr) for usage in usages]
        wall[name] = [elapsed for elapsed, _, _ in times]
        cpu[name] = [user + system for _, user, system in times]
    report = Report(f"javac on {classes} classes, {rounds} rounds")
    report.target("tokay: slowdown", slowdown(wall["tokay"], wall["bare"]), percent, at_most=0.04)
    others = [name for name in commands if name not in ("bare", "tokay")]
    for name in others:
        report.figure(f"{name}: slowdown", slowdown(wall[name], wall["bare"]), percent)
    for name in ("tokay", *others):
        report.figure(
            f"{name}: more CPU time in the JVM", slowdown(cpu[name], cpu["bare"]), percent
        )
    recorder = [usage.cpu_seconds for usage in runs["tokay"]]
    report.figure(
        "the recorder's CPU time, of the JVM's", slowdown(recorder, cpu["tokay"]), percent
    )
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
