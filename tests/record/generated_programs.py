"""Writes C programs that do odd but legal things with signals, seccomp, stacks and limits.

A program is a list of statements, from actions/. `@` in a statement stands for the route by which
it reaches the kernel. Each program prints what it sees, and at its end writes the CPU time of its
whole family to the file `cpu_ms`.
"""

import random
import re

import pytest

# The agent can intercept these, and so goes on sampling.
SEEN_ROUTES = ["libc", "dlsym", "inline", "function", "library"]
# It must withdraw before these run.
UNSEEN_ROUTES = ["assembly", "writable_code", "protected_code", "shared_code"]
ROUTE_CODE = {
    "function": "FRAME static long by_function(long n, long a, long b, long c, long d)"
    " { return by_inline(n, a, b, c, d); }",
    "assembly": 'route by_assembly; __asm__(".text; by_assembly: " CALL_ASSEMBLY);',
}
AGENTS_CALLS = ["timer_create", "timer_settime", "timer_delete", "perf_event_open", "socket"]
AGENTS_CALLS += ["memfd_create", "getrusage", "sched_yield", "mremap", "readlinkat", "getppid"]
AGENTS_CALLS += ["faccessat", "nanosleep", "ftruncate", "ioctl", "getcwd", "sendmsg", "mlock2"]
AGENTS_CALLS += ["munlock", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "sigaltstack", "connect"]
AGENTS_CALLS += ["process_vm_readv", "membarrier", "getuid", "fcntl", "set_tid_address"]
# With an errno of 0, a call does nothing and seems to succeed.
VERDICTS = ["KILL_PROCESS", "TRAP", "ERRNO | EPERM", "ERRNO"]
STATEMENTS = [
    "reset_all_@()",
    "handle_all_@()",
    "handle_all_on_stack_@()",
    "ignore_all_@()",
    "change_mask_@(SIG_BLOCK, ORDINARY)",
    "change_mask_@(SIG_SETMASK, ~0UL)",
    "change_mask_@(SIG_BLOCK, BIT(SIGTRAP))",
    "change_mask_@(SIG_UNBLOCK, BIT(SIGTRAP) | BIT(SIGUSR1))",
    "change_mask_@(SIG_SETMASK, 0)",
    "small_signal_stack_@()",
    "say_settings_@()",
    "raise_trap_@()",
    "trap_from_child_@()",
    "in_handler_@(raise_trap)",
    "in_handler_@(block_on_return)",
    "drop_code_@()",
    "wait_for_signals_@()",
    "bad_addresses_@()",
    "lock_memory_@()",
    "limit_@(RLIMIT_NOFILE, 6)",
    "limit_@(RLIMIT_SIGPENDING, 0)",
    "limit_@(RLIMIT_FSIZE, 4096)",
    "limit_@(RLIMIT_AS, 200 << 20)",
    "limit_@(RLIMIT_DATA, 20 << 20)",
    "without_sigreturn_@()",
    "with_dispatch_@()",
    "traced_child_@()",
    "handle_by_libc()",
    "reset_by_libc()",
    "block_by_libc()",
    "close_descriptors()",
    "bare_thread()",
    "spawn_what_is_no_program()",
    "say_environment()",
]
# These run another list of statements, whose number is put in.
CONTAINERS = [
    "in_thread(body_{}, 64 << 10)",
    "beside_busy_thread(body_{})",
    "in_clone(body_{})",
    "in_fork_@(body_{})",
    'exec_in_child_@("{}")',
    'exec_on_small_stack_@("{}")',
    'spawn_self("{}")',
]
MAIN = """
int main(int argc, char **argv)
{
    own_path = argv[0];
    bodies[argc > 1 ? atoi(argv[1]) : 0]();
    if (argc > 1)
        return 0;
    FILE *file = fopen("cpu_ms", "w");
    fprintf(file, "%f\\n", clock_ms(CLOCK_PROCESS_CPUTIME_ID) + children_ms);
    return fclose(file);
}
"""


def forbid(verdict, *calls, all_threads=False):
    numbers = ", ".join(f"SYS_{call}" for call in calls)
    flags = "SECCOMP_FILTER_FLAG_TSYNC" if all_threads else 0
    return f"forbid_@(SECCOMP_RET_{verdict}, {flags}, (int[]){{{numbers}, 0}})"


def source_of(bodies):
    """`bodies` are lists of statements with their routes filled in. The first is main's."""
    text = " ".join(statement for body in bodies for statement in body)
    # These three are common.h's.
    text = re.sub(r"\b(handle|reset|block)_by_libc", "", text)
    lines = ['#include "record/actions/common.h"']
    for route in SEEN_ROUTES + UNSEEN_ROUTES:
        if f"_by_{route}(" in text:
            lines += [ROUTE_CODE.get(route, ""), "#undef ROUTE", "#undef ACTION"]
            lines += [f"#define ROUTE by_{route}", f"#define ACTION(name) name##_by_{route}"]
            lines += ['#include "record/actions/by_route.h"']
    for number, body in reversed(list(enumerate(bodies))):
        statements = "".join(f"\t{statement};\n" for statement in body)
        lines.append(f"FRAME static void body_{number}(void)\n{{\n{statements}\tsay_caught();\n}}")
    names = ", ".join(f"body_{number}" for number in range(len(bodies)))
    return "\n".join([*lines, f"static void (*const bodies[])(void) = {{{names}}};", MAIN])


def by(route, *statements):
    return [statement.replace("@", f"by_{route}") for statement in statements]


def generate(seed):
    """Returns the bodies of a program, and the flags to compile it with."""
    dice = random.Random(seed)
    routes = dice.sample(SEEN_ROUTES, 3) + dice.sample(UNSEEN_ROUTES, int(dice.random() < 0.25))
    bodies = []

    def add_body(depth):
        body = []
        bodies.append(body)
        for _ in range(dice.randint(4, 7) - depth):
            luck = dice.random()
            if luck < 0.25 and depth < 2:
                statement = dice.choice(CONTAINERS).format(len(bodies))
                add_body(depth + 1)
            elif luck < 0.35:
                statement = forbid(
                    dice.choice(VERDICTS),
                    *dice.sample(AGENTS_CALLS, dice.randint(1, 5)),
                    all_threads=dice.random() < 0.3,
                )
            else:
                statement = dice.choice(STATEMENTS)
            body += [*by(dice.choice(routes), statement), "work(8)"]

    add_body(0)
    bodies[0].append("work(60)")
    return bodies, [dice.choice(["-O0", "-O1", "-O2", "-Os"]), dice.choice(["-pie", "-no-pie"])]


@pytest.fixture
def compare(record, program, build_program, folder):
    """Runs a program alone and recorded, and returns the recording once the two have agreed."""
    program("record/libown_call.so")
    (folder / "no-first-line").write_text("exit 3\n")
    (folder / "no-first-line").chmod(0o755)

    def run_both(bodies, flags=(), rate=10000, options=(), status=0):
        source = folder / "generated.c"
        source.write_text(source_of(bodies))
        built = build_program(source, "-w", "-Wl,-z,now", *flags)
        run = record.unharmed(built, options=["--rate", rate, *options], status=status)
        # Its own filter may kill it.
        if run.status:
            return run
        shown_ms = sum(thread["running_ms"] for thread in run.threads)
        run.assert_cpu_time(shown_ms, float((folder / "cpu_ms").read_text()), under=0.05)
        return run

    return run_both
