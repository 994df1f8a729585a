// Starts the recording of a new process that is a copy of this one.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct tk_fork {
	struct tk_agent_thread *thread; // The caller's state, or NULL.
	// The stack that the child was given, if any. The start may be unknown, and 0.
	uintptr_t stack_low;
	uintptr_t stack_high;
	bool has_tls; // It can use libc's thread-local variables, such as errno.
};

// Call it in the child, on a work stack, with its struct tk_fork.
void tk_fork_begin_child(void *fork);
