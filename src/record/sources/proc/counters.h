// The counters that every process gets: CPU time, resident memory, and bytes read and written.
#pragma once

#include "profile/parts.h"
#include "record/model/recording.h"

// Adds a point to each counter that has changed, if it is time to. Returns whether any has.
bool tk_process_counters_poll(struct tk_recording *recording, struct tk_recorded_process *process);
// Reads them once more, if they can still be read.
void tk_process_counters_end(struct tk_recording *recording, struct tk_recorded_process *process,
			     int64_t time_ns);

// See record/output/rotation.h.
void tk_process_counters_remap(struct tk_recorded_process *process, const struct tk_copier *copier);
