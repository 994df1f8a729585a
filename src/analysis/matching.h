// Finds which functions of two profiles are the same, though the builds differ.
#pragma once

#include "analysis/noise.h"
#include "analysis/result.h"

// A common number is that of one of the functions that have it: the later profile's functions come
// first, and the earlier one's after them.
struct tk_matching {
	const struct tk_profile *profiles[TK_SIDES];
	uint32_t *common[TK_SIDES]; // For each of a side's functions.
	uint32_t count;
	// Some functions without symbols could not be matched, and count as their library.
	bool lumped;
};

struct tk_matching tk_matching_make(struct tk_result *const results[TK_SIDES]);
void tk_matching_release(struct tk_matching *matching);

// The side that describes a common function, and its number there.
enum tk_side tk_matching_origin(const struct tk_matching *matching, uint32_t *function);
