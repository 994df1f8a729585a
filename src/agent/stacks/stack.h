// Walks the calling thread's stack, reading only memory that is known to be mapped.
#pragma once

#include "agent/session/thread.h"

enum {
	// The stack that a walk needs, with its callers in the agent and a margin. Most of it is
	// for the runtimes, which a walk may come upon in any process.
	TK_WALK_STACK_BYTES = 22 * 1024,
};

// For a walk on the program's stack. On any stack but the thread's own, the space left is not
// known.
TK_INLINE bool tk_stack_has_room(const struct tk_agent_thread *thread, uintptr_t sp)
{
	return sp >= thread->stack_low + TK_WALK_STACK_BYTES && sp < thread->stack_high;
}

// Fills `frame_keys`, innermost frame first and without the agent's own, and returns their number.
// `sps`, unless it is NULL, gets their stack pointers.
uint32_t tk_stack_walk(struct tk_agent_thread *thread, const ucontext_t *context,
		       uint64_t *frame_keys, uint64_t *sps, uint32_t capacity, bool *whole);

uint64_t tk_frame_key_of(uintptr_t address);
