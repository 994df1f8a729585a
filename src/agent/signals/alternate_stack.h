// The thread's one alternate signal stack, shared between the agent and the program.
//
// The kernel always has the agent's, since the program's may be too small for two signals at once,
// or freed and forgotten. The program's is only remembered, and its handlers are moved there.
#pragma once

#include "agent/session/thread.h"
#include "agent/system/cpu.h"

void tk_signal_stack_install(struct tk_agent_thread *thread);
bool tk_intercept_sigaltstack(struct tk_syscall *call);

// From a handler of the agent's, runs one of the program's with `mask`, on the stack that it
// would have had. It may not return. The program's signals must be blocked, or another handler
// could start on the agent's stack before this one has left it.
void tk_signal_stack_run(int number, siginfo_t *info, ucontext_t *context,
			 tk_signal_handler *handler, unsigned long flags, uint64_t mask);
