// Splits the cost of some functions by source line, by instruction, or by any other key.
#pragma once

#include "analysis/result.h"

// A frame of one of the chosen functions, in one of the result's stacks.
struct tk_hit {
	uint32_t function;
	const struct tk_frame *frame;
	uint32_t outer; // The nearest hit among its callers, or TK_NONE.
	double total;
	double self;
};

// In pre-order: a hit is followed by the hits among its callees. Release it with free(hits.items).
typedef TK_ARRAY(struct tk_hit) tk_hits;

// `functions` has a flag for each function, as tk_select_functions() gives.
tk_hits tk_result_hits(const struct tk_result *result, const bool *functions);

struct tk_tally {
	double total;
	double self;
};

// Sums the hits by key, each of which is below `key_count`. A sample counts once in a key's total,
// however many of its frames have that key. Gives a tally for each key, to be freed.
struct tk_tally *tk_hits_tally(const tk_hits *hits, const uint32_t *keys, size_t key_count);
