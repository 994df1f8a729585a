"""perf.data files that perf records here, compared with what `perf report` says of them."""

import os
import re
import shutil
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("perf_workload.c")
OWN = ["main", "parse", "draw", "leaf"]
FRAME_POINTERS = ["-O0", "-fno-omit-frame-pointer"]
NO_FRAME_POINTERS = ["-O1", "-fomit-frame-pointer"]
DWARF = ["--call-graph", "dwarf,2048"]


class Perf:
    def __init__(self, tokay, folder):
        self.tokay, self.folder = tokay, folder
        self.program, self.data = folder / "workload", folder / "perf.data"

    def run(self, *args):
        done = subprocess.run(["perf", *map(str, args)], capture_output=True, check=False)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    def build(self, *flags):
        subprocess.run(["cc", "-pthread", *flags, SOURCE, "-o", self.program], check=True)

    def record(self, *options, events="cpu-clock:u", piped=False):
        output = "-" if piped else self.data
        start = ["record", "--no-bpf-event", "-e", events, "-o", output]
        stream = self.run(*start, *options, "--", self.program, 6_000_000)
        if piped:
            self.data.write_bytes(stream)

    def expected(self):
        """For each event, the self samples, self period and share of the total of each function."""
        options = ["--stdio", "--children", "-g", "none", "--no-inline", "-t", ";"]
        fields = ["-F", "overhead_children,sample,period,sym", "--sort", "sym"]
        events = []
        for line in self.run("report", "-i", self.data, *options, *fields).decode().splitlines():
            if line.startswith("# Samples"):
                events.append({})
            elif match := re.match(r" *([\d.]+)% *; *(\d+) *; *(\d+) *; *\[.\] (\S+)", line):
                events[-1][match[4]] = int(match[2]), int(match[3]), float(match[1])
        return events

    def top(self, *query, path=None):
        report = self.tokay.json("top", path or self.data, *query)
        self_cost, total = Counter(), Counter()
        for row in report["functions"]:
            self_cost[row["name"]] += row["self"]
            total[row["name"]] += row["total"]
        return self_cost, total, report["total"]

    def assert_same(self, expected, names, event=None):
        samples, _, _ = self.top(f"--value={event or 'samples'}")
        period, total, whole = self.top(f"--value={event}:period" if event else "--value=period")
        for name in names:
            share = pytest.approx(100 * total[name] / whole, abs=0.011)
            assert (samples[name], period[name], share) == expected[name], name

    def warnings(self):
        return "\n".join(self.tokay.json("info", self.data)["warnings"])


def features_size(path):
    """The bytes after the samples, where perf says which binaries and kernel they are from."""
    offset, size = struct.unpack_from("<QQ", path.read_bytes(), 40)
    return path.stat().st_size - offset - size


@pytest.fixture
def perf(tokay, tmp_path, monkeypatch, perf_allowed):
    if not shutil.which("perf") or not perf_allowed:
        pytest.skip("perf is missing, or this machine denies perf events")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("DEBUGINFOD_URLS", "")
    monkeypatch.delenv("PERF_BUILDID_DIR", raising=False)
    return Perf(tokay, tmp_path)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (FRAME_POINTERS, ["-g", "-N"]),
        ([*FRAME_POINTERS, "-no-pie"], ["-g", "-z", "--buildid-mmap"]),
        (NO_FRAME_POINTERS, [*DWARF, "-N", "-z"]),
    ],
)
def test_totals_equal_those_of_perf_report(perf, flags, options):
    perf.build(*flags)
    perf.record(*options)
    (expected,) = perf.expected()
    perf.assert_same(expected, OWN)
    assert expected["leaf"][0] > 0
    assert perf.warnings() == ""


def test_each_event_equals_its_own_report(perf):
    perf.build(*FRAME_POINTERS)
    perf.record("-g", "-N", events="cpu-clock:u,task-clock:u")
    for event, expected in zip(["cpu-clock:u", "task-clock:u"], perf.expected(), strict=True):
        perf.assert_same(expected, OWN, event)


def test_a_binary_that_has_changed_is_named_from_the_cache_or_later(perf, tokay, tmp_path):
    perf.build(*NO_FRAME_POINTERS, "-no-pie")
    perf.record(*DWARF)
    (expected,) = perf.expected()
    (tmp_path / "old").mkdir()
    perf.program.rename(tmp_path / "old" / "workload")
    perf.build("-O2", "-Dleaf=other")
    perf.assert_same(expected, OWN)

    shutil.rmtree(tmp_path / ".debug")
    assert not {*OWN, "other"} & set(perf.top()[1])
    assert "no names in workload, which changed after the recording" in perf.warnings()
    tokay.run("symbolicate", perf.data, "--symbols", tmp_path / "old", "-o", tmp_path / "a.tokay")
    _, total, whole = perf.top(path=tmp_path / "a.tokay")
    assert 100 * total["main"] / whole == pytest.approx(expected["main"][2], abs=0.011)

    # Once saved, its copied stacks are gone, but the innermost frames can still be named.
    tokay.run("export", perf.data, "--to=tokay", "-o", tmp_path / "b.tokay")
    tokay.run("symbolicate", tmp_path / "b.tokay", "--symbols", tmp_path / "old")
    assert perf.top(path=tmp_path / "b.tokay")[0]["leaf"] == expected["leaf"][0]


def test_the_same_without_a_build_id(perf):
    perf.build(*FRAME_POINTERS, "-Wl,--build-id=none")
    perf.record("-g", "-N")
    assert perf.top()[0]["leaf"]
    perf.program.write_bytes(perf.program.read_bytes().replace(b"leaf", b"loaf"))
    os.utime(perf.data, (1, 1))
    assert not {"leaf", "loaf"} & set(perf.top()[1])
    assert "workload" in perf.warnings()


def test_kernel_frames_waits_and_tracepoints(perf, tokay):
    if not os.access("/sys/kernel/tracing/events/sched/sched_switch/format", os.R_OK):
        pytest.skip("tracepoints need root, and tracefs")
    perf.build(*NO_FRAME_POINTERS)
    events = "cpu-clock,sched:sched_switch"
    perf.record(*DWARF, "-N", "--switch-events", events=events)
    _, switches = perf.expected()
    perf.assert_same(switches, ["nap", "schedule"], "sched:sched_switch")
    _, waited_ns, _ = perf.top("--state=blocked,ready", "--value=period")
    assert waited_ns["nap"] >= 29e6
    markers = tokay.json("markers", perf.data)["markers"]
    assert len(markers) == sum(samples for samples, _, _ in switches.values())
    assert {marker["fields"][0]["key"] for marker in markers} == {"prev_comm"}
    perf.data.write_bytes(perf.data.read_bytes()[: -(10 + features_size(perf.data))])
    assert "leaf" in perf.top()[1]
    # The names of events were in the part that is cut off.
    values = tokay.json("info", perf.data)["values"]
    tracepoint = next(name for name in values if name.startswith("type-2/"))
    assert "schedule" in perf.top("--state=all", f"--value={tracepoint}")[1]


def test_copied_stacks_through_a_pipe(perf, tokay):
    """For a pipe, perf report gives only self costs."""
    perf.build(*NO_FRAME_POINTERS)
    perf.record(*DWARF, "-z", piped=True)
    self_cost, total, _ = perf.top()
    assert total["parse"] + total["draw"] >= self_cost["leaf"] + self_cost["parse"] > 0
    report = perf.run("report", "-i", perf.data, "--stdio", "-g", "none", "-F", "sample,sym")
    assert int(re.search(rb"(\d+) +\[.\] leaf", report)[1]) == self_cost["leaf"]
    piped = tokay.json("top", "-", input=perf.data.read_bytes(), text=False)
    assert piped["functions"] == tokay.json("top", perf.data)["functions"]
