"""Exporting to .tokay or HTML, and opening the result, changes no report."""

import base64
import gzip
import os
import random
import re
import subprocess

import pytest

from recording import TESTS

SEEDS = int(os.environ.get("TOKAY_ROUND_TRIP_SEEDS", "3"))
REPORTS = [
    ["info"],
    ["threads"],
    ["tree"],
    ["top"],
    ["markers", "--stacks"],
    ["markers", "--stats"],
]
CORPUS = [
    "go-codec-cpu.pb.gz",
    "public/fxp-hello.cjs-20231120T211435.cpuprofile",
    "public/fxp-graphviz.perf.gz",
]


def round_trip(tokay, path, folder, form):
    out = folder / f"again.{form}"
    tokay.run("export", path, "-o", out)
    if form == "html":
        packed = re.search(r'id="tokay-recording">([^<]*)', out.read_text())[1]
        out = folder / "from-page.tokay"
        out.write_bytes(gzip.decompress(base64.b64decode(packed)).split(b"\0", 1)[1])
    return out


def random_query(rng, tokay, path):
    functions = tokay.json("top", path, "--state=all", "--limit=12")["functions"]
    function = rng.choice(functions)
    duration_ms = tokay.json("info", path)["duration_ms"]
    start_ms, end_ms = sorted(rng.uniform(0, duration_ms) for _ in range(2))
    options = [
        f"--state={rng.choice(['all', 'blocked', 'idle,running'])}",
        f"--range={start_ms:.3f}:{end_ms + 1:.3f}",
        f"--by={rng.choice(['thread', 'pool', 'process', 'state'])}",
        f"--{rng.choice(['focus', 'merge', 'drop', 'collapse'])}={function['name']}",
        f"--focus-category={function['category']}",
        "--hide-platform",
        "--invert",
        "--during=Jank",
    ]
    return rng.sample(options, rng.randint(1, 3))


def assert_same_reports(tokay, path, folder, seed):
    def report(file, *args):
        done = tokay.run(args[0], file, *args[1:], "--json", status=None)
        # An export is in tokay's format, whatever it came from.
        return done.returncode, re.sub(r'"format":"[^"]*"', "", done.stdout)

    rng = random.Random(seed)
    questions = REPORTS + [rng.choice(REPORTS[1:]) + random_query(rng, tokay, path) for _ in "1234"]
    answers = [report(path, *question) for question in questions]
    assert sum(status == 0 for status, _ in answers) >= len(REPORTS)
    for form in ("tokay", "html"):
        again = round_trip(tokay, path, folder, form)
        for question, answer in zip(questions, answers, strict=True):
            assert report(again, *question) == answer, f"seed {seed}, {form}: {question}"


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_recordings(tokay, build, tmp_path, seed):
    path, maker = tmp_path / "random.tokay", build / "tests" / "bin" / "server_make_recording"
    subprocess.run([maker, path, str(seed), "a.c", "host", "user"], check=True, capture_output=True)
    assert_same_reports(tokay, path, tmp_path, seed)


def test_a_recording_with_labels_pools_and_janks(tokay, record_once, build_program, prefix):
    libraries = f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-ltokay"
    run = record_once(build_program("export/labelled.c", f"-I{TESTS.parent}/include", *libraries))
    categories = {row["name"]: row["category"] for row in run.json("top")["functions"]}
    assert (categories["query"], categories["draw"]) == ("Database", "Program")
    assert any(marker["text"] for marker in run.json("markers")["markers"])
    for seed in range(SEEDS):
        assert_same_reports(tokay, run.path, record_once.folder, seed)


@pytest.mark.parametrize("name", CORPUS)
def test_imported_profiles(tokay, shared, tmp_path, name):
    assert_same_reports(tokay, shared / "corpus" / name, tmp_path, name)
