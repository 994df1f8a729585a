// Gives a thread its own signal mask and alternate stack back, once the agent has withdrawn. Only
// the thread itself can set them, and not while it is on the agent's stack.
#pragma once

#include "agent/session/thread.h"

// The first thread to make the agent withdraw.
extern struct tk_agent_thread *_Atomic tk_withdrawing_thread;

// For a thread that finds the agent withdrawn as it leaves its work stack. Returns what its real
// mask, `mask`, is to become.
uint64_t tk_thread_settings_give_back(struct tk_agent_thread *thread, uint64_t mask);

// For any other thread, in an interceptor. The first calls sigaltstack, and the second may call
// rt_sigprocmask.
void tk_thread_settings_restore_stack(void);
void tk_thread_settings_restore_mask(void);
