"""Reads the built agent: what it links to, and what its signal handlers can reach."""

import re
import subprocess

from recording import BUILD

AGENT = BUILD / "lib" / "tokay" / "libtokay-agent.so"
# These take no lock, allocate nothing and make no system call.
SAFE_IMPORTS = {"memcpy", "memmove", "memset", "memcmp", "strlen", "strnlen", "_dl_find_object"}
UNSAFE_IMPORTS = {"malloc", "calloc", "realloc", "free", "strdup", "fopen", "opendir", "printf"}
UNSAFE_IMPORTS |= {"pthread_mutex_lock", "dl_iterate_phdr"}
# These run only inside a call that the program makes to start a recording. Those of src/jvm
# run only inside the JVM's own calls.
LATE_LOADING = {"late", "redirect"}
# This stands in for fopen, which allocates too.
LATE_LOADING |= {"node"}
# What a handler does with a signal that is no sample, and the one-time end of a thread's timer.
NOT_SAMPLING = {"tk_tick_unusual", "tk_signals_pass_trap"}


def output_of(*command):
    return subprocess.check_output([*command, AGENT], text=True)


def test_it_needs_libc_alone_and_binds_at_load():
    dynamic = output_of("readelf", "-d")
    needed = set(re.findall(r"NEEDED.*\[(.*)\]", dynamic))
    assert {name for name in needed if not name.startswith("ld-linux")} == {"libc.so.6"}
    assert "BIND_NOW" in dynamic


def test_no_hook_allocates_or_locks_through_libc():
    # A build folder keeps the objects of files that have gone.
    inputs = ["ninja", "-C", BUILD, "-t", "query", AGENT.relative_to(BUILD)]
    words = subprocess.check_output(inputs, text=True).split()
    objects = [BUILD / word for word in words if word.endswith(".o")]
    assert len(objects) > 10
    for file in objects:
        imports = set(subprocess.check_output(["nm", "-uj", file], text=True).split())
        exempt = file.name.split(".")[0] in LATE_LOADING or file.parent.name == "jvm"
        assert exempt or not imports & UNSAFE_IMPORTS, file.name


def test_signal_handlers_call_only_each_other_and_make_no_system_call():
    code = output_of("objdump", "-d", "--no-show-raw-insn", "-j", "tk_sigsafe")
    inside = set(re.findall(r"^[0-9a-f]+ <(\w+)[.\w]*>:", code, re.MULTILINE))
    assert {"on_trap", "on_tick", "tk_stack_walk"} <= inside
    reached = set(re.findall(r"\t(?:call|j\w+) .*<(\w+)[^>]*>$", code, re.MULTILINE))
    assert reached - inside - {"tk_read_clock"} <= SAFE_IMPORTS | NOT_SAMPLING
    assert not re.search(r"\tsyscall", code)
