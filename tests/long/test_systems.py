"""Other C libraries and kernels: the RHEL family's glibc, and gVisor."""

import os
import shutil
import subprocess

import pytest

from record.generated_programs import by, source_of
from recording import Run

SPAWN_AND_WORK = ["in_thread(body_1, 64 << 10)", 'spawn_self("1")', "spawn_what_is_no_program()"]
SPAWN_AND_WORK += ["reset_all_@()", "block_by_libc()", "in_clone(body_1)", "work(200)"]


@pytest.mark.parametrize("version", ["2.28", "2.34"])
def test_a_program_of_the_rhel_family_gets_the_agent(
    record, conda_forge, build_program, folder, version
):
    place = conda_forge(f"sysroot-{version}", f"sysroot_linux-64={version}")
    sysroot = place / "x86_64-conda-linux-gnu" / "sysroot"
    # The checkout may be closed to the user that the program runs as.
    libraries = shutil.copytree(sysroot / "lib64", folder / "lib64", symlinks=True)
    (folder / "no-first-line").write_text("exit 3\n")
    (folder / "no-first-line").chmod(0o755)
    source = folder / "old.c"
    source.write_text(source_of([by("inline", *SPAWN_AND_WORK), ["work(100)"]]))
    flags = [f"--sysroot={sysroot}", f"-B{sysroot}/usr/lib64", "-w", "-ldl", "-Wl,--gc-sections"]
    flags += [f"-Wl,-z,now,--dynamic-linker={libraries}/ld-linux-x86-64.so.2,-rpath,{libraries}"]
    run = record.unharmed(build_program(source, *flags))
    assert "spawn: 8\n" in run.stdout
    # The child of the spawn that fails ends before it runs any program.
    samplers = [row["sampler"] for row in run.info["processes"] if row["sampler"]]
    assert samplers == [record.sampler] * 3
    assert run.sampled_ms("body_0", "--threads", f"pid:{run.threads[0]['pid']}") > 150
    assert run.sampled_ms("body_1") > 200


@pytest.mark.skipif(os.geteuid() != 0, reason="runsc needs root here")
@pytest.mark.parametrize("options", [[], ["--sampler=ptrace"]], ids=["default", "ptrace"])
def test_under_gvisor(prefix, program, folder, options):
    spin, tokay = program("record/spin"), prefix / "bin" / "tokay"
    sandbox = ["runsc", "--network=none", "--ignore-cgroups", f"--root={folder}/state", "do"]
    command = f"sh -c '{spin} 300; {spin} 300'"
    script = f"{tokay} record -q {' '.join(options)} -o /tmp/p -- {command} >&2; cat /tmp/p"
    recording = subprocess.check_output([*sandbox, "sh", "-c", script], cwd=folder, timeout=240)
    (folder / "profile.tokay").write_bytes(recording)
    run = Run(tokay, folder / "profile.tokay")
    assert sorted(process["name"] for process in run.info["processes"]) == ["sh", "spin", "spin"]
    assert run.total_ms("main") == pytest.approx(600, rel=0.15)
    assert run.sampled_ms("work") > 400


@pytest.mark.skipif(os.geteuid() != 0, reason="runsc needs root here")
def test_no_tick_outlives_an_exec_under_gvisor(prefix, folder):
    sandbox = ["runsc", "--network=none", "--ignore-cgroups", f"--root={folder}/state", "do"]
    tokay = [prefix / "bin" / "tokay", "record", "-q", "-o", "/tmp/p", "--"]
    command = [*sandbox, *tokay, *["env"] * 300, "echo", "last"]
    assert subprocess.check_output(command, cwd=folder, timeout=240) == b"last\n"
