// Keeps the agent from making a system call that a seccomp filter would punish. It reads each
// filter that the program sets. What earlier filters forbid comes with its settings: from the agent
// of the program that started this one, or from the recorder.
#pragma once

#include "wire/agent_calls.h"

// These must not be made, in any thread.
extern struct tk_call_set tk_forbidden_calls;

TK_INLINE bool tk_call_is_forbidden(long number)
{
	return TK_UNLIKELY(tk_call_set_has(&tk_forbidden_calls, number));
}

// Those of them that a filter is known to punish. The two differ once the agent has withdrawn.
extern struct tk_call_set tk_filtered_calls;

// Adds a filter's calls.
void tk_confinement_forbid(const struct tk_call_set *calls);

// For a withdrawal, after which the agent may not see the program's next filter.
void tk_confinement_forbid_all(void);

TK_INLINE bool tk_confinement_allows_sessions(void)
{
	return tk_calls_allow_sessions(&tk_forbidden_calls);
}
