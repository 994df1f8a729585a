// Takes in the waits that an agent has timed.
#pragma once

#include "record/model/offcpu_thread.h"

// One wait, or a series of short ones for which the last stands. See struct tk_wait_record.
struct tk_logged_wait {
	int64_t start_ns;
	int64_t last_start_ns; // The same, unless it is a series.
	tk_stack_id stack;     // May be none.
	struct tk_wait_target target;
	// These three are only for a series.
	uint64_t inside_ns;
	uint64_t length_ns;
	uint32_t count;

	bool idle;
	bool in_poll; // Its call has events of its own, with its stack.
	bool as_last; // It is from the same place as the last that had a stack.
	bool timed_out;
	bool interrupted; // By a signal.
	// These two are as in struct tk_ended_wait.
	bool is_hung_up;
	bool trusts_awaited;
};

void tk_timed_waits_add(struct tk_recording *recording, struct tk_recorded_thread *thread,
			const struct tk_logged_wait *logged, int64_t end_ns);

// Call it at the end, and when the profile's tables start afresh.
void tk_timed_waits_forget(struct tk_recording *recording);
