// Finds those long turns of an event loop that show only in its thread's samples.
#pragma once

#include "profile/loops.h"

// What a wait is for, judging by its stack.
enum tk_wait_role {
	TK_WAIT_IN_TURN,
	TK_WAIT_FOR_JOB,   // A known pool's wait for a job.
	TK_WAIT_SCHEDULER, // A known scheduler's, between two turns.
	TK_WAIT_OF_LOOP,   // The wait of the thread's event loop.
	TK_WAIT_UNKNOWN,   // The stack is missing, or may be a scheduler's and lacks the names to
			   // tell.
};

struct tk_turn_finder {
	const struct tk_profile *profile;
	const struct tk_thread *thread; // Its samples are in order.
	struct tk_loops *loops;
	const uint8_t *roles; // For each sample that is not running.
	int64_t jank_ns;
};

// A scheduler such as tokio's parks a worker in epoll_wait at one time and on a futex at another.
// If the thread is such a worker, this replaces its janks with the long gaps between any two waits.
// Otherwise it returns false.
bool tk_find_scheduler_turns(const struct tk_turn_finder *finder);

// For a loop that is `polled`: replaces its waits and janks with those that the samples show.
void tk_find_polled_turns(const struct tk_turn_finder *finder);

// Adds the turn that the loop was in when the thread was killed or the recording ended.
void tk_find_unfinished_turn(const struct tk_turn_finder *finder);

// False if the recording was paused for most of the turn, so that nothing is known of it. The
// search starts at row `*first`, which it advances past the samples before the turn.
bool tk_is_sampled(const struct tk_turn_finder *finder, struct tk_turn turn, size_t *first);
