// What a thread that was adopted must do for itself: take its signal stack and mask, and open a
// perf event, since it inherited none. It does so at its first tick, or its first call into the
// agent.
#pragma once

#include "agent/session/thread.h"

// From the handler of a tick, on whatever stack that is.
void tk_join_at_tick(struct tk_agent_thread *thread, ucontext_t *context);

// The calling thread's state, or NULL. Use it in place of tk_this_thread where a thread's first
// call must not be missed. It keeps errno, and is safe in a signal handler.
struct tk_agent_thread *tk_join_now(void);

TK_INLINE struct tk_agent_thread *tk_calling_thread(void)
{
	struct tk_agent_thread *thread = tk_this_thread;
	return TK_LIKELY(thread || !tk_session.is_late) ? thread : tk_join_now();
}
