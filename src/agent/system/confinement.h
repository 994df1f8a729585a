// Keeps the agent from making a system call that a seccomp filter would punish. It reads each
// filter that the program sets. What earlier filters forbid comes with its settings: from the agent
// of the program that started this one, or from the recorder.
#pragma once

#include "agent/system/cpu.h"
#include "wire/agent_calls.h"

// These must not be made, in any thread.
extern struct tk_call_set tk_forbidden_calls;

// Those that a filter is known to punish. The two differ once the agent has withdrawn.
extern struct tk_call_set tk_filtered_calls;

TK_INLINE bool tk_call_is_forbidden(long number)
{
	return TK_UNLIKELY(tk_call_set_has(&tk_forbidden_calls, number));
}

// A system call that leaves errno alone, and that no library can interpose on. Fails with -errno,
// which is -EPERM if it is forbidden. It must be in the lists of wire/agent_calls.h, or this does
// not compile.
#define tk_syscall(number, ...) \
	TK_SYSCALL_PADDED(TK_LISTED_##number, __VA_ARGS__ __VA_OPT__(, ) 0, 0, 0, 0, 0, 0, 0)
#define TK_SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                     \
	tk_syscall_if_allowed(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), \
			      (long)(f))
#define TK_LIST_CALL(call) TK_LISTED_##call = (call),
enum {
	TK_FOR_EACH_AGENT_CALL(TK_LIST_CALL)
};

long tk_syscall_if_allowed(long number, long a, long b, long c, long d, long e, long f);

// Adds a filter's calls. A filter can be set in all threads at once, so this waits for the calls
// that other threads have found allowed and not yet finished.
void tk_confinement_forbid(const struct tk_call_set *calls);

// The same for a withdrawal, after which the agent may not see the program's next filter. It leaves
// close, so that a thread that is halfway through a file leaks no descriptor.
void tk_confinement_forbid_all(void);

// Undoes that, until it is called again.
void tk_confinement_allow_unfiltered(void);

// Call it first in a child of fork.
void tk_confinement_note_fork(void);

TK_INLINE bool tk_confinement_allows_sessions(void)
{
	return tk_calls_allow_sessions(&tk_forbidden_calls);
}
