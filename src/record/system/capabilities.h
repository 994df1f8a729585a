// What this machine lets tokay do.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum tk_perf_access {
	TK_PERF_ALLOWED,
	TK_PERF_OLD_KERNEL, // Before 5.18, a sample that is blocked kills the program.
	TK_PERF_PARANOID,   // kernel.perf_event_paranoid forbids it.
	TK_PERF_FILTERED,   // A seccomp filter or a security module does, as in most containers.
	TK_PERF_MISSING,    // The kernel has no perf events.
	TK_PERF_NO_DESCRIPTORS,
	TK_PERF_NO_MEMORY,
};

// Whether the agent can use a perf event as its timer. If not, ticks serve alone.
enum tk_perf_access tk_perf_access(void);
// What a failure to open a perf event means.
enum tk_perf_access tk_perf_access_of_errno(int failure);
// A clause such as "kernel.perf_event_paranoid is above 2".
const char *tk_perf_access_reason(enum tk_perf_access access);
// What to do about it, as a clause such as "raise `ulimit -n`". NULL if they are allowed.
const char *tk_perf_access_remedy(enum tk_perf_access access);

// Fails unless /proc shows the processes of tokay's own pid namespace.
TK_MUST_USE struct tokay_error *tk_check_proc(void);

// The time between the kernel's ticks.
int64_t tk_kernel_tick_ns(void);

// The agent that was installed with this program. Free the path.
TK_MUST_USE struct tokay_error *tk_find_agent(char **out);
