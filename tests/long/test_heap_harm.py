"""The recorder's own tests of harmlessness, once more with --memory."""

import pytest

from record.test_confined import *  # noqa: F403
from record.test_differential import *  # noqa: F403
from record.test_footprint import (  # noqa: F401
    test_a_sanitizer_that_is_preloaded_comes_first,
    test_a_thousand_threads_fit_where_they_fit_alone,
    test_mlockall_locks_the_programs_memory_alone,
)
from record.test_harm import *  # noqa: F403
from recording import Recorder


@pytest.fixture(autouse=True)
def with_memory(monkeypatch):
    launch = Recorder.launch

    def launch_with_memory(self, *command, options=(), **popen):
        return launch(self, *command, options=["--memory-interval", 256, *options], **popen)

    monkeypatch.setattr(Recorder, "launch", launch_with_memory)


def test_h2_no_deadlock_on_the_locks_of_libc(record, program):
    """Nearly all the time of the thread that allocates is now the agent's, and not malloc's."""
    program("record/libfirst.so")
    run = record(program("record/h2_locks"), options=["--rate", 10000])
    for function in ("allocate()", "dlopen", "dl_iterate_phdr", "__cxa_throw"):
        assert any(function in name for stack in run.stacks() for name in stack), function
