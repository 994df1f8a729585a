"""`tokay fleet pull` beside `tokay merge` of the same files, and what the server stores.

Arguments: the numbers of recordings, by default 1000 and 10000. Each has 10,000 samples, drawn from
a real recording of sqlite3 or of python3. One clickhouse-server runs on the same machine.
"""

import json
import os
import sys
import time
from pathlib import Path

from fleet import clickhouse
from harness import (
    BUILD,
    TOKAY,
    Report,
    Usage,
    interleave,
    median,
    ratio,
    run,
    scratch,
    seconds,
    size,
)

SAMPLES = 10_000
ROUNDS = 15  # For 1,000 recordings.
FEWEST_ROUNDS = 3
SQL = """CREATE TABLE t AS WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c LIMIT 2e6)
SELECT x, hex(randomblob(20)) h FROM c; CREATE INDEX i ON t(h); SELECT count(DISTINCT h) FROM t"""
PYTHON = """import ast, json, pathlib, re, time
while time.process_time() < 5:
    for path in list(pathlib.Path(ast.__file__).parent.glob("*.py"))[:20]:
        json.loads(json.dumps(re.findall(r"\\w+", ast.dump(ast.parse(path.read_text())))))"""


def make_recordings(folder: Path, count: int) -> None:
    programs = {"sqlite3": [":memory:", SQL], "/usr/bin/python3": ["-c", PYTHON]}
    sources = [folder / f"source-{i}" for i in range(len(programs))]
    for source, (program, arguments) in zip(sources, programs.items(), strict=True):
        run([TOKAY, "record", "-q", "-o", source, program, *arguments])
    run([BUILD / "tests" / "bin" / "bench_fleet_resample", folder, count, *sources])


def cpu_seconds(server: clickhouse.Server) -> float:
    assert server.process
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def tree(path: Path) -> list[tuple[int, str, float]]:
    nodes = json.loads(run([TOKAY, "tree", path, "--json"]).stdout)["nodes"]
    return sorted((node["depth"], node["name"], node["total"]) for node in nodes)


def measure_push(report: Report, folder: Path, server: clickhouse.Server, names: range) -> None:
    before = cpu_seconds(server)
    push = run([TOKAY, "fleet", "push", "--url", server.url, *names], cwd=folder)
    # A server on the same two cores would otherwise merge its parts during the pulls.
    while clickhouse.sql(server.url, "SELECT count() FROM system.merges") != "0":
        time.sleep(0.2)
    spent = cpu_seconds(server) - before
    report.figure("push: CPU a recording, client", push.cpu_seconds / len(names), seconds)
    report.figure("push: CPU a recording, server", spent / len(names), seconds)


def measure_storage(report: Report, folder: Path, server: clickhouse.Server, count: int) -> None:
    def total(column: str, table: str = "%") -> float:
        parts = f"system.parts WHERE active AND database = 'tokay' AND table LIKE '{table}'"
        return float(clickhouse.sql(server.url, f"SELECT sum({column}) FROM {parts}"))

    files = sum((folder / str(name)).stat().st_size for name in range(count))
    report.figure("Distinct stacks", total("rows", "stacks"))
    report.figure("Rows of samples, a recording", total("rows", "samples") / count)
    report.figure("Stored, a sample", total("bytes_on_disk") / count / SAMPLES, size)
    report.figure(
        "Stored, a row", total("bytes_on_disk", "samples") / total("rows", "samples"), size
    )
    report.figure("In the files, a sample", files / count / SAMPLES, size)


def measure_pull(report: Report, folder: Path, server: clickhouse.Server, count: int) -> None:
    server_cpu: list[float] = []

    def pull() -> Usage:
        before = cpu_seconds(server)
        command = [TOKAY, "fleet", "pull", "--url", server.url, "-o", "pulled"]
        usage = run(list(map(str, command)), cwd=folder, memory=True)
        server_cpu.append(cpu_seconds(server) - before)
        return usage

    def merge() -> Usage:
        return run([TOKAY, "merge", *range(count), "-o", "merged"], cwd=folder, memory=True)

    pull()
    rounds = max(FEWEST_ROUNDS, ROUNDS * 1000 // count)
    usages = interleave({"pull": pull, "merge": merge}, rounds, warm_up=0)
    if tree(folder / "pulled") != tree(folder / "merged"):
        sys.exit("the pulled tree is not the merged one")
    times = {name: [usage.seconds for usage in each] for name, each in usages.items()}
    for name, each in usages.items():
        report.figure(name, median(times[name]), seconds)
        report.figure(f"{name}: CPU, client", median([u.cpu_seconds for u in each]), seconds)
        report.figure(f"{name}: peak memory", max(u.peak_bytes for u in each), size)
    report.figure("pull: CPU, server", median(server_cpu[1:]), seconds)
    both = [u.cpu_seconds + s for u, s in zip(usages["pull"], server_cpu[1:], strict=True)]
    merging = [usage.cpu_seconds for usage in usages["merge"]]
    report.figure("merge / pull, in CPU time with the server's", ratio(merging, both))
    report.target("merge / pull", ratio(times["merge"], times["pull"]), at_least=10)


def main() -> int:
    counts = sorted(map(int, sys.argv[1:])) or [1000, 10_000]
    status = 0
    with scratch() as folder, clickhouse.shards(folder, 1) as (server,):
        make_recordings(folder, counts[-1])
        run([TOKAY, "fleet", "init", "--url", server.url])
        for pushed, count in zip([0, *counts], counts, strict=False):
            report = Report(f"A fleet of {count:,} recordings")
            measure_push(report, folder, server, range(pushed, count))
            measure_pull(report, folder, server, count)
            measure_storage(report, folder, server, count)
            status |= report.finish()
    return status


if __name__ == "__main__":
    sys.exit(main())
