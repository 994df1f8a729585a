"""Go programs are unharmed, and have whole, named stacks, stripped or not."""

import pytest

from recording import wait_until

STRIP = "-ldflags=-s -w"
# C code that uses the frame pointer for other things hides the goroutine that called it.
ROOTS_OF_C = {"runtime.goexit", "runtime.rt0_go", "runtime.mstart", "runtime.mcall", "(truncated)"}


def stacks_through(run, function, *query):
    found = [stack for stack in run.stacks(*query) if function in stack]
    assert found, f"no sample in {function}"
    return found


def cut_stacks_of_go_work(run):
    """Checks that all are whole, but for those in a signal's handler, which has its own stack."""
    whole = ("runtime.goexit", "runtime.main", "main.main", "main.goWork")
    stacks = stacks_through(run, "main.goWork")
    assert whole in stacks
    # The kernel copies nothing of a stack whose page is not mapped at that moment.
    uncopied = ("(truncated)", "main.goWork")
    assert run.stacks()[uncopied] < 0.02 * run.stacks()[whole]
    cut = [stack for stack in stacks if stack[:4] != whole and stack != uncopied]
    for stack in cut:
        assert stack[:2] == ("(truncated)", "main.goWork")
        assert stack[2] != "runtime.asyncPreempt"
    return cut


def assert_pure(run, share):
    assert run.said["own_profile"] > 0
    assert run.sampled_ms("main.compute") > share * run.said["main.compute"]
    # Older releases start a goroutine through a wrapper.
    for stack in stacks_through(run, "main.mix"):
        assert stack[0] == "runtime.goexit"
        assert stack[stack.index("main.compute") :][:3] == ("main.compute", "main.leaf", "main.mix")
    for stack in stacks_through(run, "main.nap", "--state", "blocked"):
        assert stack[:4] == ("runtime.goexit", "runtime.main", "main.main", "main.nap")
    assert run.total_ms("(truncated)") < 0.02 * sum(run.stacks().values())


@pytest.mark.parametrize("flags", [[], [STRIP]], ids=["plain", "stripped"])
def test_h12_without_cgo_and_with_its_own_profiler(auto, build_go, flags):
    run = auto("sh", "-c", f"{build_go('pure', *flags)}; true")
    assert run.info["processes"][1]["sampler"] == "outside"
    assert_pure(run, 0.8)
    assert {stack[0] for stack in stacks_through(run, "runtime.gcDrain")} == {"runtime.goexit"}
    listing = auto.bare(auto.tokay, "annotate", run.path, "main.mix").stdout
    assert "main.go" in listing


def test_h12_under_ptrace(by_ptrace, build_go):
    assert_pure(by_ptrace(build_go("pure", STRIP)), 0.4)


def test_h12_with_cgo_and_frame_pointers_in_c(auto, build_go):
    run = auto(build_go("cgo", c_flags="-fno-omit-frame-pointer"))
    assert run.info["sampler"] == "outside"
    assert run.sampled_ms("c_work") > 0.85 * run.said["c_work"]
    for stack in stacks_through(run, "c_work"):
        assert stack[:4] == ("runtime.goexit", "runtime.main", "main.main", "main.callC")
        assert "runtime.asmcgocall" in stack


@pytest.mark.long
def test_h12_with_cgo_stripped_and_position_independent(auto, build_go):
    run = auto(build_go("cgo", STRIP, "-buildmode=pie"))
    assert run.sampled_ms("runtime.asmcgocall") > 0.85 * run.said["c_work"]
    assert {stack[0] for stack in stacks_through(run, "runtime.asmcgocall")} <= ROOTS_OF_C
    cut_stacks_of_go_work(run)


@pytest.mark.long
def test_a_signal_in_a_function_with_no_frame_skips_no_caller(auto, build_go):
    built = build_go("cgo", STRIP, "-buildmode=pie")
    wait_until(
        lambda: cut_stacks_of_go_work(auto(built, options=["--rate", 20000])),
        "a sample in Go's signal handler",
    )


@pytest.mark.long
@pytest.mark.parametrize("sampler", ["inside", "tick", "outside"])
def test_h12_a_go_library_loaded_late_by_c(auto, program, build_go, sampler):
    library = build_go("library", "-buildmode=c-shared")
    run = auto(program("outside/go_host"), library, options=["--sampler", sampler, "--rate", 5000])
    assert run.said == {"finished": 1}
    assert all(line.startswith("tokay: ") for line in run.stderr.splitlines())
    assert run.sampled_ms("host_work") > 210
    if sampler == "outside":
        assert run.sampled_ms("main.goWork") > 20
