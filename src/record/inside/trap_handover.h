// Ends a process's perf event when someone else needs SIGTRAP. Its ticks then serve alone.
#pragma once

#include "record/recording.h"

// Call it at every step, for each process that has the agent. `runs` says that it has just
// given samples.
void tk_trap_hand_over_if_wanted(struct tk_recording *recording,
				 struct tk_recorded_process *process, bool runs);
