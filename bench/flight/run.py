"""The recorder's memory and file under --keep-last 10s, after one minute and at the end.

The program never repeats a stack, and starts a thread and a process every 10 ms of its CPU time.
An ordinary recording of the same program runs beside it. The full run is `-- --minutes 10`.
"""

import argparse
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

from harness import BUILD, TOKAY, Report, scratch, size

WINDOW_S = 10  # Each figure is the median of this long, which spans several parts.


class Recorder:
    def __init__(self, path: Path, *options: str) -> None:
        self.path = path
        program = BUILD / "tests" / "programs" / "flight" / "obedient"
        self.process = subprocess.Popen(
            [str(TOKAY), "record", "-q", "--rate=5000", "-o", str(path), *options, str(program)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.readings: list[tuple[float, int, int]] = []

    def work(self, elapsed_s: float) -> None:
        assert self.process.stdin
        assert self.process.stdout
        self.process.stdin.write(b"wander 20\n")
        self.process.stdout.readline()
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        resident = int(re.findall(r"^VmRSS:\s*(\d+)", status, re.MULTILINE)[0]) * 1024
        self.readings.append((elapsed_s, resident, self.path.stat().st_size))

    def at(self, end_s: float, column: int) -> float:
        return statistics.median(
            row[column] for row in self.readings if end_s - WINDOW_S <= row[0] <= end_s
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=2.5)
    minutes = parser.parse_args().minutes
    with scratch() as folder:
        flight = Recorder(folder / "flight.tokay", "--keep-last=10s")
        ordinary = Recorder(folder / "ordinary.tokay")
        start = time.monotonic()
        while (elapsed_s := time.monotonic() - start) < 60 * minutes:
            flight.work(elapsed_s)
            ordinary.work(elapsed_s)
            time.sleep(-(time.monotonic() - start) % 0.25)
        for recorder in (flight, ordinary):
            recorder.process.communicate()

    report = Report("The flight recorder")
    for column, what in ((1, "memory"), (2, "file")):
        for name, recorder in (("ordinary", ordinary), ("--keep-last 10s", flight)):
            for end in (1, minutes):
                figure = recorder.at(60 * end, column)
                report.figure(f"{name}: {what} after {end:g} min", figure, size)
        growth = flight.at(60 * minutes, column) / flight.at(60, column)
        most = 1.05 if what == "memory" else 1.25
        report.target(f"--keep-last 10s: {what}, end / 1 min", growth, at_most=most)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
