// Finds a thread's event loop among its calls of poll, select and epoll_wait, and the loop's long
// turns.
#pragma once

#include "base/map.h"
#include "profile/loop_calls.h"

struct tk_turn {
	int64_t start_ns;
	int64_t end_ns;
	bool unfinished;
	bool estimated; // From samples, and not from timed calls.
};

// An interval in which the loop waited for events, or took only short turns.
struct tk_loop_wait {
	int64_t start_ns;
	int64_t end_ns;
	int64_t gap_ns; // No wait of the loop can have been missed for this long before it.
	tk_stack_id stack;
	bool ends_turn; // It is known to be the loop's, and its start is known.
};

// Zeroed, it is empty.
struct tk_loops {
	struct tk_map places;           // Has the tk_wait_place() of each wait for events.
	TK_ARRAY(struct tk_turn) janks; // In order.
	TK_ARRAY(struct tk_loop_wait) waits;
	bool timed;  // Some of its calls were timed, or declared.
	bool polled; // It has a loop, whose calls were only seen by polling.
	// If the loop waits on a condition variable, a lower bound on its waits. Otherwise 0.
	int64_t condition_waits;
	bool in_pool; // Other threads wait there too.
};

// TK_AUTO(loops) calls it.
void tk_loops_release(struct tk_loops *loops);
#define tk_auto_loops tk_loops_release

// Adds the loops and janks found in the runs of one program image (between two calls of exec). The
// runs are in order of start.
void tk_loops_find(struct tk_loops *loops, const struct tk_profile *profile,
		   const struct tk_loop_calls *runs, size_t count);

// A hash of the wait's callers, leaving out any labels among them.
uint64_t tk_wait_place(const struct tk_profile *profile, tk_stack_id wait);
