"""Ten minutes at 10 kHz with each collector, on three JDKs at once. TOKAY_STRESS_S shortens it."""

import os
import signal

import pytest

from jvm.java import Programs, check_stress
from recording import PATIENCE_S, Recorder

SECONDS = int(os.environ.get("TOKAY_STRESS_S", "600"))


@pytest.mark.parametrize("collector", ["G1", "Parallel", "Z"])
def test_no_crash_and_no_hang(record_once, prefix, folder, jdk_of, collector):
    started = []
    for version in (17, 21, 25):
        place = folder / str(version)
        place.mkdir()
        place.chmod(0o777)
        recorder = Recorder(prefix, place, record_once.sampler)
        flags = [f"-XX:+Use{collector}GC", "-Xmx256m", "-XX:ReservedCodeCacheSize=8m"]
        quiet = ["-Xlog:disable", "-XX:-PrintWarnings"]
        command = Programs(jdk_of(version), place)(*flags, *quiet, "Stress", SECONDS)
        started.append((version, recorder, recorder.launch(*command, options=["--rate", 10000])))

    try:
        for _, _, process in started:
            process.wait(SECONDS + PATIENCE_S)
    finally:
        for _, _, process in started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    runs = [(version, recorder.finish(process, None)) for version, recorder, process in started]
    for version, run in runs:
        assert run.status == 0, f"JDK {version}: {run.stdout}{run.stderr}"
        seconds = sum(thread["running_ms"] for thread in run.threads) / 1000
        print(f"JDK {version}: {seconds:.0f} s of CPU, {run.info['quality']}, {run.said}")
        check_stress(run)
