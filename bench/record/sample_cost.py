"""The time that each profiler takes from its target, as the gaps that a clock-reading loop sees."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import Command, Report, Usage, interleave, median, percent, ratio, run, seconds, times
from record import tools

RUN_SECONDS = "0.3"
TOKAY = "tokay"
PERF = "perf dwarf,32000"
FLOOR = "perf, no stack (the floor)"


@dataclass(frozen=True)
class Loss:
    """What one run lost to gaps, as shares of its time."""

    summed: float
    typical: float  # The median gap times their count.
    samples_per_second: float


def measure(depth: int, recorder: Command, count: Callable[[Usage], int]) -> Loss:
    usage = run([*recorder, tools.program("gaps"), depth, RUN_SECONDS])
    gaps = json.loads(usage.stdout)
    running_ns = gaps["running_ns"]
    typical_ns = gaps["median_ns"] * gaps["count"]
    rate = count(usage) / running_ns * 1e9
    return Loss(gaps["total_ns"] / running_ns, typical_ns / running_ns, rate)


def per_sample(losses: list[Loss], bare: list[Loss], share: Callable[[Loss], float]) -> list[float]:
    pairs = zip(losses, bare, strict=True)
    return [(share(loss) - share(usual)) / loss.samples_per_second for loss, usual in pairs]


def whole_in_tokay(file: Path) -> float:
    top = tools.tokay_json("top", file)
    totals = {row["name"]: float(row["total"]) for row in top["functions"]}
    sampled = float(top["total"]) - totals.get("(unsampled)", 0)
    return 1 - totals.get("(truncated)", 0) / sampled


def whole_in_perf(file: Path) -> float:
    script = run(tools.perf(file, "script", "-i", file, "-F", "ip,sym", "--no-inline"))
    stacks = script.stdout.strip().split("\n\n")
    return sum("main" in stack.split() for stack in stacks) / len(stacks)


def compare(folder: Path, rounds: int, depth: int) -> Report:
    ours, tick, dwarf = folder / "auto.tokay", folder / "tick.tokay", folder / "dwarf.data"
    kernel = folder / "kernel.tokay"
    recorders: dict[str, tuple[Command, Callable[[Usage], int]]] = {
        "bare": ([], lambda _: 0),
        "control": ([], lambda _: 0),
        # Only root has the kernel's stacks, which take a second timer.
        TOKAY: (
            tools.tokay_record(ours, "--no-kernel-stacks"),
            lambda _: tools.tokay_samples(ours),
        ),
        "tokay, with the kernel's stacks if root": (
            tools.tokay_record(kernel),
            lambda _: tools.tokay_samples(kernel),
        ),
        "tokay, tick sampler": (
            tools.tokay_record(tick, "--sampler", "tick"),
            lambda _: tools.tokay_samples(tick),
        ),
        PERF: (tools.perf_record(dwarf, *tools.DWARF), tools.perf_samples),
        FLOOR: (tools.perf_record(folder / "floor"), tools.perf_samples),
        "gperftools": (tools.gperftools_record(folder / "prof"), tools.gperftools_samples),
    }
    contenders = {name: partial(measure, depth, *how) for name, how in recorders.items()}
    losses = interleave(contenders, rounds, warm_up=0)
    bare, control = losses.pop("bare"), losses.pop("control")

    def taken(runs: list[Loss]) -> list[float]:
        return [loss.summed - usual.summed for loss, usual in zip(runs, bare, strict=True)]

    summed = {name: per_sample(runs, bare, lambda x: x.summed) for name, runs in losses.items()}
    typical = {name: per_sample(runs, bare, lambda x: x.typical) for name, runs in losses.items()}
    report = Report(f"Time taken from the target, {depth} frames deep")
    report.figure("bare against bare: share of time", median(taken(control)), percent)
    for name, runs in losses.items():
        report.figure(f"{name}: samples a second", median([x.samples_per_second for x in runs]))
        report.figure(f"{name}: share of time", median(taken(runs)), percent)
        report.figure(f"{name}: a sample", median(summed[name]), seconds)
    report.target("tokay / perf, all gaps", ratio(summed[TOKAY], summed[PERF]), at_most=1.1)
    report.target("tokay / perf, median gap", ratio(typical[TOKAY], typical[PERF]), at_most=1.1)
    report.target("tokay / the floor", ratio(summed[TOKAY], summed[FLOOR]), at_most=1.3)
    report.figure("tokay / the floor, median gap", ratio(typical[TOKAY], typical[FLOOR]), times)
    report.target("tokay: whole stacks", whole_in_tokay(ours), percent, at_least=0.995)
    report.figure(f"{PERF}: whole stacks", whole_in_perf(dwarf), percent)
    return report
