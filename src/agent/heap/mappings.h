// Follows the anonymous memory that the program maps itself. What malloc, the loader and the rest
// of libc map is left out: malloc's blocks would otherwise count twice.
#pragma once

#include "agent/heap/tables.h"

// An mmap, mremap or mprotect that has succeeded, or an munmap that is about to be made.
struct tk_mapping_change {
	const struct tk_syscall *call; // Its `number` may be the result by now.
	int number;
	uint64_t serial; // tk_mapping_serial, from before the call.
};

// Counts the mappings that have been followed. While it is 0, only a new one matters.
extern _Atomic uint64_t tk_mapping_serial;

// While it is set, the calling thread maps memory for an allocator whose blocks are sampled.
extern __thread bool tk_maps_for_allocator __attribute__((tls_model("initial-exec")));

// At the start of a session.
void tk_mappings_begin(void);

// Takes a struct tk_mapping_change. Call it on the agent's stack, with signals blocked.
void tk_mappings_note(void *change);
