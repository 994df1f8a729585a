// Gives a thread its own signal mask and alternate stack back, once the agent has withdrawn. Only
// the thread itself can set them, and not while it is on the agent's stack.
#pragma once

#include "agent/session/thread.h"

// For the thread that made the agent withdraw. Returns what its real mask, `mask`, is to become.
uint64_t tk_thread_settings_give_back(struct tk_agent_thread *thread, uint64_t mask);

// For any other, before the program's next system call, which is `number`.
void tk_thread_settings_catch_up(int number);

// A seccomp filter punishes rt_sigprocmask, so a mask must wait for the program's own such call.
extern bool tk_mask_call_is_denied;
