"""What is pulled equals what `tokay merge` makes of the same files, on both engines."""

import gzip
import json
import re
import subprocess
import sys
import time

import pytest

import examples
import examples_perf_data as perf_data
import gecko
from recording import long

DAY = 86400
# For a test whose statements the others already send to the current engine.
one_engine_in_ci = pytest.mark.parametrize(
    "fleet", ["two shards", long("current engine")], indirect=True
)


def assert_same_as_merge(fleet, files, *queries):
    fleet.run("push", *files)
    pulled, merged = fleet.pull(), fleet.folder / "merged.tokay"
    fleet.tokay.run("merge", *files, "-o", merged)
    for query in queries:
        wanted = fleet.nodes(merged, *query)
        assert wanted
        assert fleet.nodes(pulled, *query) == pytest.approx(wanted, rel=1e-9), query
    return pulled, merged


def test_every_format_and_rate_sums_as_merge_does(fleet, build):
    waits = subprocess.check_output([build / "tests/bin/formats_make_recording", "25000"])
    slow = gecko.profile(gecko.thread("main", [["main", "work"], ["main"]], interval=7), interval=7)
    contents = [waits, slow, examples.gecko(), examples.processed(), examples.cpuprofile()]
    contents += [examples.trace(), examples.jfr(), examples.speedscope(), examples.PERF]
    states = [[f"--state={state}"] for state in ("all", "blocked", "idle")]
    queries = [[], *states, ["--value=allocated"], ["--hide-platform"], ["--invert"]]
    queries.append(["--implementation=managed"])
    assert_same_as_merge(fleet, [fleet.write(content) for content in contents], *queries)


def test_memory_sums_as_merge_does(single, build):
    example = build / "tests/bin/memory_example"
    files = [single.write(subprocess.check_output([example, mib])) for mib in "12"]
    values = ["samples", "allocated", "allocations", "live", "peak", "page-faults"]
    assert_same_as_merge(single, files, *([f"--value={value}"] for value in values))


def test_the_categories_of_a_format_that_has_its_own_stay(single):
    files = [single.write(examples.gecko()), single.write(examples.cpuprofile())]
    assert_same_as_merge(single, files, ["--state=all"], ["--hide-platform"])


def test_real_profiles_sum_as_merge_does(cluster, shared):
    patterns = ["samply-*ated.processed.json.gz", "perf-*.txt.gz", "*.jfr", "*.pb.gz", "*.folded"]
    files = [path for pattern in patterns for path in (shared / "corpus").glob(pattern)]
    assert_same_as_merge(cluster, files, [], ["--value=inuse_space"])


def test_recordings_keep_their_lines_build_id_and_command(single):
    files = [single.folder / f"{rate}.tokay" for rate in (1000, 200)]
    for path in files:
        work = [sys.executable, "-S", "-c", "sum(i * i for i in range(1_500_000))"]
        single.tokay.run("record", "-o", path, "--rate", path.stem, *work)
    pulled, merged = assert_same_as_merge(single, files, [], ["--state=all"])

    def costs(path):
        report = single.tokay.json("annotate", path, "_PyEval_EvalFrameDefault", "--asm")
        return {row["address"]: row["total"] for row in report["functions"][0]["instructions"]}

    assert costs(pulled) == pytest.approx(costs(merged))
    single.tokay.run("diff", merged, pulled, "--fail-above=0.001")
    listed = single.list("--command=range(1_500")
    notes = subprocess.check_output(["readelf", "-n", sys.executable], text=True)
    assert [f"Build ID: {row['build_id']}\n" in notes for row in listed] == [True, True]
    assert len(single.list("--build-id", listed[0]["build_id"][:8].upper())) == 2
    assert single.list("--build-id=x") == single.list("--command=absent") == []


def test_a_binary_that_was_missing_can_be_named_after_a_pull(single):
    program = single.folder / "app"
    source = "int main(void) { return 0; }"
    link = ["-no-pie", f"-Wl,--build-id=0x{'ab' * 20}", "-o", program]
    subprocess.run(["cc", "-xc", "-", *link], input=source, text=True, check=True)
    symbols = subprocess.check_output(["nm", program], text=True)
    address = int(re.search(r"(\w+) T main", symbols)[1], 16)
    event = perf_data.Event()
    records = [event.mmap("/nowhere/app", 0x400000, 0x10000), event.sample(1, address)]
    single.push(perf_data.file([event], records, perf_data.build_ids({"/nowhere/app": "ab" * 20})))
    pulled = single.pull()
    single.tokay.run("symbolicate", pulled, "--symbols", single.folder)
    assert [row["name"] for row in single.tokay.json("top", pulled)["functions"]] == ["main"]


@one_engine_in_ci
def test_threads_pools_states_and_time_survive(fleet):
    def profile(work, start_s):
        main = gecko.thread(
            "main", [["early"]] * 10 + [["idle"]] * 10 + [[work]] * 5, interval=1000
        )
        workers = [gecko.thread(f"io-{i}", [["io"]] * i, tid=1 + i, interval=1000) for i in (1, 2)]
        made = gecko.profile(main, *workers, interval=1000)
        made["meta"]["startTime"] = start_s * 1000
        return made

    fleet.push(profile("a", 1_700_000_000))
    fleet.push(profile("b", 1_700_000_060))
    pulled = fleet.pull()
    threads = fleet.tokay.json("threads", pulled)["threads"]
    assert sorted((t["name"], t["pool"], t["running_ms"], t["idle_ms"]) for t in threads) == [
        ("io-1", "io", 2000, 0),
        ("io-2", "io", 4000, 0),
        ("main", None, 30_000, 20_000),
    ]

    def during(path, span):
        top = fleet.tokay.json("top", path, "--threads=main", "--state=all", "--range", span)
        return {row["name"]: row["total"] for row in top["functions"]}

    assert during(pulled, "0:10s") == during(pulled, "60s:70s") == {"early": 10}
    assert during(pulled, "10s:60s") == {"idle": 10, "a": 5}
    assert during(pulled, "80s:") == {"b": 5}
    assert during(fleet.pull("--step=1m"), "0:1m") == {"early": 10, "idle": 10, "a": 5}
    info = fleet.tokay.json("info", pulled)
    assert (info["start_unix_ms"], info["duration_ms"]) == (1_700_000_000_000, 84_000)


def test_a_wait_is_shared_among_its_slices(single, build):
    recording = single.write(subprocess.check_output([build / "tests/bin/formats_make_recording"]))
    long = single.write(
        subprocess.check_output([build / "tests/bin/formats_make_recording", "4500"])
    )
    single.run("push", long, "--step=1s", "--tag=long=1")
    single.run("push", recording)
    pulled = single.pull("--tag=long=1")
    for span in "0:1s", "1s:3s", "4s:":
        query = ["--state=all", "--range", span]
        assert single.nodes(pulled, *query) == pytest.approx(single.nodes(long, *query))


def test_losses_are_counted_in_samples_and_warnings_come_along(single):
    single.push("(truncated);f 30\nmain 70\nno count here\n")
    info = single.tokay.json("info", single.pull())
    assert (info["quality"]["truncated"], info["sample_count"], info["rate_hz"]) == (30, 100, 0)
    assert not info["complete"]
    assert "no count here" in info["warnings"][0]


def test_filters(fleet):
    now = int(time.time())
    fleet.push("a 1\n", "--host=one", "--tag=release=1", "--tag=zone=x", "--time=2024-02-29 12:00Z")
    fleet.push("a 10\n", "--host=two", "--tag=release=2", "--tag=zone=x", f"--time=@{now - DAY}")
    fleet.push("a 100\n", "--host=three", "--tag=release=2")
    totals = {
        "--tag=release=2 --tag=zone=x": 10,
        "--tag=zone!=x": 100,
        "--host=one --host=three": 101,
        "--host=!one": 110,
        "--since=2d --until=1h": 10,
        "--since=2024-02-29T13:00:00+01:00 --until=2024-02-29T12:00:01Z": 1,
        "--since=2024-02-29T12:00:01Z": 110,
    }
    for flags, total in totals.items():
        assert sum(row["total"] for row in fleet.list(*flags.split())) == total, flags
    assert fleet.total("--host=!one") == 110
    assert fleet.list("--until=2024-02-29T07:00", env={"TZ": "EST5"}) == []
    assert len(fleet.list("--until=2024-02-29T07:01", env={"TZ": "EST5"})) == 1
    assert [row["host"] for row in fleet.list("--limit=2")] == ["two", "three"]
    text = fleet.run("list", "--limit=1").stdout
    assert text.startswith("3 recordings\n")
    assert "100 samples  three  release=2\n" in text
    assert "no recording matches" in fleet.refusal("pull", "--tag=a=b", "-o", fleet.folder / "no")
    assert not (fleet.folder / "no").exists()


def test_v4_tags_and_names_stay_text(fleet):
    texts = ["') OR 1 = 1 --", "\\'; DROP TABLE samples", "%s{a}`\n\x1b[2Jé", "DB::Exception: a"]
    for i, text in enumerate(texts):
        made = gecko.profile(gecko.thread(text, [[*gecko.HOSTILE, text]] * (i + 1)))
        fleet.push(made, f"--tag=k={text}", f"--host={text}")
    for i, text in enumerate(texts):
        (row,) = fleet.list(f"--tag=k={text}", f"--host={text}")
        assert (row["total"], row["tags"], row["host"]) == (i + 1, [f"k={text}"], text)
    assert "\x1b" not in fleet.run("list").stdout
    names = {row["name"] for row in fleet.tokay.json("top", fleet.pull())["functions"]}
    assert names == {*gecko.HOSTILE, *texts}


def test_v1_a_stack_100000_deep_is_stored_in_few_rows(cluster):
    frames = [f"f{i % 7}" for i in range(100_000)]
    depths = [1, 15, 16, 17, 256, 4097, 99_999, 100_000]
    source = cluster.write("".join(f"{';'.join(frames[:depth])} {depth}\n" for depth in depths))
    cluster.run("push", source)
    nodes = cluster.tokay.json("tree", cluster.pull())["nodes"]
    assert [(n["depth"] + 1, n["self"]) for n in nodes if n["self"]] == [(d, d) for d in depths]
    assert [node["name"] for node in nodes] == frames
    assert int(cluster.sql("SELECT sum(length(frames)) FROM DB.stacks")) < 120_000


@one_engine_in_ci
def test_stacks_and_recordings_are_stored_once(fleet):
    text = json.dumps(gecko.of_stacks(["a", "b"], ["a", "c"]))
    fleet.run("push", fleet.write(text), fleet.write(text))
    again = fleet.push(gzip.compress(text.encode()), "--tag=other=1").stderr
    assert "1 was there already" in again
    fleet.push(gecko.of_stacks(["a", "c"], ["a", "b"], ["a", "b"]))
    tables = ["frames", "stacks", "lanes", "recordings"]
    assert [int(fleet.sql(f"SELECT count() FROM DB.{table}")) for table in tables] == [3, 2, 1, 2]
    assert fleet.total() == 5


@one_engine_in_ci
def test_equal_content_from_another_host_or_time_is_another_recording(fleet):
    then = f"--time=@{int(time.time()) - DAY}"
    pushes = [[], ["--host=a"], ["--host=b"], ["--host=a", then], [then]]
    for flags in pushes * 2:
        fleet.push("main 1\n", *flags)
    assert (len(fleet.list()), fleet.total()) == (5, 5)
    assert fleet.total("--host=a") == 2


def test_a_pulled_file_is_not_added_to_its_own_recordings(single):
    single.push("main 1\n")
    single.push("main 2\n")
    pulled = single.pull()
    assert "would count twice" in single.run("push", pulled).stderr
    assert single.total() == 3
    single.sql("TRUNCATE TABLE DB.recordings")
    for _ in range(2):
        assert "twice" not in single.run("push", pulled).stderr
    assert single.total() == 3


def test_a_row_that_is_known_by_its_content_alone_still_counts_once(single):
    # As the first release stored it, whatever --host and --time said.
    single.push("main 1\n")
    (row,) = single.list()
    again = f"--host={row['host']}", f"--time=@{row['start_unix_ms'] // 1000:.0f}"
    assert "was there already" in single.push("main 1\n", *again).stderr
    assert single.total() == 1
