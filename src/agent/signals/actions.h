// Stands between the program and its signal handlers: to take out the signals that bring samples,
// to move a handler to the program's alternate stack, and to note its mask. The program reads back
// what it set.
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "agent/system/cpu.h"

// Puts `handler` in front of whatever the program has for this signal, now and later. It runs on
// the agent's stack with every signal blocked, and gives what is not a sample to
// tk_signals_pass_on().
void tk_signals_take(int number, tk_signal_handler *handler);

// Takes over the handlers that the program has set already.
void tk_signals_take_handlers(void);

// The kernel would then throw samples away.
bool tk_signals_trap_is_ignored(void);

// Does what the kernel would have done with the signal. It may not return.
void tk_signals_pass_on(int number, siginfo_t *info, ucontext_t *context);

// The kernel delivers signals that are pending together one on top of another, so a tick may find
// the thread at the start of a handler that has yet to run. This is what was really running.
const ucontext_t *tk_signals_interrupted(const ucontext_t *context);

// Ends the perf event, and drops its pending SIGTRAPs. Ticks go on alone. Returns whether it is
// known to have ended.
bool tk_signals_end_perf_samples(void);

// For a process with no timers: the agent's signals are the program's again. Stand-ins stay, since
// threads may still have the agent's alternate stack.
void tk_signals_release(void);

// Gives the kernel the program's own actions. Unless the perf event has ended, SIGTRAP is ignored.
void tk_signals_give_back(bool perf_has_ended);

bool tk_intercept_sigaction(struct tk_syscall *call);
