// Keeps the agent's memory from counting against a limit that the program sets once the agent has
// more than its share. The kernel is given a limit that is higher by that much, and the program
// reads back its own.
#pragma once

#include "agent/system/cpu.h"

// For prlimit64, setrlimit and getrlimit.
bool tk_intercept_limit(struct tk_syscall *call);

// Gives the kernel the program's own limits, for the next program to inherit. It may call
// prlimit64.
void tk_limits_lower(void);
