"""Generated programs end as they do alone, whatever they do and by whichever route."""

import platform

import pytest

from record.generated_programs import SEEN_ROUTES, UNSEEN_ROUTES, by, forbid, generate
from recording import long

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="they are for x86-64")
SIGNALS = ["reset_all_@()", "work(20)", "handle_all_on_stack_@()", "small_signal_stack_@()"]
SIGNALS += ["work(20)", "change_mask_@(SIG_SETMASK, ~0UL)", "wait_for_signals_@()"]
SIGNALS += ["say_settings_@()", "bad_addresses_@()", 'exec_on_small_stack_@("1")', "work(60)"]


@pytest.mark.parametrize("route", SEEN_ROUTES)
def test_the_agent_samples_on_whatever_is_done_to_signals(compare, record, route):
    run = compare([by(route, *SIGNALS), by(route, "say_settings_@()", "work(60)")])
    assert {process["sampler"] for process in run.info["processes"]} == {record.sampler}
    assert run.sampled_ms("body_0") > 70
    assert run.sampled_ms("body_1") > 20


@pytest.mark.parametrize("route", UNSEEN_ROUTES)
def test_the_agent_withdraws_before_code_that_it_cannot_patch(compare, record, route):
    run = compare([by(route, *SIGNALS), ["work(10)"]])
    assert "cannot intercept" in str(run.info)
    assert record.sampler == "tick" or run.sampled_ms("work") > 70


def test_a_filter_that_forbids_the_agents_calls(compare, record):
    first = forbid("KILL_PROCESS", "timer_create", "socket", "memfd_create", "perf_event_open")
    children = ["in_thread(body_1, 64 << 10)", "in_fork_@(body_1)", 'spawn_self("1")']
    run = compare([by("inline", first, *children, "work(100)"), ["work(40)"]])
    assert "seccomp filter" in str(run.info)
    assert run.sampled_ms("body_0") > 50


def test_children_that_no_hook_would_see(compare):
    children = ["in_clone(body_1)", "in_fork_@(body_2)", "bare_thread()"]
    run = compare([by("inline", *children), ["work(80)"], ["work(80)"]])
    assert run.sampled_ms("body_1") > 40
    assert run.sampled_ms("body_2") > 40


def test_children_that_could_bear_no_signal(compare):
    children = ["without_sigreturn_@()", "with_dispatch_@()", "traced_child_@()", "work(80)"]
    assert compare([by("inline", *children)]).sampled_ms("body_0") > 40


@pytest.mark.parametrize("seed", [*range(5), *map(long, range(5, 8))])
def test_a_mixture(compare, seed):
    compare(*generate(seed))


# In 123, one thread makes the agent withdraw while another has its signals blocked. In 132, a
# system call with no unwind table takes its number from a register that the function before sets.
@pytest.mark.parametrize("seed", [123, 132])
def test_a_mixture_that_once_differed(compare, seed):
    compare(*generate(seed))
