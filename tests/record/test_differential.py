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


@pytest.mark.parametrize(
    "action", ["trap_from_child_@()", "in_handler_@(raise_trap)", "in_handler_@(block_on_return)"]
)
def test_a_sigtrap_of_its_own_waits_while_it_is_blocked(compare, action):
    run = compare([by("inline", action, "work(100)")])
    assert run.sampled_ms("body_0") > 60


def test_a_sigtrap_that_has_lost_its_siginfo_stays_with_its_thread(compare):
    main = ["limit_@(RLIMIT_SIGPENDING, 0)", "beside_busy_thread(body_1)", "work(60)"]
    compare([by("inline", *main), by("inline", "trap_from_child_@()")])


def test_a_child_of_one_that_took_a_sigtrap_has_no_sample_left_at_a_withdrawal(compare):
    compare([by("inline", "raise_trap_@()", *["without_sigreturn_@()"] * 3, "work(60)")])


def test_patched_code_is_read_from_its_file_again(compare):
    run = compare([by("inline", "drop_code_@()", "reset_all_@()", "work(60)")])
    assert "cannot intercept" in str(run.info)


def test_a_low_limit_is_the_programs_own_to_read_and_to_hand_on(compare):
    limits = [f"limit_@(RLIMIT_DATA, {megabytes} << 20)" for megabytes in (20, 18, 19)]
    child = ["limit_@(RLIMIT_DATA, 17 << 20)", "work(20)"]
    compare([by("libc", *limits, 'spawn_self("1")', "work(60)"), by("libc", *child)])


def test_a_call_without_unwind_table_after_a_function_that_sets_its_register(compare):
    # Unoptimised, by_function() comes just before the assembly, and leaves a number in a register.
    main = by("assembly", "change_mask_@(SIG_SETMASK, ~0UL)", "work(8)", "raise_trap_@()")
    compare([[*main, *by("function", "say_settings_@()"), "work(60)"]], flags=["-O0"])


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


@pytest.mark.parametrize("verdict", ["ERRNO | EPERM", long("ERRNO"), long("KILL_PROCESS")])
@pytest.mark.parametrize("route", ["inline", "writable_code"])
def test_a_filter_after_which_no_timer_could_be_stopped(compare, verdict, route):
    first = by("inline", forbid(verdict, "timer_delete", "timer_settime"))
    children = ["without_sigreturn_@()", "with_dispatch_@()", "traced_child_@()"]
    last = forbid("KILL_PROCESS", "rt_sigreturn")
    compare([first + by(route, "reset_all_@()", "work(30)", *children, last, "work(60)")])


@pytest.mark.parametrize("calls", [["fork", "clone", "mlockall"], long(["sigaltstack"])])
def test_a_filter_whose_sigsys_the_program_handles(compare, calls):
    tried = ["in_fork_@(body_1)", "in_clone(body_1)", "lock_memory_@()", "small_signal_stack_@()"]
    main = ["refuse_trapped_calls()", forbid("TRAP", *calls), *tried, "work(60)"]
    compare([by("inline", *main), ["work(10)"]])


def test_a_filter_that_only_pretends_to_open_a_socket(compare):
    first = forbid("ERRNO", "socket", "memfd_create")
    children = ["in_fork_@(body_1)", 'spawn_self("1")', "work(60)"]
    compare([by("inline", first, *children), ["close_descriptors()", "work(20)"]])


@pytest.mark.parametrize("first", ["say_settings_@()", 'exec_in_child_@("2")'])
def test_a_thread_keeps_its_settings_when_another_makes_the_agent_withdraw(compare, first):
    before = ["small_signal_stack_@()", "change_mask_@(SIG_BLOCK, ORDINARY)"]
    after = [first, "small_signal_stack_@()", "work(60)"]
    main = by("inline", *before, "in_thread(body_1, 64 << 10)", *after)
    compare([main, by("writable_code", "reset_all_@()"), by("libc", "say_settings_@()")])


@pytest.mark.parametrize("seed", [*range(5), *map(long, range(5, 8))])
def test_a_mixture(compare, seed):
    compare(*generate(seed), status=None)
