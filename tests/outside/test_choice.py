"""Each process gets the sampler that suits it, and one that cannot be sampled is named."""

import json
import os
import shutil

import pytest

from recording import long
from samplers import needs_root, samplers_of

RELAY = "outside/programs/relay.c"
KINDS = {
    "static": ("cc", ["-static"], "statically linked"),
    "static_pie": ("cc", ["-static-pie"], "statically linked"),
    "musl": ("musl-gcc", [], "does not use glibc"),
    "static_musl": ("musl-gcc", ["-static"], "statically linked"),
}


def build_kind(build_program, kind):
    compiler, flags, _ = KINDS[kind]
    return build_program(RELAY, *flags, name=kind, compiler=compiler)


def of_process(run, word):
    """LeakSanitizer starts a second with the same command."""
    pid = next(row["pid"] for row in run.info["processes"] if row["command"].split()[1:2] == [word])
    return "--threads", f"pid:{pid}"


def assert_relay_sampled(run, word, share=0.85):
    query = of_process(run, word)
    assert run.sampled_ms("relay_work", *query) > share * run.said[word]
    assert run.sampled_ms("relay_thread", *query) > share * 90
    assert run.total_ms("relay_sleep", "--state", "blocked", *query) > 100
    assert run.total_ms("(truncated)", *query) < 3


def test_h15_a_script_of_odd_programs(auto, program, build_program):
    commands = [f"{build_kind(build_program, kind)} {kind}" for kind in KINDS]
    flags = ["-m32", "-nostdlib", "-static"]
    commands += [f"{build_program('outside/programs/bare32.S', *flags)} old || true"]
    run = auto("sh", "-c", "; ".join([*commands, f"{program('outside/relay')} usual"]))
    assert all(line.startswith("tokay: ") for line in run.stderr.splitlines())
    samplers = samplers_of(run)
    assert samplers["-c"] == samplers["usual"] == "inside"
    for kind in KINDS:
        assert samplers[kind] == "outside"
        assert_relay_sampled(run, kind)
    if "Exec format" not in run.stderr:
        assert "bare32 is a 32-bit program" in run.warnings
        assert run.total_ms("(truncated)", *of_process(run, "old")) > 20


@pytest.mark.parametrize("kind", ["static", long("musl")])
def test_h15_with_perf_events_denied(denied, build_program, kind):
    denied.before_command = []
    run = denied("sh", "-c", f"{build_kind(build_program, kind)} odd; true")
    assert samplers_of(run) == {"-c": "tick", "odd": ""}
    assert f"{kind} has waits and CPU totals" in run.warnings
    assert KINDS[kind][2] in run.warnings
    assert "--sampler ptrace" in run.warnings
    query = of_process(run, "odd")
    assert run.total_ms("(unsampled)", *query) == pytest.approx(run.said["odd"], abs=25)
    assert run.total_ms("relay_sleep", "--state", "blocked", *query) > 100


def test_ptrace_is_only_for_programs_without_the_agent(by_ptrace, program, build_program):
    static = build_kind(build_program, "static")
    # Without perf events, an exec shows only by a change of name.
    other = shutil.copy(static, static.with_name("other"))
    by_ptrace.before_command = []
    run = by_ptrace(
        program("outside/relay"), "usual", "spawn", static, "odd", "fork", other, "child"
    )
    assert samplers_of(run) == {"usual": "tick", "odd": "ptrace", "child": "ptrace"}
    assert "can cut a large read or write short" in run.warnings
    for word in ("odd", "child"):
        assert_relay_sampled(run, word, share=0.4)


@pytest.mark.parametrize("way", ["spawn", "fork"])
def test_children_of_ordinary_programs_and_theirs_in_turn(auto, program, build_program, way):
    usual, static = program("outside/relay"), build_kind(build_program, "static")
    run = auto(usual, "first", way, static, "second", way, usual, "third")
    assert samplers_of(run) == {"first": "inside", "second": "outside", "third": "outside"}
    first, second, third = run.info["processes"]
    assert (second["parent_pid"], third["parent_pid"]) == (first["pid"], second["pid"])
    for word in ("second", "third"):
        assert_relay_sampled(run, word)


@pytest.mark.parametrize("way", [long("exec"), "thread-exec"])
def test_one_process_that_changes_programs(auto, build_program, way):
    # Long beside the moments that it takes the recorder to follow.
    usual = build_program(RELAY, "-DWORK_MS=250")
    static = build_program(RELAY, "-DWORK_MS=250", "-static", name="static")
    run = auto(usual, "first", way, static, "second", way, usual, "third")
    assert samplers_of(run) == {"third": "outside"}
    true_ms = sum(run.said.values())
    run.assert_cpu_time(run.sampled_ms("relay_work"), true_ms, under=0.15, over=0.03)
    run.assert_cpu_time(sum(row["running_ms"] for row in run.threads), true_ms, 0.06)


def test_h4_after_a_failed_exec_the_agent_goes_on_alone(auto, program, build_program):
    static = build_kind(build_program, "static")
    static.chmod(0o777)
    with static.open("ab"):  # A file that is being written cannot be run.
        run = auto(program("outside/relay"), "first", "exec", static)
    assert samplers_of(run) == {"first": "inside"}
    assert run.sampled_ms("relay_work") == pytest.approx(run.said["after_failure"], rel=0.1)


@pytest.mark.parametrize(
    "shell", [[], long(["sh", "-c", '"$@"; true', "sh"])], ids=["direct", "shell"]
)
@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_h11_sanitizers(record, build_program, sanitizer, shell):
    built = build_program(RELAY, f"-fsanitize={sanitizer}")
    # Old runtimes crash now and then under the address randomisation of new kernels.
    run = record("setarch", "-R", *shell, built, "odd")
    assert all(line.startswith("tokay: ") for line in run.stderr.splitlines())
    if record.sampler == "inside":
        assert samplers_of(run)["odd"] == "outside"
        assert_relay_sampled(run, "odd")
    else:
        assert "built with a sanitizer" in run.warnings


def test_t5_two_children_each_pid_1_with_binaries_of_its_own(auto, program, build_program, folder):
    unshare = "unshare --map-root-user --mount --pid --fork"
    if auto.bare(*unshare.split(), "true", status=None).status:
        pytest.skip("this machine denies user namespaces")
    (folder / "inner").mkdir()
    lines = []
    for word, way in (("left", ""), ("right", f"{program('outside/relay')} parent spawn")):
        built = build_program(RELAY, "-static", f"-Drelay_work={word}_work", name=word)
        setup = f"mount -t tmpfs none inner && mv {built} inner/program"
        lines.append(f"{unshare} sh -c '{setup} && exec {way} inner/program {word}' &")
    run = auto("sh", "-c", "\n".join([*lines, "wait"]))
    for word, other in (("left", "right"), ("right", "left")):
        query = of_process(run, word)
        assert run.sampled_ms(f"{word}_work", *query) > 0.85 * run.said[word]
        assert run.total_ms(f"{other}_work", *query) == 0
        assert run.total_ms("relay_sleep", "--state", "blocked", *query) > 100


@needs_root("make a setuid program")
@pytest.mark.parametrize("options", [[], ["--sampler", "outside"]], ids=["auto", "outside"])
def test_h7_a_setuid_child_keeps_its_privileges_and_is_named(auto, program, folder, options):
    if os.statvfs(folder).f_flag & os.ST_NOSUID:
        pytest.skip("setuid has no effect in the folder for temporary files")
    relay, who = program("outside/relay"), shutil.copy("/usr/bin/id", folder)
    for path in (relay, who):
        os.chown(path, 65533, 65533)
        os.chmod(path, 0o4755)
    run = auto("sh", "-c", f"echo user $({who} -u); {relay} odd; true", options=options)
    assert run.said["user"] == 65533
    assert "relay has no stacks of running code: it gains privileges" in run.warnings
    assert run.total_ms("(unsampled)", *of_process(run, "odd")) > 0.8 * run.said["odd"]


def test_the_outside_sampler_where_it_is_denied_is_an_error(denied):
    run = denied("true", options=["--sampler", "outside"], status=1)
    assert "--sampler ptrace" in run.stderr


@needs_root("sample the kernel on every machine")
def test_kernel_frames_join_the_stack(by_perf, program):
    run = by_perf(program("outside/reader"), user=None, group=None, extra_groups=None)
    if "time in the kernel" in run.warnings:
        pytest.skip("root may not sample the kernel here")
    rows = run.json("top", "--focus", "read_zeros")["functions"]
    kernel_ms = sum(row["self"] for row in rows if row["category"] == "Kernel")
    assert kernel_ms > 0.9 * run.said["cpu"]
    for stack in run.stacks():
        if "vfs_read" in stack and "read_zeros" in stack:
            assert stack.index("main") < stack.index("read_zeros") < stack.index("vfs_read")
    assert run.total_ms("vfs_read") > 0.8 * run.said["cpu"] or "kallsyms" in run.warnings


def test_t3_without_the_privilege_kernel_time_is_counted_and_told(by_perf, program):
    run = by_perf(program("outside/reader"))
    run.assert_cpu_time(run.threads[0]["running_ms"], run.said["cpu"], 0.03)
    if run.total_ms("(unsampled)") > 30:
        assert "time in the kernel shows as (unsampled)" in run.warnings
    else:
        assert run.total_ms("read_zeros") > 0.9 * run.said["cpu"]


def test_doctor_says_what_such_programs_get(record):
    checks = json.loads(record.bare(record.tokay, "doctor", "--json").stdout)["checks"]
    (check,) = (check for check in checks if "static" in check["name"])
    assert check["ok"] == (record.sampler == "inside")
    assert check["ok"] or "--sampler ptrace" in check["advice"]
