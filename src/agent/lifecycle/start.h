// Starts a recording of this process: intercepts its system calls, opens a session, and starts the
// timers.
#pragma once

#include <stdbool.h>

#include "wire/settings.h"

// Begins to record the calling thread, and those that it goes on to create. With `is_late`, other
// threads may be running, and the CPU time so far is left out. False if there is no recorder, or
// no memory for it.
bool tk_agent_start(const struct tk_settings *settings, bool is_late);

// The same in a child of fork, which is on a work stack already.
bool tk_agent_start_in_child(const struct tk_settings *settings);

// The signal handlers stay, since a signal may be on its way. The perf event ends when the recorder
// closes it.
void tk_agent_stop(void);
