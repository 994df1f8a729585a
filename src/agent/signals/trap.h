// SIGTRAP, which the perf event raises after each period of user time.
#pragma once

// Installs the agent's handler.
void tk_trap_install(void);
