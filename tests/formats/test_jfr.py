"""Java Flight Recorder files: small ones made here, and the JDK's own against `jfr print`."""

import json
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from examples import jfr

STACKS = {"app.Main.main;app.Main.work": 2}


def test_samples_markers_and_values(opened):
    assert opened.stacks(jfr()) == STACKS
    assert opened.report("top", jfr(), "--value=allocated")["total"] == 4096
    assert opened.report("info", jfr())["interval_ms"] == 10
    assert opened.markers(jfr()) == [("ThreadPark", 7, 12, "app.Main")]
    out = opened.exported(jfr())
    assert out["threads"][0]["markers"]["data"][0]["timeout"] == 2000
    assert {5, 12} <= set(out["shared"]["frameTable"]["line"])


def test_each_chunk_has_its_own_constants_and_clock(opened):
    both = jfr() + jfr(1_700_000_001 * 10**9, "rest")
    assert opened.stacks(both, "--range=1000:") == {"app.Main.main;app.Main.rest": 2}
    assert len(opened.report("threads", both)["threads"]) == 1


def test_a_cut_file_keeps_what_is_whole(opened):
    for cut, total in [(jfr()[:-1], 1), (jfr() + jfr()[:80], 2), (jfr() + b"FL", 2)]:
        assert opened.report("top", cut)["total"] == total
        assert not opened.report("info", cut)["complete"]
    assert "JFR chunk at byte 0" in opened.refusal(jfr()[:80])
    assert "version 0.9" in opened.refusal(b"FLR\0\0\0\0\x09" + bytes(100))


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    if not shutil.which("jfr"):
        pytest.skip("there is no JDK")
    folder = tmp_path_factory.mktemp("jfr")
    subprocess.run(["javac", "-d", folder, Path(__file__).with_name("Recorded.java")], check=True)
    subprocess.run(["java", "-cp", folder, "Recorded", folder / "out.jfr"], check=True)
    summary = subprocess.check_output(["jfr", "summary", folder / "out.jfr"], text=True)
    assert int(re.search(r"Chunks: (\d+)", summary)[1]) > 1
    return folder / "out.jfr"


@pytest.fixture(scope="module")
def printed(recording):
    command = ["jfr", "print", "--json", "--stack-depth", "100", recording]
    return json.loads(subprocess.check_output(command))["recording"]["events"]


def name_of(frame):
    owner = re.sub(r"(\$\$Lambda|(?=\+0x)).*", r"\1", frame["method"]["type"]["name"])
    return f"{owner.replace('/', '.')}.{frame['method']['name']}"


def test_stacks_agree_with_the_jdk(opened, recording, printed):
    wanted = Counter()
    for sample in (e["values"] for e in printed if e["type"] == "jdk.ExecutionSample"):
        trace = sample["stackTrace"]
        names = [*map(name_of, trace["frames"]), *["(truncated)"] * trace["truncated"]]
        # The JDK's own reader garbles what lies above U+FFFF.
        thread = sample["sampledThread"]["javaName"].replace("\ufffd\ufffd", "😀")
        wanted[";".join([thread, *reversed(names)])] += 1
    assert any(stack.startswith("Wörker 😀;(truncated)") for stack in wanted)
    found = opened.stacks(recording.read_bytes(), "--by=thread")
    assert Counter({re.sub(r" \(\d+\);", ";", stack): n for stack, n in found.items()}) == wanted


def test_markers_agree_with_the_jdk(opened, recording, printed):
    found = opened.markers(recording.read_bytes())
    for kind in ["jdk.GarbageCollection", "jdk.ThreadSleep", "jdk.JavaMonitorWait", "example.Step"]:
        seconds = [float(e["values"]["duration"][2:-1]) for e in printed if e["type"] == kind]
        ours = [(end or start) - start for name, start, end, _ in found if kind.endswith(name)]
        assert seconds
        assert sorted(ours) == pytest.approx(sorted(1000 * s for s in seconds), abs=0.002)
    assert {text for name, *_, text in found if name == "example.Step"} == {"step 0", "step 1"}
