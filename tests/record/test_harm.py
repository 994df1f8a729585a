"""The program does and prints what it would without tokay, and is sampled all the same."""

import re
import resource
import signal
import subprocess
from functools import partial
from pathlib import Path

import pytest

from recording import BUILD

FAST = ["--rate", 10000]


def test_h1_no_wait_or_transfer_is_cut_short(record, program):
    assert record(program("record/h1_waits"), options=FAST).sampled_ms("main") > 20


def test_h2_no_deadlock_on_the_locks_of_libc(record, program):
    program("record/libfirst.so")
    run = record(program("record/h2_locks"), options=FAST)
    for function in ("malloc", "dlopen", "dl_iterate_phdr", "__cxa_throw"):
        assert any(function in name for stack in run.stacks() for name in stack), function


def test_a_walk_that_outlasts_the_interval_lets_the_program_get_on(record, program):
    run = record(program("record/slow_frames"), 500, options=FAST)
    assert run.sampled_ms("work") > 0
    assert run.info["rate_hz"] < 200


def test_h3_every_way_of_making_a_child(record, program):
    run = record(program("record/h3_children"), 256)
    parent = run.threads[0]["pid"]
    assert run.sampled_ms("in_forked_child") > 40
    for function in ("in_forked_child", "in_raw_child"):
        assert run.total_ms(function, "--threads", f"pid:{parent}") == 0
    assert sum(thread["name"] == "sh" for thread in run.threads) == 16


@pytest.mark.parametrize("linking", [["-static"], []], ids=["static", "dynamic"])
def test_h4_nothing_is_pending_after_exec(record, program, build_program, linking):
    second = build_program("record/programs/h4_exec.c", *linking, name="second")
    run = record.unharmed(program("record/h4_exec"), second, options=FAST)
    assert run.sampled_ms("after_failed_exec") > 40


def test_h5_a_child_with_an_empty_environment(record, program):
    run = record("env", "-i", program("record/spin"), 150)
    assert run.sampled_ms("work") > 75


def test_h5_the_environment_is_the_programs_own(record, program):
    preload = {"LD_PRELOAD": str(program("record/libfirst.so"))}
    # In a build with ASan, tokay itself would refuse to start under it.
    preload["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    script = "env; env -i env; grep -c libfirst /proc/self/maps; LD_PRELOAD= env"
    run = record.unharmed("sh", "-c", script, env=preload)
    assert sum(thread["name"] == "env" for thread in run.threads) == 3


def test_h6_a_daemon_that_closes_every_descriptor(record, program, folder):
    run = record(program("record/h6_daemon"), options=["--wait-children"])
    assert (folder / "untouched").exists()
    assert run.sampled_ms("serve") > 120


@pytest.mark.parametrize("case", ["own", "default", "ignore", "breakpoint"])
def test_h8_its_signals_stay_its_own(record, program, case):
    run = record.unharmed(program("record/h8_signals"), case, options=FAST, status=None)
    assert run.status == (-signal.SIGTRAP if case == "breakpoint" else 0)
    assert run.sampled_ms("work") > 75


def test_the_processor_may_check_alignment(record, program):
    run = record.unharmed(program("record/h8_signals"), "aligned", options=FAST)
    assert run.sampled_ms("check_alignment") > 0


def test_a_stack_may_have_a_protection_key(record, program):
    if "ospke" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this processor has no protection keys")
    run = record.unharmed(program("record/keyed_stack"), options=FAST)
    assert run.sampled_ms("work") > 0


def test_h8_settings_made_behind_the_back_of_libc(record, program):
    run = record.unharmed(program("record/h8_direct"), options=FAST)
    for function in ("after_reset", "while_blocked", "without_a_clock"):
        assert run.sampled_ms(function) > 5, function


def test_h9_threads_that_block_and_wait_for_every_signal(record, program):
    run = record(program("record/h9_blocked"), options=FAST)
    assert run.sampled_ms("work") > 75
    assert run.sampled_ms("watch") > 30


def test_h10_small_stacks_do_not_overflow(record, program):
    run = record.unharmed(program("record/h10_small_stacks"), options=FAST)
    assert run.sampled_ms("nearly_full") > 60
    assert run.sampled_ms("slow_handler", "--focus", "main") > 60


@pytest.mark.parametrize(
    "case", ["overflow", "limit", "actions", "two_signals", "child", "trace", "disable_perf"]
)
def test_what_few_programs_do(record, program, case):
    run = record.unharmed(program("record/odd_but_legal"), case, options=FAST)
    assert run.sampled_ms("work") > 75


def test_mlockall_locks_none_of_the_agents_memory(record_once, program):
    command = [program("record/odd_but_legal"), "lock"]
    alone_kb = record_once.bare(*command).said["locked_kb"]
    # The loader and libc keep a few pages more for one more library.
    assert abs(record_once(*command).said["locked_kb"] - alone_kb) <= 24


def test_mlockall_succeeds_after_a_withdrawal(record_once, program):
    limit = partial(resource.setrlimit, resource.RLIMIT_MEMLOCK, (8 << 20, 8 << 20))
    run = record_once.unharmed(program("record/odd_but_legal"), "lock_late", preexec_fn=limit)
    assert run.said["mlockall"] == 0


def test_the_agent_calls_no_function_that_the_program_has_replaced(
    record_once, build_program, folder
):
    agent = BUILD / "lib" / "tokay" / "libtokay-agent.so"
    imports = subprocess.check_output(["nm", "-Duj", agent], text=True)
    names = re.findall(r"^(mem\w+|st[rp]\w+|dl_iterate_phdr|getauxval)@", imports, re.MULTILINE)
    assert "strcmp" in names
    source = folder / "replaced.c"
    source.write_text("".join(f"void {name}(void) {{ __builtin_trap(); }}\n" for name in names))
    library = build_program(source, "-w", "-shared", "-fPIC", "-fno-builtin", name="replaced.so")
    source.write_text('#include "support/work.h"\nint main(void) { return spin(100) < 100; }\n')
    run = record_once("env", f"LD_PRELOAD={library}", build_program(source))
    assert run.sampled_ms("main") > 50
    assert run.info["sampler"] == record_once.sampler


def test_a_sanitizer_that_is_linked_in(record_once, build_program):
    flags = ["-fsanitize=address", "-static-libasan"]
    run = record_once(build_program("record/programs/spin.c", *flags), 30)
    assert "sanitizer" in run.info["processes"][0]["no_agent_reason"]


def test_h18_dlopen_keeps_its_callers_runpath(record, program, build_program, folder):
    (folder / "hidden").mkdir()
    program("record/libfirst.so").rename(folder / "hidden" / "libfirst.so")
    flags = ["-shared", "-fPIC", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/hidden"]
    opener = build_program("record/programs/libopener.c", *flags, name="libopener.so")
    assert record(program("record/load_each"), 1, 200, opener).sampled_ms("first_inner") > 100


def test_a_tick_that_comes_with_another_signal_is_not_charged_to_its_handler(record, program):
    stacks = record(program("record/own_profiler")).stacks()
    inside = {stack: ms for stack, ms in stacks.items() if "compute" in stack}
    own = sum(ms for stack, ms in inside.items() if stack[-1] in ("compute", "(unsampled)"))
    assert own > 0.8 * sum(inside.values())
