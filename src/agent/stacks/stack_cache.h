// Recognises the stacks from which a thread often waits or wakes others, without walking them.
//
// A server calls epoll_wait or send from the same few stacks, many thousand times a second. For
// each such stack, the cache has the place and value of every return address. If all are still
// there, the stack is the same, and its record needs only its number: see wire/calls.h.
//
// Call these between tk_calls_begin_writing() and tk_calls_end_writing(). Those that give a number
// give it as a record's flags, or 0 for none.
#pragma once

#include "agent/session/thread.h"

TK_INLINE void tk_stack_cache_clear(struct tk_agent_thread *thread)
{
	thread->stack_cache.misses = 0;
	for (size_t i = 0; i < TK_CACHED_STACKS; i++)
		thread->stack_cache.sps[i] = 0;
}

// May be called from an interceptor.
uint16_t tk_stack_cache_find(const struct tk_agent_thread *thread,
			     const struct tk_call_origin *origin);

// Says whether to add a stack that has just been walked. Adding takes a second walk, so only one in
// several is chosen, which soon includes all that are frequent.
bool tk_stack_cache_wants(struct tk_agent_thread *thread, const struct tk_call_origin *origin,
			  const uint64_t *frame_keys, uint32_t depth, bool whole);

// The caller must publish a record that has the result, and the stack's frames.
uint16_t tk_stack_cache_add(struct tk_agent_thread *thread, const struct tk_call_origin *origin);
