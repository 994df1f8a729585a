// Marks the death of a process by a signal.
#pragma once

#include "record/recording.h"

// Call it as soon as the process is seen to be gone, before its threads are ended.
void tk_mark_fatal_signal(struct tk_recording *recording, const struct tk_recorded_process *process,
			  int64_t time_ns);

// How many processes the kernel has killed for lack of memory since it started.
uint64_t tk_count_oom_kills(void);
