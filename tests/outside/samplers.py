"""Fixtures that record from outside, and what the tests of that share."""

import os
import shutil
import signal

import pytest

from recording import BUILD, Recorder


class Outside(Recorder):
    """Records without the agent, by "outside" or "ptrace", or with neither: "".

    For the last two, perf events are denied as in a container.
    """

    def __init__(self, prefix, folder, sampler):
        super().__init__(prefix, folder, "inside" if sampler == "outside" else "tick")
        self.sampler = sampler
        self.options = ["--sampler", sampler] if sampler else []
        self.before_command = []
        if sampler != "outside":
            gate = BUILD / "tests" / "programs" / "outside" / "without_agent"
            self.before_command = [shutil.copy(gate, folder)]

    def launch(self, *command, options=(), **popen):
        return super().launch(
            *self.before_command, *command, options=[*self.options, *options], **popen
        )

    def attach(self, pid, *options, **popen):
        """Returns tokay's process once it is recording."""
        tokay = self.start(self.tokay, "record", "--pid", pid, *self.options, *options, **popen)
        lines = []
        while not lines or "attached to" not in lines[-1]:
            lines.append(tokay.stderr.readline())
            assert lines[-1], lines
        return tokay

    def detach(self, tokay):
        tokay.send_signal(signal.SIGINT)
        return self.finish(tokay)


def make(prefix, folder, perf_allowed, sampler):
    if sampler == "outside" and not perf_allowed:
        pytest.skip("this machine denies perf events")
    return Outside(prefix, folder, sampler)


@pytest.fixture(params=["outside", "ptrace"])
def outside(request, prefix, folder, perf_allowed):
    return make(prefix, folder, perf_allowed, request.param)


@pytest.fixture
def by_perf(prefix, folder, perf_allowed):
    return make(prefix, folder, perf_allowed, "outside")


@pytest.fixture
def by_ptrace(prefix, folder, perf_allowed):
    return make(prefix, folder, perf_allowed, "ptrace")


def needs_root(reason):
    return pytest.mark.skipif(os.geteuid() != 0, reason=f"only root can {reason}")


def samplers_of(run):
    """The sampler of each process, by its command's second word, or else its name."""
    processes = run.info["processes"]
    return {(row["command"].split()[1:] or [row["name"]])[0]: row["sampler"] for row in processes}
