// The program's anonymous mappings, ordered by address. The caller serialises all calls.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct tk_heap_range {
	uintptr_t start;
	uintptr_t end;
	uint64_t serial;  // A later mapping has a higher one.
	uint32_t cell;    // 0 if it was not sampled.
	bool is_reserved; // It has never been accessible, so it is only address space.
};

// It must overlap no other. False if there is no memory.
bool tk_ranges_add(struct tk_heap_range range);

// The lowest that ends after `address`. False if there is none.
bool tk_ranges_next(uintptr_t address, struct tk_heap_range *out);

// Removes a part of one range. If that would leave two and there is no memory, it removes the upper
// one too. Returns where the removed part ends.
uintptr_t tk_ranges_remove(uintptr_t start, uintptr_t end);

void tk_ranges_clear(void);
