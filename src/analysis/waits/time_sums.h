// How much time a thread's samples in some states have between any two moments.
#pragma once

#include "analysis/selection.h"
#include "base/search.h"

struct tk_time_step {
	int64_t time_ns;
	double before_ns; // The sum of all that lies before `time_ns`.
	double at_ns;     // Of the point samples at `time_ns`.
	double slope;     // How fast the sum grows from here to the next step.
};

// Release it with free(steps.items).
struct tk_time_sums {
	TK_ARRAY(struct tk_time_step) steps; // In order of time.
	size_t near_start;                   // Where the last span's two ends were found.
	size_t near_end;
};

// TK_LOWER_BOUND(), for an answer that is usually close to the last one. `near` holds that.
#define TK_LOWER_BOUND_NEAR(index, near, count, is_before)                                       \
	({                                                                                       \
		size_t tk_from = (near) > 4 ? (near)-4 : 0, tk_to = TK_MIN((near) + 4, (count)); \
		size_t index = tk_from - 1;                                                      \
		bool tk_close = !tk_from || (is_before);                                         \
		index = tk_to;                                                                   \
		if (!tk_close || (tk_to < (count) && (is_before)))                               \
			tk_from = 0, tk_to = (count);                                            \
		(near) = tk_from + TK_LOWER_BOUND(tk_at, tk_to - tk_from,                        \
						  (index = tk_from + tk_at, is_before));         \
	})

// `states` has a bit for each. The value is a time.
struct tk_time_sums tk_time_sums_of(const struct tk_profile *profile, uint32_t thread,
				    uint32_t value, uint32_t states);

// What a selection of that span would find, in logarithmic time.
double tk_time_within(struct tk_time_sums *sums, struct tk_span span);
