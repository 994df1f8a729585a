"""What watching waits and event loops costs. docs/performance.md has the method."""

import argparse
import sys

from harness import scratch
from waits import sleepers, throughput


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench waits --", description=__doc__)
    parser.add_argument("--only", choices=["sleepers", "redis"], help="one of the two parts")
    parser.add_argument("--seconds", type=float, default=10, help="of watching the sleepers")
    parser.add_argument("--rounds", type=int, default=30, help="of the comparison on Redis")
    parser.add_argument("--requests", type=int, default=40000, help="in each of its runs")
    asked = parser.parse_args()

    status = 0
    with scratch() as folder:
        if asked.only != "redis":
            status |= sleepers.measure(folder, asked.seconds).finish()
        if asked.only != "sleepers":
            status |= throughput.compare(folder, asked.rounds, asked.requests).finish()
    return status


if __name__ == "__main__":
    sys.exit(main())
