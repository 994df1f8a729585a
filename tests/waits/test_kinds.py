"""Each kind of wait gets its true time, under its caller."""

import pytest

from checks import mainly_one_sampler

KINDS = ["sleep", "poll", "select", "epoll", "mutex", "condition", "semaphore", "pipe", "socket"]


@pytest.mark.parametrize("frame_pointers", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
@mainly_one_sampler
def test_each_wait_has_its_time_and_its_whole_stack(record, build_program, frame_pointers):
    # The program fails if a wait is cut short.
    run = record(build_program("waits/programs/kinds.c", frame_pointers))
    stacks = run.stacks("--state", "blocked")
    for caller in (f"in_{kind}" for kind in KINDS):
        found = {stack: ms for stack, ms in stacks.items() if caller in stack}
        assert sum(found.values()) == pytest.approx(run.said[caller], rel=0.1), caller
        for stack in found:
            assert stack[0] == "_start"
            assert stack[stack.index("main") :][:3] == ("main", "measure", caller)
