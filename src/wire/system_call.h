// System calls for code that also runs in the agent. libc's functions will not do there: some are
// cancellation points, the program may interpose on them, and its seccomp filter may forbid them.
#pragma once

#include <sys/syscall.h>

// Like syscall(). It sets errno.
#define tk_system_call(...) TK_SYSTEM_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define TK_SYSTEM_CALL_PADDED(number, a, b, c, d, e, f, ...) \
	tk_wire_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

long tk_wire_syscall(long number, long a, long b, long c, long d, long e, long f);
