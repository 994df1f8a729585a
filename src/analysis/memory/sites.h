// Sums a result by the function of the program's own that asked for the memory.
#pragma once

#include "analysis/callers.h"

// An estimate from samples.
struct tk_stream_total {
	double amount;
	double variance;
	double blocks; // How many blocks that is; 0 if the profile does not say.
};

// The truth lies within this much of the amount 95 times in 100.
double tk_estimate_error(struct tk_stream_total estimate);

// Of the result's total. Only a view of streams has a variance or blocks.
struct tk_stream_total tk_result_estimate(const struct tk_result *result);

struct tk_allocation_site {
	// The innermost function of the program's own that is no wrapper of an allocator, or else
	// the innermost of all.
	uint32_t function;
	tk_frame_id frame; // The place in it that has the largest part.
	struct tk_stream_total estimate;
	struct tk_callers callers;
};

struct tk_allocation_sites {
	TK_ARRAY(struct tk_allocation_site) largest; // In order.
	size_t count;                                // Of all.
};

// The result must have no --by. Free `largest.items`.
struct tk_allocation_sites tk_find_sites(const struct tk_result *result, size_t most);

// The site's function, with the file and line of its frame if they are known.
struct tk_function tk_site_function(const struct tk_profile *profile,
				    const struct tk_allocation_site *site);
