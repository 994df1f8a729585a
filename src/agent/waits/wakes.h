// Logs the calls by which a thread may end the waits of others. All of this may be called from an
// interceptor, and none of it changes errno.
#pragma once

#include "agent/waits/log.h"

struct tk_wake {
	struct tk_agent_thread *thread;
	struct tk_call_origin origin;
	uint64_t time_ns;
	enum tk_wake_type type;
	uint64_t id;
	uint32_t count;
};

// Logs it with its stack, unless the thread has taken too many lately. Returns whether it did.
bool tk_wake_log_with_stack(const struct tk_wake *wake);

// It has a stack only if that is cached. `flags` are those of enum tk_wait_flag.
void tk_wake_log_without_walk(const struct tk_wake *wake, uint16_t flags);

TK_INLINE void tk_wake_log(const struct tk_wake *wake)
{
	if (!tk_wake_log_with_stack(wake))
		tk_wake_log_without_walk(wake, 0);
}
