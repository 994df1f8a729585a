// Writes to the calling thread's event ring, from anywhere but the agent's own signal handler.
#pragma once

#include "agent/session/thread.h"

// Returns a record to fill in and pass to tk_event_end(), or NULL.
TK_INLINE void *tk_event_begin(struct tk_agent_thread *thread, uint16_t kind, size_t size)
{
	if (!thread || !atomic_load_explicit(&thread->armed, memory_order_relaxed) ||
	    !tk_recording())
		return NULL;
	struct tk_slot *slot = thread->slot;
	// One of the program's own signal handlers may have interrupted a write.
	if (TK_UNLIKELY(atomic_load_explicit(&thread->writing_event, memory_order_relaxed))) {
		atomic_fetch_add_explicit(&slot->events.lost, 1, memory_order_relaxed);
		return NULL;
	}
	atomic_store_explicit(&thread->writing_event, true, memory_order_relaxed);
	atomic_signal_fence(memory_order_seq_cst);
	void *record = tk_ring_write(&thread->events, kind, tk_record_size(size));
	if (!record)
		atomic_store_explicit(&thread->writing_event, false, memory_order_relaxed);
	return record;
}

TK_INLINE void tk_event_end(struct tk_agent_thread *thread, const struct tk_record *record)
{
	tk_ring_publish(&thread->slot->events, record);
	atomic_signal_fence(memory_order_seq_cst);
	atomic_store_explicit(&thread->writing_event, false, memory_order_relaxed);
}
