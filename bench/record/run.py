"""What recording costs, beside perf and gperftools. docs/performance.md has the method."""

import argparse
import sys
from collections.abc import Callable

from harness import Report, scratch
from record import first_tree, memory, sample_cost, start_up


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench record --", description=__doc__)
    parser.add_argument(
        "--only", metavar="TEXT", default="", help="the parts with this in their name"
    )
    parser.add_argument("--rounds", type=int, default=30, help="of each interleaved comparison")
    parser.add_argument("--seconds", type=float, default=30, help="of each long recording")
    asked = parser.parse_args()

    with scratch() as folder:
        parts: dict[str, Callable[[], Report]] = {
            "cost-40": lambda: sample_cost.compare(folder, asked.rounds, 40),
            "cost-200": lambda: sample_cost.compare(folder, asked.rounds, 200),
            "tree": lambda: first_tree.compare(folder, asked.seconds),
            "true": lambda: start_up.record_true(folder, asked.rounds),
            "threads": lambda: start_up.create_threads(folder, asked.rounds),
            "memory": lambda: memory.compare(folder, asked.seconds),
        }
        chosen = [part for name, part in parts.items() if asked.only in name]
        if not chosen:
            parser.error(f"the parts are {', '.join(parts)}")
        return max(part().finish() for part in chosen)


if __name__ == "__main__":
    sys.exit(main())
