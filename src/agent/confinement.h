// Keeps the agent from making a system call that a seccomp filter of the program's would punish.
// A filter that was there before the recording began, as a container's is, has let it start.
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

// Whether a session can be started, in this process or in a program that it runs. That takes calls
// which libc and the loader make.
bool tk_confinement_allows_sessions(void);

// Call these before a filter is set, and before any prctl.
void tk_confinement_note(unsigned long mode, const void *filter);
void tk_confinement_note_prctl(int option, unsigned long a, unsigned long b);
