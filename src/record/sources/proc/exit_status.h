// Records a process's exit status, and marks its death by a signal.
#pragma once

#include "record/model/recording.h"

// For a process that has exited: its status as wait(2) gives it, or -1 if that cannot be known.
int tk_read_wait_status(const struct tk_recorded_process *process);

// Writes its `wait_status` to the profile. Call it before its threads are ended.
void tk_record_exit_status(struct tk_recording *recording,
			   const struct tk_recorded_process *process, int64_t time_ns);

// How many processes the kernel has killed for lack of memory since it started.
uint64_t tk_count_oom_kills(void);
