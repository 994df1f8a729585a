// The thread's one alternate signal stack, shared between the agent and the program.
//
// The kernel always has the agent's, since the program's may be too small for two signals at once,
// or freed and forgotten. The program's is only remembered, and its handlers are moved there.
#pragma once

#include "agent/session/thread.h"
#include "agent/system/cpu.h"

void tk_signal_stack_install(struct tk_agent_thread *thread);
bool tk_intercept_sigaltstack(struct tk_syscall *call);

// From a handler of the agent's, runs one of the program's on the stack that it would have had.
// It may not return.
void tk_signal_stack_run(tk_signal_handler *handler, bool wants_alternate, int number,
			 siginfo_t *info, ucontext_t *context);
