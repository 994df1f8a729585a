// Walks the calling thread's stack, reading only memory that is known to be mapped.
#pragma once

#include "agent/session/thread.h"

// Whether a walk, and its callers in the agent, fit on the stack that the thread is on. Most of
// what they take is for runtimes, which a walk may come upon in any process. On any stack but the
// thread's own, the space that is left is not known.
TK_INLINE bool tk_stack_has_room(const struct tk_agent_thread *thread)
{
	enum {
		NEEDED_BYTES = 48 * 1024,
	};
	uintptr_t sp = tk_stack_pointer();
	return sp >= thread->stack_low + NEEDED_BYTES && sp < thread->stack_high;
}

// Calls a function that walks: on the program's stack if there is room, and otherwise on the
// agent's. False, without calling it, if neither can be done.
bool tk_stack_call_with_room(const struct tk_agent_thread *thread, void (*function)(void *),
			     void *argument);

// Fills `frame_keys`, innermost frame first and without the agent's own, and returns their number.
// `sps`, unless it is NULL, gets their stack pointers.
uint32_t tk_stack_walk(struct tk_agent_thread *thread, const ucontext_t *context,
		       uint64_t *frame_keys, uint64_t *sps, uint32_t capacity, bool *whole);

uint64_t tk_frame_key_of(uintptr_t address);
