// Adds up spans that may overlap, each with a few factors.
#pragma once

#include "analysis/selection.h"

// How many times a thread's time counts towards a critical path.
struct tk_path_factors {
	double own;      // Its running time, as a chosen thread.
	double borrowed; // Its running time, in place of other threads' waits.
	double ready;
	double asleep;
};

struct tk_factored_span {
	struct tk_span span;
	struct tk_path_factors factors;
};

// Zeroed, it is empty. Release it with free(spans.items).
struct tk_span_sums {
	TK_ARRAY(struct tk_factored_span) spans;
	size_t merged_count; // How many there were after the last merge.
};

// Merges now and then, so that memory follows the number of distinct edges.
void tk_span_sums_add(struct tk_span_sums *sums, struct tk_span span,
		      struct tk_path_factors factors);

// Leaves the spans in order and apart. Each has the sums of the factors of those that covered it.
void tk_span_sums_merge(struct tk_span_sums *sums);
