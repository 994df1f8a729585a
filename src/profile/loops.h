// Finds a thread's event loop among its calls of poll and its kin, and the loop's long turns.
#pragma once

#include "base/map.h"
#include "profile/loop_calls.h"

struct tk_turn {
	int64_t start_ns;
	int64_t end_ns;
};

// Zeroed, it is empty.
struct tk_loops {
	struct tk_map places;           // Has the tk_wait_place() of each wait for events.
	TK_ARRAY(struct tk_turn) janks; // In order.
};

// TK_AUTO(loops) calls it.
void tk_loops_release(struct tk_loops *loops);
#define tk_auto_loops tk_loops_release

// Adds what follows from the runs of one program image, which are in order of start.
void tk_loops_find(struct tk_loops *loops, const struct tk_profile *profile,
		   const struct tk_loop_calls *runs, size_t count);

// Stands for the callers of a wait, whatever labels are among them.
uint64_t tk_wait_place(const struct tk_profile *profile, tk_stack_id wait);
