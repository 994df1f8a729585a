// Time that a runtime's own tasks spend suspended, on no thread: a parked virtual thread, or an
// asyncio task. Each kind shows as one made-up thread of its process, whose samples overlap.
#pragma once

#include "record/model/recording.h"

struct tk_suspension {
	const char *thread_name; // Of the made-up thread, such as "(virtual threads)".
	tk_stack_id stack;
	int64_t start_ns;
	int64_t end_ns;
	// If it was sampled, the time that it stands for. With 0 that is its length.
	int64_t weight_ns;
};

// Adds it as a blocked sample.
void tk_process_add_suspension(struct tk_recording *recording, struct tk_recorded_process *process,
			       struct tk_suspension suspension);
