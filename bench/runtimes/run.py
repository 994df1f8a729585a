"""What script frames cost Node and Python: CPU time with them, over that without."""

import shutil
import sys
from functools import partial

from harness import ROOT, TOKAY, Report, interleave, ratio, run, scratch, times

CALLS = "def f(n): return n if n < 2 else f(n - 1) + f(n - 2)\nf(30)"
PARSING = (
    "import ast, typing\nfor _ in range(3): ast.unparse(ast.parse(open(typing.__file__).read()))"
)
SCRIPT = "const f = n => n < 2 ? n : f(n - 1) + f(n - 2); f(36)"
# The program prints its own CPU time, since the harness would count tokay's too.
PYTHON_CLOCK = "\nimport time; print(time.process_time())"
NODE_CLOCK = "; const c = process.cpuUsage(); console.log((c.user + c.system) / 1e6)"


def cpu_seconds(command: list[str]) -> float:
    return float(run(command).stdout)


def main() -> int:
    python = sys.executable if sys.version_info >= (3, 12) else ROOT / "build/tools/bin/python3.12"
    programs = {
        "Python, nothing but calls": [str(python), "-c", CALLS + PYTHON_CLOCK],
        "Python, parsing and printing source": [str(python), "-c", PARSING + PYTHON_CLOCK],
        "Node, starting": ["node", "-e", NODE_CLOCK],
        "Node, nothing but calls": ["node", "-e", SCRIPT + NODE_CLOCK],
    }
    report = Report("Script frames")
    with scratch() as folder:
        record = [str(TOKAY), "record", "-q", "-o", str(folder / "profile.tokay")]
        for name, program in programs.items():
            if not shutil.which(program[0]):
                print(f"{name}: there is no {program[0]}", file=sys.stderr)
                continue
            ways = {"with": record, "without": [*record, "--no-script-frames"]}
            taken = interleave(
                {way: partial(cpu_seconds, [*ways[way], *program]) for way in ways}, 7
            )
            report.figure(name, ratio(taken["with"], taken["without"]), times)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
