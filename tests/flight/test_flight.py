"""The flight recorder: what it keeps, its snapshots, its pauses, and how a program died."""

import os
import signal
import time

import pytest

from recording import Run, wait_until

MAGIC = b"\x89TOKAY\r\n"


class Flight:
    """programs/obedient.c under tokay."""

    def __init__(self, record, program, *options):
        self.record = record
        command = [record.tokay, "record", *options, program("flight/obedient")]
        self.process = record.start(*command, bufsize=1)
        self.do("signals")

    def do(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()
        return float(self.process.stdout.readline())

    def signal(self, number, answer):
        self.process.send_signal(number)
        while not (line := self.process.stderr.readline()).startswith(f"tokay: {answer}"):
            assert line
        return line

    def snapshot(self):
        name = self.signal(signal.SIGUSR2, "saved ").split()[-1]
        return Run(self.record.tokay, self.record.folder / name)

    def now(self):
        return Run(self.record.tokay, self.record.path)

    def finish(self, status=0, input=""):
        return self.record.finish(self.process, status, input)


def markers(run, name):
    return [marker for marker in run.json("markers")["markers"] if marker["name"] == name]


def about(ms):
    return pytest.approx(ms, rel=0.25, abs=12)


def assert_found(run, name, true_ms):
    """On a busy machine, ticks miss some of it, or give it some of a neighbour's."""
    assert 0.7 * true_ms - run.total_ms("(unsampled)") < run.total_ms(name) < 1.3 * true_ms + 12


def test_keep_last_drops_the_old_and_keeps_the_new(record, program):
    flight = Flight(record, program, "--keep-last=2s")
    flight.do("early 100")
    long_ago = time.monotonic() + 3
    wait_until(lambda: time.monotonic() > long_ago, "them to be old")
    wait_until(lambda: not flight.now().total_ms("early"), "them to go")
    late_ms = flight.do("late 100")
    run = flight.finish()
    assert run.info["complete"]
    assert run.info["duration_ms"] >= 2000
    assert run.total_ms("early") == 0
    assert run.thread("obedient")["running_ms"] == about(late_ms)
    assert_found(run, "late", late_ms)
    assert sorted(os.listdir(record.folder)) == ["obedient", "profile.tokay"]


def test_parts_join_into_one_profile(record, program):
    flight = Flight(record, program, "--keep-last=1h", "--part-time=100ms")
    used = {name: flight.do(f"{name} 300") for name in ("early", "wander", "late")}
    run = flight.finish()
    assert run.path.read_bytes().count(MAGIC) >= 3
    main = [thread for thread in run.threads if thread["pid"] == run.threads[0]["pid"]]
    assert sum(thread["running_ms"] for thread in main) == pytest.approx(
        sum(used.values()), rel=0.03
    )
    assert len({thread["tid"] for thread in run.threads}) == len(run.threads)
    assert_found(run, "wander", used["wander"])
    assert_found(run, "late", used["late"])
    for stack in run.stacks():
        assert "early" not in stack or stack[stack.index("early") - 1] == "main"
        assert "left" not in stack or stack[stack.index("wander") + 1] == "turn"


def test_max_size_holds_at_all_times(record_once, program):
    flight = Flight(record_once, program, "--max-size=128K")
    flight.do("early 50")
    wait_until(lambda: flight.now().total_ms("early"), "the first samples to be written")
    sizes = []
    while flight.now().total_ms("early"):
        flight.do("wander 100")
        sizes.append(record_once.path.stat().st_size)
    flight.do("late 50")
    run = flight.finish()
    # The last size seen before a drop is a whole write short, and a write holds half a second.
    assert 64 << 10 < max(*sizes, run.path.stat().st_size) <= 128 << 10
    assert run.total_ms("late") > 0
    assert run.total_ms("early") == 0


def test_a_snapshot_is_complete_and_the_recording_goes_on(record, program):
    (record.folder / "profile.1.tokay").write_text("not ours")
    flight = Flight(record, program, "--keep-last=1h")
    early_ms = flight.do("early 100")
    first = flight.snapshot()
    late_ms = flight.do("late 100")
    second = flight.snapshot()
    assert flight.do("signals") == 0
    run = flight.finish()

    assert (record.folder / "profile.1.tokay").read_text() == "not ours"
    assert first.path.name == "profile.2.tokay"
    assert os.stat(first.path).st_mode & 0o777 == 0o600
    assert first.info["complete"]
    assert_found(first, "early", early_ms)
    assert first.total_ms("late") == 0
    assert_found(second, "late", late_ms)
    assert run.total_ms("early") == first.total_ms("early")


def test_nothing_of_a_pause_is_recorded(record, program):
    flight = Flight(record, program, "--paused")
    flight.do("early 100")
    flight.signal(signal.SIGUSR1, "resumed")
    middle_ms = flight.do("middle 200")
    flight.signal(signal.SIGUSR1, "paused")
    flight.do("late 100")
    run = flight.finish()
    assert run.total_ms("early") == run.total_ms("late") == 0
    assert_found(run, "middle", middle_ms)
    assert run.thread("obedient")["running_ms"] == pytest.approx(middle_ms, rel=0.05)

    before, after = markers(run, "Recording paused")
    states = ("running_ms", "ready_ms", "blocked_ms", "idle_ms")
    recorded_ms = after["start_ms"] - before["end_ms"]
    assert sum(run.thread("obedient")[state] for state in states) <= recorded_ms * 1.05 + 10


def test_cpu_time_stays_on_its_side_of_a_pause(record, program):
    flight = Flight(record, program, "--paused")
    wanted_ms = 0
    for _ in range(40):
        flight.signal(signal.SIGUSR1, "resumed")
        wanted_ms += flight.do("middle 5")
        flight.signal(signal.SIGUSR1, "paused")
        flight.do("late 7")
    run = flight.finish()
    assert run.total_ms("late") == 0
    # A perf period runs on across a pause, so a stretch may get part of a sample too many.
    assert 0.97 * wanted_ms < run.thread("obedient")["running_ms"] < 1.1 * wanted_ms


def test_the_program_keeps_the_signals_that_are_not_for_tokay(record_once, program):
    plain = Flight(record_once, program)
    plain.process.send_signal(signal.SIGUSR2)
    wait_until(lambda: plain.do("signals") == 1, "the signal")
    plain.finish()

    flight = Flight(record_once, program, "--keep-last=1h")
    os.killpg(flight.process.pid, signal.SIGUSR2)
    assert flight.do("signals") == 1
    assert "saved" not in flight.finish().stderr


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGKILL])
def test_the_last_moments_and_the_fatal_signal_are_there(record, program, number):
    flight = Flight(record, program, "--keep-last=1h")
    late_ms = flight.do("late 100")
    run = flight.finish(-number, f"die {number.value}\n")
    assert run.info["complete"]
    assert_found(run, "late", late_ms)
    (marker,) = markers(run, "Fatal signal")
    assert marker["text"].startswith(f"{number.name}: ")


def test_save_on_a_child_that_dies(record_once, program):
    # cat never collects the child, so every kernel can tell how it died.
    script = f"echo die 6 > orders; {program('flight/obedient')} < orders & exec cat"
    process = record_once.launch("sh", "-c", script, options=["--save-on=fatal signal"])
    path = record_once.folder / "profile.1.tokay"
    wait_until(path.exists, "the snapshot")
    (marker,) = markers(Run(record_once.tokay, path), "Fatal signal")
    assert marker["text"] == "SIGABRT: Aborted"
    record_once.finish(process, input="")


def test_save_on_jank_keeps_the_last_snapshots(record_once, program):
    options = ["--keep-last=1s", "--save-on=jank>200ms", "--keep-snapshots=1"]
    flight = Flight(record_once, program, *options)
    for number in (1, 2):
        flight.do("stall 250")
        path = record_once.folder / f"profile.{number}.tokay"
        wait_until(path.exists, "the snapshot")
    janks = markers(Run(record_once.tokay, path), "Jank")
    assert max(jank["end_ms"] - jank["start_ms"] for jank in janks) >= 250
    assert "(Jank, " in flight.finish().stderr
    assert len(list(record_once.folder.glob("profile.*.tokay"))) == 1


def test_a_shorter_jank_takes_no_snapshot(record_once, program):
    flight = Flight(record_once, program, "--save-on=jank>1h")
    flight.do("stall 100")
    run = flight.finish()
    assert markers(run, "Jank")
    assert "saved" not in run.stderr


def test_any_run_of_parts_opens_and_they_never_overlap(record_once, program):
    flight = Flight(record_once, program, "--part-time=100ms")
    while record_once.path.read_bytes().count(MAGIC) < 4:
        flight.do("wander 100")
    whole = flight.finish()
    parts = [MAGIC + part for part in whole.path.read_bytes().split(MAGIC)[1:]]

    def opened(name, data):
        (record_once.folder / name).write_bytes(data)
        return Run(record_once.tokay, record_once.folder / name)

    def running_ms(run):
        return sum(thread["running_ms"] for thread in run.threads)

    runs = [opened(f"part{i}", part) for i, part in enumerate(parts)]
    assert all(run.info["complete"] for run in runs)
    assert sum(map(running_ms, runs)) == pytest.approx(running_ms(whole))
    durations = [run.info["duration_ms"] for run in runs]
    assert sum(durations) == pytest.approx(whole.info["duration_ms"], abs=2 * len(runs))
    assert "is ignored" in opened("gap", parts[0] + parts[2]).warnings
    for size in (1, 12, 20, len(parts[1]) // 2):
        cut = opened("cut", parts[0] + parts[1][:size])
        assert not cut.info["complete"]
        assert running_ms(cut) >= running_ms(runs[0])


def test_what_a_killed_recorder_leaves_opens(record_once, program):
    flight = Flight(record_once, program, "--keep-last=400ms")
    flight.do("early 100")
    wait_until(lambda: flight.do("late 100") and flight.now().total_ms("late"), "samples")
    wait_until(lambda: flight.do("late 100") and not flight.now().total_ms("early"), "a drop")
    flight.process.kill()
    assert flight.do("late 1") >= 1
    assert not flight.finish(-9).info["complete"]


@pytest.mark.parametrize(
    ("option", "complaint"),
    [
        ("--keep-last=0", "--keep-last: it must be more than 0"),
        ("--max-size=100", "--max-size: it must be at least 16K"),
        ("--save-on=>5ms", "--save-on: it needs a marker's name"),
        ("--save-on=jank>5 furlongs", "--save-on: "),
        ("--output=/dev/null", "needs a file"),
    ],
)
def test_wrong_options_are_refused_before_the_program_starts(record_once, option, complaint):
    run = record_once("echo", "ran", options=["--keep-last=1s", option], status=2)
    assert complaint in run.stderr
    assert not run.stdout
