// Knows, by the names in a wait's stack, the event loops and thread pools of common libraries.
#pragma once

#include "profile/profile.h"

enum tk_loop_relation {
	TK_LOOP_UNKNOWN,
	TK_LOOP_OWN_WAIT, // It is a known loop's wait for events.
	TK_LOOP_HANDLER,  // It is in code that such a loop has called.
};

enum tk_loop_relation tk_known_loop(const struct tk_profile *profile, tk_stack_id wait);

// Whether it is a known pool's wait for a job.
bool tk_is_pool_wait(const struct tk_profile *profile, tk_stack_id wait);
