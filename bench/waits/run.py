"""What watching waits and event loops costs. docs/performance.md has the method."""

import argparse
import sys

from harness import scratch
from waits import locks, postgres, sleepers, throughput

PARTS = ["sleepers", "locks", "redis", "postgres"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench waits --", description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="one of the parts")
    parser.add_argument("--seconds", type=float, default=10, help="of watching the sleepers")
    parser.add_argument("--rounds", type=int, default=60, help="of each comparison")
    parser.add_argument("--requests", type=int, default=10000, help="in each run on Redis")
    asked = parser.parse_args()

    status, parts = 0, [asked.only] if asked.only else PARTS
    with scratch() as folder:
        if "sleepers" in parts:
            status |= sleepers.measure(folder, asked.seconds).finish()
        if "locks" in parts:
            status |= locks.compare(folder, asked.rounds).finish()
        if "redis" in parts:
            status |= throughput.compare(folder, asked.rounds, asked.requests).finish()
        if "postgres" in parts:
            status |= postgres.compare(asked.rounds).finish()
    return status


if __name__ == "__main__":
    sys.exit(main())
