"""What recording costs Node and Python. `./dev bench runtimes -- ROUNDS` sets the rounds."""

import sys

from harness import Report
from runtimes import node, python


def main() -> int:
    report = Report("Node and Python")
    for runtime in (node, python):
        runtime.measure(report, *map(int, sys.argv[1:]))
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
