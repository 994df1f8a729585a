// Reads a thread's ring of calls: its polls, its timed waits and its wakes.
#pragma once

#include "profile/copy.h"
#include "record/sources/agent/state.h"

// Reads up to `limit`, and releases what it has read.
void tk_calls_read(struct tk_recording *recording, struct tk_image *image,
		   struct tk_slot_reader *slot, uint64_t limit);

// Call it for each new thread in the slot.
void tk_calls_forget_stacks(struct tk_slot_reader *slot);
// See record/output/rotation.h.
void tk_calls_remap_stacks(struct tk_slot_reader *slot, struct tk_copier *copier);
