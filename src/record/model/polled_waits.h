// Makes waits out of what polling has seen of one thread.
//
// Each covers the time that record/model/offcpu_time.h gives to its stack, so the two agree. A wait
// that the agent is timing is left to the agent's record, unless that never comes.
#pragma once

#include "record/model/offcpu_time.h"
#include "record/model/wait_pairs.h"

// Zeroed, it is ready, once `thread` is set.
struct tk_polled_waits {
	uint32_t thread;        // Its row.
	bool has_agent;         // So a write by any other recorded thread would have been seen.
	int64_t timed_until_ns; // The end of the last wait that the agent has logged.

	// The last wait, which may go on. Its `target` is TK_NO_TARGET if there is none.
	struct tk_seen_span open;
	int64_t last_start_ns; // Of the last of the waits that it covers.
	bool is_in_profile;    // As a wait without an end.
	bool is_in_segment;    // The same for the present segment, whose start clears it.
	uint32_t awaited_in_profile;
};

// Takes the spans that `offcpu` has settled. The wait that goes on is added to the profile too, so
// that the file has it if the recorder is killed.
void tk_polled_waits_flush(struct tk_polled_waits *waits, struct tk_offcpu_time *offcpu,
			   struct tk_wait_pairs *pairs, struct tk_profile *profile);

// The same once `offcpu` has been closed. `last` says what is known of the thread's end.
void tk_polled_waits_close(struct tk_polled_waits *waits, struct tk_offcpu_time *offcpu,
			   struct tk_wait_pairs *pairs, enum tk_last_wait last);
