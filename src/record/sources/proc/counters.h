// The counters that every process gets: CPU time, resident memory, and bytes read and written.
#pragma once

#include "record/model/recording.h"

// Reads them, if it is time to. Returns whether the process has run since the last time.
bool tk_process_counters_poll(struct tk_recording *recording, struct tk_recorded_process *process);
// Reads them once more, if they can still be read.
void tk_process_counters_end(struct tk_recording *recording, struct tk_recorded_process *process,
			     int64_t time_ns);
