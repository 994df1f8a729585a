// Chooses the allocations to sample, sends each with its stack, and follows it to its free.
//
//	void *block = allocate(size);                 if (tk_may_be_sampled(block))
//	if (block && !tk_heap_skips(size) &&                  tk_heap_remove(heap, block);
//	    tk_heap_samples(size))                    release(block);
//		tk_heap_add(heap, block, size, 0);
//
// All of it keeps errno, takes no lock, and may be called from a signal handler.
#pragma once

#include "agent/heap/tables.h"

// How many more bytes the thread may allocate before its next sample. 0 if that is yet to be drawn.
extern __thread uint64_t tk_bytes_to_sample __attribute__((tls_model("initial-exec")));

// Counts an allocation that is certainly not sampled. This is all that most allocations cost.
TK_INLINE bool tk_heap_skips(size_t size)
{
	if (TK_UNLIKELY(size >= tk_bytes_to_sample))
		return false;
	tk_bytes_to_sample -= size;
	return true;
}

// Decides about any allocation that tk_heap_skips() has not counted.
bool tk_heap_samples(size_t size);

// The calling thread is the first of a new session, and must not repeat its parent's choices.
void tk_heap_reseed(void);

// Reports a sampled block. Frames below `caller_sp` are left out of its stack, as the agent's are.
void tk_heap_add(uint32_t heap, uintptr_t address, size_t size, uintptr_t caller_sp);

// Reports its free, if it was sampled. Call it before the address can be used again.
void tk_heap_remove(uint32_t heap, uintptr_t address);

// An allocator's function, with its arguments. Those that it does not take are ignored.
typedef uintptr_t tk_allocator_function(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d);
struct tk_allocator_call {
	tk_allocator_function *function;
	uintptr_t args[4];
};

// Makes a call that resizes the block at `old` as realloc does, and reports a free and an
// allocation. A `size` of 0 is taken to free it.
uintptr_t tk_heap_resize(uint32_t heap, const struct tk_allocator_call *call, uintptr_t old,
			 size_t size, bool is_sampled);

// ---- For blocks that are not followed by their address: mappings, and a runtime's objects.

struct tk_allocation {
	uint32_t heap;
	uint64_t size;
	uint64_t interval; // The mean with which it was sampled; 0 if all are taken.
	const char *type;  // Becomes the innermost frame. May be NULL.
	uintptr_t caller_sp;
	// Where the thread is, if the caller runs on the agent's stack. Otherwise NULL.
	const ucontext_t *context;
};

// Sends a sample with the calling thread's stack. Returns its cell, or 0 if it is not followed.
uint32_t tk_heap_record(const struct tk_allocation *allocation);

// Reports its free, once. Any thread may, even one that the agent does not know. It ignores 0.
void tk_heap_end_block(uint32_t cell);
