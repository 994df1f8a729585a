// Names the code that processes generate, from their perf maps.
#pragma once

#include "record/model/recording.h"

// Call it in each round, before the process's samples are read.
void tk_generated_follow(struct tk_recording *recording, struct tk_recorded_process *process);
// Its image ends, and all its samples have been read.
void tk_generated_end(struct tk_recording *recording, struct tk_recorded_process *process);
void tk_generated_release(struct tk_recording *recording);

// What a bare frame in no library was at that time. Any other frame is returned as it is.
tk_frame_id tk_generated_frame(struct tk_recording *recording, struct tk_recorded_process *process,
			       tk_frame_id frame, int64_t time_ns);

// Whether an address may mean something else from one sample to the next.
bool tk_generated_has_names(const struct tk_recorded_process *process);

// See record/output/rotation.h.
void tk_generated_remap(struct tk_recording *recording);
