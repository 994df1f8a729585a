"""tokay explain, on programs with one planted fault each and on healthy ones."""

import shlex

import pytest


@pytest.fixture
def explained(record_once, program, tokay):
    """Records a mode of programs/faults.c, and checks each finding against its command."""

    def explain(mode, jank="1h"):
        run = record_once(program("report/faults"), mode, options=[f"--jank={jank}"])
        findings = run.json("explain")["findings"]
        text = tokay.run("explain", run.path).stdout
        assert len(text.splitlines()) <= 24
        for finding in findings:
            assert f"{finding['title']}: {finding['text']}\n   {finding['command']}\n" in text
            assert shown_by_command(tokay, finding) == pytest.approx(finding["amount"], rel=0.05)
        # Other programs on this machine may keep any of these from the CPU.
        kept = [each for each in findings if each["kind"] != "ready" or mode == "crowd"]
        return kept, text

    return explain


def shown_by_command(tokay, finding):
    report = tokay.json(*shlex.split(finding["command"])[1:])
    if finding["kind"] == "memory":
        (memory,) = (row for row in report["counters"] if row["name"] == "Resident memory")
        return memory["last"] - memory["first"]
    return report["total"] * report["interval_ms"]


@pytest.mark.parametrize(
    ("mode", "expected", "words"),
    [
        ("hot", {"kind": "hot_code", "function": "rebuild_index"}, "% of the CPU time"),
        ("lock", {"kind": "wait", "function": "update_cache"}, "waits for a lock"),
        ("sleep", {"kind": "wait", "function": "fetch_settings"}, "sleeps in usleep"),
        ("leak", {"kind": "memory"}, "grows steadily"),
        ("starved", {"kind": "starved_pool", "pool": "worker", "count": 4}, "main thread is busy"),
        ("idle-pool", {"kind": "idle_pool", "pool": "worker"}, "wait for work"),
        ("crowd", {"kind": "ready"}, "for a CPU"),
    ],
)
def test_a_planted_fault_is_found(explained, mode, expected, words):
    findings, text = explained(mode)
    assert findings, text
    assert expected.items() <= findings[0].items(), text
    assert words in findings[0]["text"]
    assert all(each["kind"] == "hot_code" for each in findings[1:]), text


def test_the_worst_jank_is_found_with_its_culprit(explained):
    findings, text = explained("jank", jank="200ms")
    assert (findings[0]["kind"], findings[0]["function"]) == ("jank", "rebuild_index"), text
    assert findings[0]["amount"] >= 250
    assert findings[0]["callers"] == ["stall_once", "event_loop", "main"]


@pytest.mark.parametrize("mode", ["even", "joined", "server", "warm-up"])
def test_a_healthy_program_has_no_finding(explained, mode):
    findings, text = explained(mode)
    assert findings == [], text


def test_callers_are_named_as_far_as_most_of_the_cost_shares_them(tokay, folded):
    path = folded("a;com.x.Db.load;hash 45\nb;com.x.Db.load;std::sort;hash 45\nmain;hash 10\n")
    (finding,) = tokay.json("explain", path)["findings"]
    assert finding["text"].startswith("hash (mostly under Db.load) accounts for 100 samples")


def test_it_says_so_when_nothing_stands_out(tokay, folded):
    path = folded("".join(f"main;step{i};memcpy@plt {100 + i}\n" for i in range(8)))
    assert tokay.run("explain", path).stdout.endswith(
        "Nothing stands out. The hottest function of the program's own is step7, with 107 "
        "samples, 12.9% of the total. The profile says nothing of waits or resident memory.\n"
    )
    assert tokay.json("explain", path)["findings"] == []


def test_a_finding_keeps_the_query_and_quotes_its_names(tokay, gecko):
    name = "a<T>::'q' \x1b[2J$(x)"
    path = gecko(("One", [["main", "idle"]] * 300), ("Two", [["main", f"{name} (in app)"]] * 200))
    (finding,) = tokay.json("explain", path, "--threads=Two", "--range=50:")["findings"]
    assert (finding["function"], finding["amount"]) == (name, 150)
    assert finding["query"].startswith("threads=Two&range=50:&innermost=")
    assert "\x1b" not in tokay.run("explain", path).stdout
