// What all heap profiles share: their values, and the rule that a stack ends where the program
// called the allocator.
#pragma once

#include "profile/allocators.h"
#include "profile/profile.h"

enum tk_heap_value {
	TK_HEAP_ALLOCATED,   // Bytes, since the start.
	TK_HEAP_ALLOCATIONS, // Calls, since the start.
	TK_HEAP_LIVE,        // Bytes, at the end.
	TK_HEAP_PEAK,        // Bytes, when the heap was largest.
	TK_HEAP_VALUE_COUNT,
};

// One stack's values. NaN stands for one that the file does not hold.
struct tk_heap_amounts {
	double of[TK_HEAP_VALUE_COUNT];
};

// Adds the values that `held` has a number for. `shown` becomes the default if it is among them.
void tk_heap_add_values(struct tk_profile *profile, const struct tk_heap_amounts *held,
			enum tk_heap_value shown);

// `amounts` must have a number for the same values.
void tk_heap_add_sample(struct tk_profile *profile, uint32_t thread, tk_stack_id stack,
			const struct tk_heap_amounts *amounts);

// A frame of a stack that is yet to be built.
struct tk_heap_frame {
	tk_frame_id frame;
	bool in_allocator_function;
	bool in_allocator_library;
};

// `frames` has the innermost first. Leaves out those of the allocator, unless no other is left.
tk_stack_id tk_heap_stack(struct tk_profile *profile, const struct tk_heap_frame *frames,
			  size_t count);
