// Finds an event loop or a worker that waits for its work on a condition variable.
#pragma once

#include "profile/loops.h"

// `runs` are the thread's runs of calls with source TK_LOOP_FUTEX, in order. The thread has no
// other loop. If one of them is an event loop's wait, this adds that loop to `loops`.
void tk_find_condition_loop(struct tk_loops *loops, const struct tk_profile *profile,
			    uint32_t thread, const struct tk_loop_calls *runs, size_t count);
