// Address ranges, which may nest or overlap, searched by an address within them.
#pragma once

#include <stdint.h>

#include "base/alloc.h"

struct tk_range {
	uint64_t start;
	uint64_t end;   // Not included.
	uint64_t reach; // The furthest end of this range and those before it.
	uint64_t value;
};

// Zeroed, it is empty. Add ranges, sort, then search.
struct tk_ranges {
	TK_ARRAY(struct tk_range) rows;
};

void tk_ranges_release(struct tk_ranges *ranges);
void tk_ranges_add(struct tk_ranges *ranges, uint64_t start, uint64_t end, uint64_t value);
// By start; ranges that start together stay in the order added.
void tk_ranges_sort(struct tk_ranges *ranges);

// The last range that starts at or before `address`, or NULL.
const struct tk_range *tk_ranges_before(const struct tk_ranges *ranges, uint64_t address);
// The last range that holds `address`, or NULL.
const struct tk_range *tk_ranges_find(const struct tk_ranges *ranges, uint64_t address);
