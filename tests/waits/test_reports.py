"""The commands on a recording with known waits, which tests/support/write_waits.c describes."""

import subprocess

import pytest

from recording import BUILD, TESTS, Run

TOKAY = BUILD / "bin" / "tokay"
LOCK = {
    "kind": "mutex",
    "object": "db::cache+0x28",
    "total_ms": 700,
    "count": 1,
    "waiters": [{"thread": "app", "function": "save", "total_ms": 700}],
    "ended_by": [{"thread": "holder", "function": "refresh", "total_ms": 700}],
}
PATH = {
    ("deflate",): 400,
    ("main", "save"): 200,
    ("refresh", "store"): 200,
    ("main", "parse"): 100,
    ("refresh", "prepare"): 100,
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    path = tmp_path_factory.mktemp("waits") / "made.tokay"
    path.write_bytes(subprocess.check_output([BUILD / "tests" / "bin" / "write_waits"]))
    return Run(TOKAY, path)


def text(*words):
    done = subprocess.run([TOKAY, *words], capture_output=True, text=True, check=True)
    return "\n".join(" ".join(line.split()) for line in done.stdout.splitlines())


def exported(run, name, *options):
    text("export", run.path, *options, "-o", run.path.with_name(name))
    return Run(TOKAY, run.path.with_name(name))


def test_json_ranks_the_objects(made):
    report = made.json("waits")
    assert list(report) == ["waits"]
    assert report["waits"][0] == LOCK
    assert [(wait["kind"], wait["object"], wait["total_ms"]) for wait in report["waits"][1:5]] == [
        ("unknown", "(unknown object)", 650),
        ("pipe", "pipe:[7] with gzip (pid 106)", 400),
        ("socket", "10.1.2.3:5000 -> 10.9.8.7:443", 300),
        ("mutex", "savings", 150),
    ]
    assert report["waits"][3]["ended_by"] == []


def test_text_has_the_figures_the_stacks_and_what_is_not_known(made):
    report = text("waits", made.path, "--stacks")
    assert "700 ms 1 700 ms 700 ms mutex db::cache+0x28\n700 ms waiter save in app" in report
    assert "700 ms ended by refresh in holder (tid 101)\npthread_mutex_unlock\nrefresh\n" in report
    assert "300 ms ended by not known" in report
    assert "150 ms waits for right (tid 105)" in report
    assert report.index("payroll") < report.index("\nIdle") < report.index("(unknown object)")


def test_the_critical_path_is_the_main_threads_unless_others_are_chosen(made):
    assert made.stacks("--critical-path") == PATH
    assert made.stacks("--critical-path", "--threads", "bystander") == {("spin",): 1000}
    assert "on the critical path of app (tid 100)" in text("top", made.path, "--critical-path")


def test_info_names_the_deadlock(made):
    assert (
        "Deadlock of 2 threads, from 900 ms to the end:\n"
        "left (tid 104) waits in debit for mutex savings, held by right (tid 105)\n"
        "right (tid 105) waits in credit for mutex <b>checking</b>, held by left (tid 104)"
    ) in text("info", made.path)
    (deadlock,) = made.info["deadlocks"]
    assert [step["thread"] for step in deadlock["cycle"]] == ["left", "right"]


def test_exports_and_merges_keep_the_waits(made):
    assert exported(made, "whole.tokay").json("waits") == made.json("waits")
    assert exported(made, "part.tokay", "--range", ":900").json("waits")["waits"][0] == LOCK
    assert exported(made, "path.tokay", "--critical-path").stacks("--state", "all") == PATH
    assert exported(made, "path.folded", "--critical-path").json("tree")["total"] == 1000
    merged = made.path.with_name("merged.tokay")
    text("merge", made.path, made.path, "-o", merged)
    assert Run(TOKAY, merged).stacks("--critical-path") == {k: 2 * ms for k, ms in PATH.items()}


@pytest.mark.parametrize("query", [[], ["--by", "wait"]])
def test_strip_private_keeps_the_waits_and_drops_paths_and_addresses(made, query):
    stripped = exported(made, "stripped.tokay", "--strip-private", *query)
    assert stripped.json("waits")["waits"][0] == LOCK
    shown = text("waits", stripped.path) + text("tree", stripped.path, "--state", "all")
    assert "<socket " in shown
    assert "10.9.8.7" not in shown
    assert "payroll" not in shown


def test_a_version_1_file_has_its_time_under_no_object():
    old = Run(TOKAY, TESTS / "compatibility" / "recordings" / "version-1.tokay")
    (waits,) = old.json("waits")["waits"]
    asleep_ms = sum(thread["blocked_ms"] + thread["idle_ms"] for thread in old.threads)
    assert (waits["kind"], waits["ended_by"]) == ("unknown", [])
    assert waits["total_ms"] == pytest.approx(asleep_ms)
    assert old.stacks("--critical-path", "--threads", "*") == pytest.approx(
        old.stacks("--state", "all")
    )


@pytest.mark.parametrize("form", ["firefox", "perfetto"])
def test_other_formats_get_a_flow_from_each_wait_to_its_waker(made, form):
    markers = exported(made, form, "--to", form).json("markers", "--stacks")["markers"]
    wait, wake = (marker for marker in markers if marker["text"] == "mutex db::cache+0x28")
    assert (wait["name"], wait["thread"], wait["start_ms"], wait["end_ms"]) == ("Wait", 0, 100, 800)
    assert (wake["name"], wake["thread"], wake["start_ms"]) == ("Wake", 1, 800)
    flows = [[f["value"] for f in m["fields"] if f["type"] == "flow"] for m in (wait, wake)]
    assert flows[0] == flows[1] != []


def test_explain_names_the_deadlock_and_the_costliest_waits_holder(made):
    deadlock, *others = made.json("explain")["findings"]
    assert (deadlock["kind"], deadlock["amount"], deadlock["count"]) == ("deadlock", 200, 2)
    assert "left (tid 104) waits in debit for mutex savings, held by right" in deadlock["text"]
    wait = next(finding for finding in others if finding["kind"] == "wait")
    assert (wait["object"], wait["waker_function"]) == ("db::cache+0x28", "refresh")
    assert wait["text"].endswith("the holder is refresh in thread holder (tid 101).")


def test_a_wait_keeps_its_object_and_waker_across_segments(record_once, program):
    run = record_once(program("waits/wakers"), "mutex", options=["--part-time", "100ms"])
    (lock,) = (row for row in run.json("waits")["waits"] if row["object"] == "ledger_lock")
    assert (lock["count"], lock["ended_by"][0]["function"]) == (1, "wake_mutex")
    assert lock["total_ms"] == pytest.approx(run.said["mutex"], rel=0.1)
    assert run.total_ms("let_it_wait", "--critical-path") > lock["total_ms"] / 2
