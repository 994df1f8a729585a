"""What `record --memory` sees, against what programs know that they allocated."""

import shutil
import subprocess
import sys
import time

import pytest

from heap.allocations import EVERY_CALL, assert_known_bytes, bytes_by_function, stacks_of
from recording import Run, held_up, wait_until

ALLOCATORS = ["", "libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2"]


def test_known_bytes_are_estimated_within_a_tenth(record_once, program):
    # Each figure has 3,000 samples or more, so a tenth is over five standard errors.
    run = record_once(program("heap/known"), 13_000_000, options=["--memory-interval", "4K"])
    assert_known_bytes(run, within=0.1)


def test_known_bytes_are_exact_at_interval_0(record_once, program):
    run = record_once(program("heap/known"), 400_000, options=EVERY_CALL)
    assert_known_bytes(run, within=0)
    assert bytes_by_function(run, "allocations")["churn_16"] == 25_000
    assert "allocations" not in run.warnings


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_every_route_counts_once_and_is_freed(record_once, program, allocator):
    variables = {"LD_PRELOAD": allocator}
    if record_once.bare("true", env=variables).stderr:
        pytest.skip(f"{allocator} is absent")
    run = record_once.unharmed(program("heap/family"), options=EVERY_CALL, env=variables)
    kept = {name: size for name, size in run.said.items() if size}
    assert len(kept) == 20 + bool(allocator)
    # This one also prints, and looks up names.
    live, allocated = (bytes_by_function(run, value) for value in ("live", "allocated"))
    if kept.pop("by_own_name", None):
        assert bytes_by_function(run, "live", "self")["by_own_name"] == 1021
    assert {name: live[name] for name in kept} == kept
    assert {name: allocated[name] / 2 for name in kept} == kept
    assert bytes_by_function(run, "allocated:mmap")["_start"] == 2 * kept["by_mmap"]


COPIER = """extern void (*hooks_free)(void *);
void *hooks_allocate(unsigned long), *dlopen(const char *, int), *dlsym(void *, const char *);
int main() {
    hooks_free(hooks_allocate(100));
    ((void *(*)(unsigned long))dlsym(dlopen("./later.so", 1), "hooks_allocate"))(2000);
}"""


def test_copied_pointers_and_later_libraries(record_once, program, build_program, folder):
    library = program("heap/libhooks.so")
    shutil.copy(library, folder / "later.so")
    (folder / "copier.c").write_text(COPIER)
    built = build_program(folder / "copier.c", "-fno-pie", "-no-pie", library, "-ldl")
    run = record_once(built, options=EVERY_CALL, env={"LD_LIBRARY_PATH": str(folder)})
    assert bytes_by_function(run, "allocated")["hooks_allocate"] == 2100
    assert bytes_by_function(run, "live")["hooks_allocate"] == 2000


def test_malloc_is_still_followed_after_the_agent_withdraws(record_once, program):
    run = record_once(program("heap/lives"), "withdraw", options=EVERY_CALL)
    live = bytes_by_function(run, "live")
    assert (live["kept"], live["freed"], live["flood"]) == (5000, 0, 0)
    assert bytes_by_function(run, "allocations")["flood"] == 20_000
    assert "made tokay's agent withdraw" in run.warnings
    assert "lost 1 sample" in run.warnings


@pytest.mark.parametrize("seed", [1, 2])
def test_mappings_that_are_cut_moved_and_replaced(record_once, program, seed):
    run = record_once(program("heap/mappings"), seed, options=EVERY_CALL)
    assert bytes_by_function(run, "live:mmap")["change"] == run.said["change"]


def test_a_child_starts_empty_and_exec_frees_all(record_once, program):
    run = record_once(program("heap/lives"), "fork", options=EVERY_CALL)
    live = bytes_by_function(run, "live", "self")
    assert +live == {"in_parent": 1000, "in_child": 2000, "after_exec": 4000}
    assert bytes_by_function(run, "allocated")["before_exec"] == 3000


def test_a_pool_reports_its_blocks_under_labels(record_once, program):
    run = record_once(program("heap/lives"), "pool", options=EVERY_CALL)
    ((stack, size),) = stacks_of(run, "live:nodes").items()
    assert (stack[-2:], size) == (("from_pool", "Build"), run.said["from_pool"])
    # The pool's first block has the address of this one.
    assert bytes_by_function(run, "live:malloc")["kept"] == 100_000


def test_a_pool_costs_nothing_without_memory(record_once, program):
    run = record_once(program("heap/lives"), "pool")
    assert "allocated" not in str(run.info["values"])


def test_a_stopped_recorder_loses_no_free_and_biases_nothing(record_once, program):
    process = record_once.launch(program("heap/lives"), "ring", options=["--memory-interval", 16])
    assert process.stdout.readline() == "ready 1\n"
    with held_up(process):
        process.stdin.write("\n")
        process.stdin.flush()
        flooded = float(process.stdout.readline().split()[1])
    run = record_once.finish(process, input="\n")
    live = bytes_by_function(run, "live")
    assert (live["kept"], live["freed"], live["flood"]) == (5000, 0, 0)
    assert bytes_by_function(run, "allocated")["flood"] == pytest.approx(flooded, rel=0.1)
    assert "sampled fewer" in run.warnings


def test_keep_last_keeps_old_blocks_that_are_live(record_once, program):
    process = record_once.launch(
        program("heap/lives"), "segments", options=[*EVERY_CALL, "--keep-last", "1s"]
    )
    assert process.stdout.readline() == "ready 1\n"
    long_ago = time.monotonic() + 2
    wait_until(lambda: time.monotonic() > long_ago, "them to be old")
    so_far = Run(record_once.tokay, record_once.path)
    wait_until(lambda: not bytes_by_function(so_far, "allocated")["flood"], "the start to go")
    run = record_once.finish(process, input="\n")
    live, peak = (bytes_by_function(run, value) for value in ("live", "peak"))
    assert (live["kept"], live["freed"]) == (5000, 0)
    assert (peak["kept"], peak["freed"], peak["flood"]) == (5000, 7000, 0)


def test_pythons_small_objects_count_once(record_once):
    script = "import os, sys\nkept = [bytes(200) for _ in range(50_000)]\n"
    script += "print('kept', 50_000 * sys.getsizeof(kept[0]), flush=True)\nos._exit(0)"
    run = record_once(sys.executable, "-ISc", script, options=["--memory-interval", "2K"])
    objects = run.json("top", "--value", "live:Python")["total"]
    assert run.said["kept"] * 0.9 < objects < run.said["kept"] * 1.1 + 2_000_000
    assert run.json("top", "--value", "live")["total"] < objects + 2_500_000


@pytest.mark.skipif(not shutil.which("node"), reason="node is absent")
def test_stacks_have_managed_frames(record_once):
    script = "function makeBuffer() { return Buffer.alloc(5e7) } global.kept = makeBuffer()"
    run = record_once("node", "-e", script, options=["--memory"])
    assert bytes_by_function(run, "allocated")["makeBuffer"] == pytest.approx(5e7, rel=0.05)


def test_it_says_when_it_cannot_see_an_allocator(record_once, program):
    run = record_once(program("heap/own_malloc"), options=EVERY_CALL)
    assert "own_malloc has a malloc of its own linked in statically" in run.stderr
    assert bytes_by_function(run, "live:mmap")["main"] == 1 << 20


def test_it_recognises_a_hidden_allocator_in_a_stripped_program(record_once, build_program, folder):
    (folder / "hidden.c").write_text('int puts(const char *); int main() { puts("<jemalloc>: "); }')
    run = record_once(build_program(folder / "hidden.c", "-s"), options=["--memory"])
    assert "hidden has jemalloc linked in statically" in run.warnings


@pytest.mark.parametrize(
    ("flag", "reason"), [("-static", "statically linked"), ("-fsanitize=address", "sanitizer")]
)
def test_it_says_when_a_program_has_no_agent(record_once, build_program, flag, reason):
    built = build_program("heap/programs/known.c", flag, "-O0")
    variables = {"ASAN_OPTIONS": "detect_leaks=0"}
    for command in [built, 1], ["sh", "-c", f"{built} 1; true"]:
        run = record_once.unharmed(*command, options=["--memory"], env=variables)
        (warning,) = (line for line in run.info["warnings"] if "allocations" in line)
        assert warning.startswith("known has no record of its allocations")
        assert reason in warning


def test_an_agent_that_is_only_late_gets_no_warning(record_once, program):
    run = record_once("sh", "-c", f"{program('heap/slow_start')}; true", options=EVERY_CALL)
    assert bytes_by_function(run, "live")["kept"] == 5000
    assert "allocations" not in run.warnings


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        (["--memory", "--pid", "1"], "start the program under `tokay record --memory`"),
        (["--memory", "--sampler", "outside", "true"], "needs tokay's agent"),
        (["--memory-interval", "2G", "true"], "1G or less"),
        (["--memory-interval", "-1", "true"], "--memory-interval"),
    ],
)
def test_what_cannot_work_is_refused(prefix, folder, words, answer):
    command = [prefix / "bin" / "tokay", "record", *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert (done.returncode, list(folder.iterdir())) == (2, [])
    assert answer in done.stderr
