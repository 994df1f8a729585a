"""H12: Go programs are unharmed, and have whole, named stacks, stripped or not."""

import pytest

from samplers import sampled_ms

STRIP = "-ldflags=-s -w"


def stacks_through(run, function, *query):
    found = [stack for stack in run.stacks(*query) if function in stack]
    assert found, f"no sample in {function}"
    return found


def assert_pure(run, share):
    assert run.said["own_profile"] > 0
    assert sampled_ms(run, "main.compute") > share * run.said["main.compute"]
    # Older releases start a goroutine through a wrapper.
    for stack in stacks_through(run, "main.mix"):
        assert stack[0] == "runtime.goexit"
        assert stack[stack.index("main.compute") :][:3] == ("main.compute", "main.leaf", "main.mix")
    for stack in stacks_through(run, "main.nap", "--state", "blocked"):
        assert stack[:4] == ("runtime.goexit", "runtime.main", "main.main", "main.nap")
    assert run.total_ms("(truncated)") < 0.02 * sum(run.stacks().values())


@pytest.mark.parametrize("flags", [[], [STRIP, "-buildmode=pie"]], ids=["plain", "stripped_pie"])
def test_h12_without_cgo_and_with_its_own_profiler(auto, build_go, flags):
    run = auto("sh", "-c", f"{build_go('pure', *flags)}; true")
    assert run.info["processes"][1]["sampler"] == "outside"
    assert_pure(run, 0.8)
    assert {stack[0] for stack in stacks_through(run, "runtime.gcDrain")} == {"runtime.goexit"}
    listing = auto.bare(auto.tokay, "annotate", run.path, "main.mix").stdout
    assert "main.go" in listing


def test_h12_under_ptrace(by_ptrace, build_go):
    assert_pure(by_ptrace(build_go("pure", STRIP)), 0.4)


@pytest.mark.parametrize("flags", [[], [STRIP, "-buildmode=pie"]], ids=["plain", "stripped_pie"])
def test_h12_with_cgo(auto, build_go, flags):
    run = auto(build_go("cgo", *flags))
    assert run.info["sampler"] == "outside"
    assert sampled_ms(run, "main.callC") > 0.85 * run.said["c_work"]
    for stack in stacks_through(run, "main.goWork"):
        assert stack[:4] == ("runtime.goexit", "runtime.main", "main.main", "main.goWork")
    if not flags:
        for stack in stacks_through(run, "c_work"):
            assert (
                stack.index("main.callC")
                < stack.index("runtime.asmcgocall")
                < stack.index("c_work")
            )


@pytest.mark.parametrize("sampler", ["inside", "tick", "outside"])
def test_h12_a_go_library_loaded_late_by_c(auto, program, build_go, sampler):
    library = build_go("library", "-buildmode=c-shared")
    run = auto(program("outside/go_host"), library, options=["--sampler", sampler, "--rate", 5000])
    assert run.said == {"finished": 1}
    assert all(line.startswith("tokay: ") for line in run.stderr.splitlines())
    assert sampled_ms(run, "host_work") > 70
    if sampler == "outside":
        assert sampled_ms(run, "main.goWork") > 20
