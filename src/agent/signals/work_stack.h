// Runs ordinary code on behalf of an interceptor: on a stack of the agent's, with the vector
// registers saved, and with every signal blocked, so that none of the program's handlers runs
// there.
#pragma once

#include "agent/session/thread.h"

// False, without calling it, if a seccomp filter would not let signals be blocked.
bool tk_on_work_stack(void (*function)(void *), void *argument);

// The same for a caller that has blocked them already. `thread` is its state, or NULL.
void tk_on_work_stack_of(struct tk_agent_thread *thread, void (*function)(void *), void *argument);

// Ends such a call that has started a session. `mask` is the real one from before.
void tk_work_stack_unblock_after_start(uint64_t mask);

// Call it first in a child of fork.
void tk_work_stack_note_fork(void);
