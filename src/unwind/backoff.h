// How long to skip a thread's samples after a slow stack walk. A walk that outlasts the sampling
// interval would otherwise be followed at once by the next, and the thread would make no progress.
#pragma once

#include <stdint.h>

#include "base/macros.h"

// Zeroed, it is ready.
struct tk_backoff {
	uint64_t until_ns;
	uint64_t last_walk_ns;
};

// One slow walk may only have been preempted, so the shorter of the last two counts.
TK_INLINE void tk_backoff_after_walk(struct tk_backoff *backoff, uint64_t walk_ns, uint64_t now_ns)
{
	enum {
		FACTOR = 4,
		LONGEST_NS = 1000 * 1000 * 1000,
	};
	uint64_t usual_ns = TK_MIN(walk_ns, backoff->last_walk_ns);
	backoff->until_ns = now_ns + TK_MIN(FACTOR * usual_ns, (uint64_t)LONGEST_NS);
	backoff->last_walk_ns = walk_ns;
}
