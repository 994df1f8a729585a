// Writes the records of waits and wakes to a thread's ring of calls.
#pragma once

#include "agent/stacks/stack_cache.h"
#include "agent/threads/calls.h"

// The calling thread's state if its waits are being recorded, and otherwise NULL.
TK_INLINE struct tk_agent_thread *tk_waits_thread(void)
{
	if (!tk_intercepting || !tk_recording() || tk_session.settings.leaves_waits)
		return NULL;
	struct tk_agent_thread *thread = tk_thread_of_caller();
	return thread && thread->armed ? thread : NULL;
}

// A record to fill in and pass to tk_log_publish(), or NULL, counting a loss. The caller has called
// tk_calls_begin_writing().
void *tk_log_reserve(struct tk_agent_thread *thread, uint16_t kind, size_t size);

TK_INLINE void tk_log_publish(struct tk_agent_thread *thread, const struct tk_record *record)
{
	tk_ring_publish(&thread->slot->calls, record);
}

// Whether the thread's walks have so far taken little enough of its time. What is `urgent` may
// take twice as much.
TK_INLINE bool tk_log_can_walk(const struct tk_agent_thread *thread, uint64_t now_ns, bool urgent)
{
	return tk_rate_allows(thread->waits.walks, now_ns, UINT64_C(200000000) << urgent);
}

struct tk_logged_stack {
	uint64_t leaf; // Comes before `frame_keys`, unless it is 0.
	const uint64_t *frame_keys;
	uint32_t depth;                        // With the leaf.
	uint16_t flags;                        // For its record.
	const struct tk_call_origin *to_cache; // NULL unless it is to be added to the stack cache.
};

// Call it on the work stack. The result lasts until signals are unblocked.
struct tk_logged_stack tk_log_walk(struct tk_agent_thread *thread,
				   const struct tk_call_origin *origin);
// Puts its frames in `out`, and adds its flags to `record`, which must then be published.
void tk_log_copy_stack(struct tk_agent_thread *thread, const struct tk_logged_stack *stack,
		       struct tk_record *record, uint64_t *out);
