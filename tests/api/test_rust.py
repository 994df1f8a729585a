"""The crate, built offline from Debian's crates."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from described import counter_values, markers, paths_to
from heap.allocations import EVERY_CALL, bytes_by_function
from recording import BUILD, TESTS

CRATE = TESTS.parent / "bindings" / "rust"

pytestmark = pytest.mark.skipif(
    not shutil.which("cargo") or not list(Path("/usr/share/cargo/registry").glob("rayon-1*")),
    reason="cargo or librust-rayon-dev is absent",
)


def cargo(command, *arguments, cwd=CRATE, **variables):
    """Returns the programs that it built, by name."""
    options = ["--config", CRATE / "debian.toml", "--target-dir", BUILD / "rust"]
    done = subprocess.run(
        ["cargo", command, *options, "--message-format=json-render-diagnostics", *arguments],
        cwd=cwd,
        env={**os.environ, "CARGO_INCREMENTAL": "0", **variables},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    messages = (json.loads(line) for line in done.stdout.splitlines() if line.startswith("{"))
    return {row["target"]["name"]: row["executable"] for row in messages if row.get("executable")}


@pytest.fixture(scope="module")
def built():
    """`cargo test` runs the crate's own tests and its documentation's."""
    return cargo("test", "--all-features")


@pytest.fixture
def rust_program(built, folder):
    def fetch(name):
        copy = Path(shutil.copy(built[name], folder / name))
        copy.chmod(0o755)
        return copy

    return fetch


def test_labels_markers_and_counters(record, rust_program):
    run = record(rust_program("describe"), "labels", "markers")
    names = {"Outer", "reflow", "Load a.html", "Step 2", "Unwound"}
    paths = paths_to(run, "describe::work", "--threads", "a test thread with a long name")
    assert {tuple(name for name in path.split(" > ") if name in names) for path in paths} == {
        ("Outer", "reflow"),
        ("Outer", "Load a.html"),
        ("Outer", "Step 2"),
    }
    found = {marker["name"]: marker for marker in markers(run)}
    assert set(found) == {"request", "cut", "post", "run", "query"}
    assert (found["query"]["category"], found["query"]["text"]) == ("Storage", "x" * 1000)
    assert [field["value"] for field in found["query"]["fields"]] == [-3, "/a.db", 4096, 2, 0.25]
    assert counter_values(run, "sent") == [10, 15]


def test_heaps_and_the_global_allocator(record_once, rust_program):
    run = record_once(rust_program("describe"), "heaps", options=EVERY_CALL)
    for heap in "Rust", "malloc":
        assert bytes_by_function(run, f"live:{heap}")["describe::leak"] == 3000
        assert bytes_by_function(run, f"allocated:{heap}")["describe::leak"] == 3510
    assert bytes_by_function(run, "live:nodes")["describe::heaps"] == 70


def test_the_crate_finds_tokay_on_the_path_and_does_without_it(record_once, rust_program, prefix):
    command = [rust_program("describe"), "recording", "--nocapture"]
    assert "saved" in record_once.bare(*command, env={"PATH": str(prefix / "bin")}).stdout
    record_once.bare(*command, env={"PATH": "/nonexistent"})


def test_startup_records_a_rust_program(record_once, rust_program, prefix):
    variables = {"PATH": str(prefix / "bin"), "TOKAY_STARTUP": "1"}
    run = record_once.bare(rust_program("describe"), "markers", env=variables)
    assert run.info["complete"]
    assert "query" in [marker["name"] for marker in markers(run)]


def test_rayon_workers_are_one_labelled_pool_and_idle_between_traversals(record, rust_program):
    run = record(rust_program("rayon"))
    workers = [thread for thread in run.threads if thread["pool"] == "Style"]
    assert sorted(thread["name"] for thread in workers) == [f"Style#{i}" for i in (1, 2, 3, 4)]
    # On a busy machine, workers spend much of each pause yielding, and so are ready.
    idle_ms = sum(thread["idle_ms"] for thread in workers)
    assert idle_ms > 600
    assert run.sampled_ms("start_thread", "--threads", "Style", "--state", "blocked") < idle_ms / 10
    labelled_ms = run.total_ms("Match selectors", "--threads", "Style")
    assert labelled_ms > 0.5 * sum(thread["running_ms"] for thread in workers)

    restyles = [marker for marker in markers(run) if marker["name"] == "Restyle"]
    restyling_ms = sum(marker["end_ms"] - marker["start_ms"] for marker in restyles)
    handed_over = run.stacks("--threads", "index:0", "--state", "all", "--search", "traverse")
    assert len(restyles) == 3
    assert sum(handed_over.values()) == pytest.approx(restyling_ms, rel=0.25, abs=40)


@pytest.mark.long
def test_it_serves_as_a_git_dependency(record_once, folder, tmp_path):
    repository, app = tmp_path / "tokay", tmp_path / "app"
    ignored = shutil.ignore_patterns("target", "Cargo.lock")
    shutil.copytree(CRATE, repository / "bindings" / "rust", ignore=ignored)
    shutil.copytree(TESTS.parent / "examples", repository / "examples")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "crate"]):
        subprocess.run(["git", *command], cwd=repository, check=True)
    (app / "src").mkdir(parents=True)
    (app / "Cargo.toml").write_text(
        '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n'
        f'[dependencies]\ntokay = {{ git = "file://{repository}" }}\n'
    )
    (app / "src" / "main.rs").write_text('#[tokay::labelled] fn main() { tokay::mark("hello") }')
    # Cargo counts even a local repository as the network.
    programs = cargo("build", "--config", "net.offline=false", cwd=app, CARGO_HOME=str(tmp_path))
    run = record_once(shutil.copy(programs["app"], folder))
    assert [marker["name"] for marker in markers(run)] == ["hello"]
