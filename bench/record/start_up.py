"""What it costs to start a recording, and to start a thread during one."""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from harness import Command, Report, interleave, median, ratio, run, seconds, times
from record import tools

# A second after the last perf event is closed, the kernel turns its scheduler hooks off again.
COOLING_SECONDS = 1.5
THREADS = 3000
FLOOR = "perf with no stack: the floor"


@contextmanager
def perf_event_open() -> Iterator[None]:
    command = ["perf", "stat", "-e", "task-clock", "-o", "/dev/null", "sh", "-c", "echo; cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout
        holder.stdout.readline()
        yield


def time_true(recorder: Command, pause: float) -> float:
    time.sleep(pause)
    return run([*recorder, "true"]).seconds


def record_true(folder: Path, rounds: int) -> Report:
    def contenders(pause: float) -> dict[str, Callable[[], float]]:
        return {
            "tokay": partial(time_true, tools.tokay_record(folder / "true.tokay"), pause),
            "perf": partial(time_true, tools.perf_record(folder / "true.data"), pause),
        }

    with perf_event_open():
        warm = interleave(contenders(0), rounds)
    cold = interleave(contenders(COOLING_SECONDS), min(rounds, 6), warm_up=0)

    report = Report("record -- true")
    for name in warm:
        report.figure(f"{name}, with a perf event open", median(warm[name]), seconds)
        report.figure(f"{name}, cold", median(cold[name]), seconds)
    report.target("tokay, with a perf event open", median(warm["tokay"]), seconds, at_most=0.020)
    report.target("perf / tokay", ratio(warm["perf"], warm["tokay"]), at_least=5)
    report.figure("perf / tokay, cold", ratio(cold["perf"], cold["tokay"]), times)
    return report


def time_thread(recorder: Command) -> float:
    return int(run([*recorder, tools.program("spawn"), THREADS]).stdout) / 1e9


def create_threads(folder: Path, rounds: int) -> Report:
    file = folder / "spawn.tokay"
    recorders: dict[str, Command] = {
        "bare": [],
        "bare again": [],
        FLOOR: tools.perf_record(folder / "spawn.data"),
        "tokay": tools.tokay_record(file),
        "tokay, tick sampler": tools.tokay_record(file, "--sampler", "tick"),
    }
    costs = interleave({name: partial(time_thread, how) for name, how in recorders.items()}, rounds)

    report = Report("Creating and joining a thread")
    for name, values in costs.items():
        report.figure(name, median(values), seconds)
    bare = costs.pop("bare")
    for name in ("bare again", FLOOR):
        report.figure(f"{name} / bare", ratio(costs.pop(name), bare), times)
    for name, values in costs.items():
        report.target(f"{name} / bare", ratio(values, bare), at_most=1.3)
    return report
