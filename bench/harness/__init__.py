"""What every benchmark shares. `./dev bench NAME` runs bench/NAME/run.py with this on its path.

times = interleave({"tokay": lambda: run(ours).seconds, "peer": lambda: run(theirs).seconds}, 10)
report = Report("Opening a file")
report.figure("tokay", median(times["tokay"]), seconds)
report.target("peer / tokay", ratio(times["peer"], times["tokay"]), at_least=8)
sys.exit(report.finish())
"""

from .estimates import Estimate, interleave, median, ratio
from .process import BUILD, ROOT, TOKAY, Command, Usage, peak_resident_bytes, run, scratch
from .report import Report, percent, plain, seconds, size, table, times

__all__ = [
    "BUILD",
    "ROOT",
    "TOKAY",
    "Command",
    "Estimate",
    "Report",
    "Usage",
    "interleave",
    "median",
    "peak_resident_bytes",
    "percent",
    "plain",
    "ratio",
    "run",
    "scratch",
    "seconds",
    "size",
    "table",
    "times",
]
