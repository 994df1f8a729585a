// Reads the calls of poll, select and epoll_wait that the agent has timed.
#pragma once

#include "record/sources/agent/image.h"

// Reads the slot's ring of calls up to `limit`. The labels in their stacks must be known already.
void tk_calls_read(struct tk_recording *recording, struct tk_image *image,
		   struct tk_slot_reader *slot, uint64_t limit);

// The thread has left its image, and with it the calls that it was in.
void tk_calls_end_image(struct tk_recorded_thread *thread, int64_t time_ns);
