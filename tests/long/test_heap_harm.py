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
