// Finds out how a process ended.
#pragma once

#include "record/model/recording.h"

// For a process that has exited: its status as wait(2) gives it, or -1 if that cannot be known.
int tk_read_wait_status(const struct tk_recorded_process *process);

// Gives the model its `wait_status`. Call it before its threads are ended.
void tk_report_wait_status(struct tk_recording *recording, struct tk_recorded_process *process,
			   int64_t time_ns);

// How many processes the kernel has killed for lack of memory since it started.
uint64_t tk_count_oom_kills(void);
