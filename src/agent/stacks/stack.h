// Walks the calling thread's stack, reading only memory that is known to be mapped.
#pragma once

#include "agent/session/thread.h"

// Fills `frame_keys`, innermost frame first and without the agent's own, and returns their number.
// `sps`, unless it is NULL, gets their stack pointers.
uint32_t tk_stack_walk(struct tk_agent_thread *thread, const ucontext_t *context,
		       uint64_t *frame_keys, uint64_t *sps, uint32_t capacity, bool *whole);

uint64_t tk_frame_key_of(uintptr_t address);
