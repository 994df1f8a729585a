// Stands between the program and its signal handlers where the agent has to: for SIGTRAP, which
// brings samples too, and for handlers that want the alternate stack. The program reads back what
// it set.
#pragma once

#include <signal.h>
#include <stdbool.h>

// Installs the agent's handler for SIGTRAP, and takes over the calling thread's mask.
void tk_signals_take_trap(void);

// The kernel would then throw samples away.
bool tk_signals_trap_is_ignored(void);

bool tk_signals_is_sample(const siginfo_t *info);

// Makes a SIGTRAP that the calling thread has taken pending again, for whoever it was sent to.
void tk_signals_send_again(const siginfo_t *info);

// sigaction(), as the program sees it.
int tk_signals_set_action(int number, const struct sigaction *wanted, struct sigaction *old);
