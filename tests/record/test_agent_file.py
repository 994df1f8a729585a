"""Reads the built agent: what it links to, and what its signal handlers can reach."""

import re
import subprocess

from recording import BUILD

AGENT = BUILD / "lib" / "tokay" / "libtokay-agent.so"
# These take no lock, allocate nothing and make no system call.
SAFE_IMPORTS = {"memcpy", "memmove", "memset", "memcmp", "strlen", "strnlen"}
UNSAFE_IMPORTS = {"malloc", "calloc", "realloc", "free", "strdup", "fopen", "opendir", "printf"}
UNSAFE_IMPORTS |= {"pthread_mutex_lock", "dl_iterate_phdr"}
# These run only inside a call that the program makes to start a recording. Those of src/jvm
# run only inside the JVM's own calls.
LATE_LOADING = {"late", "redirect"}
# This stands in for fopen, which allocates too.
LATE_LOADING |= {"node"}
# These list the loaded binaries when the agent starts, or when a function is first looked up.
LIST_BINARIES = {"preload", "code", "symbols"}
# What a handler does with a signal that is no sample, the one-time end of a thread's timer, and
# the few times that a thread's buffers grow.
NOT_SAMPLING = {"tk_tick_unusual", "tk_signals_pass_on", "tk_room_grow", "tk_ring_writer_grow"}
# This is only for a stack that is over half full, or is not the thread's own.
NOT_SAMPLING |= {"tk_find_readable_page"}
# These find a runtime, once for each binary, and open it.
NOT_SAMPLING |= {"tk_runtimes_search", "tk_runtimes_prepare"}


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
        if file.name.split(".")[0] in LIST_BINARIES:
            imports.discard("dl_iterate_phdr")
        assert exempt or not imports & UNSAFE_IMPORTS, file.name


def read_section(name):
    """Its code, the functions in it, and those outside it that they call."""
    code = output_of("objdump", "-d", "--no-show-raw-insn", "-j", name)
    inside = set(re.findall(r"^[0-9a-f]+ <(\w+)[.\w]*>:", code, re.MULTILINE))
    reached = set(re.findall(r"\t(?:call|j\w+) .*<(\w+)[^>]*>$", code, re.MULTILINE))
    return code, inside, reached - inside


def test_signal_handlers_call_only_each_other_and_make_no_system_call():
    code, inside, outside = read_section("tk_sigsafe")
    assert {"on_trap", "on_tick", "tk_stack_walk"} <= inside
    # The second is an interceptor's, and only compares addresses.
    assert outside - {"tk_read_clock", "tk_stand_in_action"} <= SAFE_IMPORTS | NOT_SAMPLING
    assert not re.search(r"\tsyscall", code)


def test_interceptors_call_only_each_other_and_keep_the_vector_registers():
    code, inside, outside = read_section("tk_intercept")
    assert {"tk_syscall_entry", "tk_syscall_dispatch", "tk_intercept_clone"} <= inside
    assert outside <= {"tk_read_clock"}
    assert not re.search(r"%[xyz]?mm\d", code)


def test_it_needs_no_symbol_that_glibc_2_28_lacks():
    versions = set(re.findall(r"@GLIBC_2\.(\d+)", output_of("nm", "-D", "--undefined-only")))
    assert max(map(int, versions)) <= 28
