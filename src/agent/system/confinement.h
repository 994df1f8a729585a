// Keeps the agent from making a system call that a seccomp filter of the program's would punish. A
// filter that was set before the recording began, such as a container's, is not checked: the agent
// has started under it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

enum {
	TK_SYSTEM_CALLS = 512,
};

// A bit for each system call that must not be made, in any thread.
extern uint64_t tk_forbidden_calls[TK_SYSTEM_CALLS / 64];

TK_INLINE bool tk_call_is_forbidden(long number)
{
	return TK_UNLIKELY(tk_forbidden_calls[number / 64] >> number % 64 & 1);
}

// Adds to them. `calls` is such a set too.
void tk_confinement_forbid(const uint64_t *calls);

// Whether a session could be started, in this process or in a program that it runs, with those
// forbidden as well.
bool tk_confinement_allows_sessions_with(const uint64_t *calls);

TK_INLINE bool tk_confinement_allows_sessions(void)
{
	return tk_confinement_allows_sessions_with(tk_forbidden_calls);
}
