// Turns the records of the perf sampler into the model's events.
#pragma once

#include "record/model/recording.h"

// Collects the records so far. Read the agents' rings next, which then hold all that a thread wrote
// before an exit that is among these records.
void tk_perf_gather(struct tk_recording *recording);

// `on_exec` is called for an exec in a process that has perf events, but another method. It must
// make the method TK_METHOD_PERF.
void tk_perf_drain(struct tk_recording *recording,
		   void (*on_exec)(struct tk_recording *, struct tk_recorded_process *,
				   int64_t time_ns));
