// Finds the threads that were still waiting for each other when they were last seen.
#pragma once

#include "profile/profile.h"

// One thread of a cycle. It waits for the next, and the last for the first.
struct tk_deadlock_step {
	uint32_t thread;
	uint32_t object;
	uint32_t function; // The innermost that is not platform code, or TK_NONE.
};

struct tk_deadlock {
	// When the last of its threads began to wait, or 0 if a flight recorder has dropped that
	// time.
	int64_t start_ns;
	TK_ARRAY(struct tk_deadlock_step) steps;
};

typedef TK_ARRAY(struct tk_deadlock) tk_deadlocks;

tk_deadlocks tk_find_deadlocks(const struct tk_profile *profile);
// TK_AUTO(deadlocks) calls it.
void tk_deadlocks_release(tk_deadlocks *deadlocks);
#define tk_auto_deadlocks tk_deadlocks_release
