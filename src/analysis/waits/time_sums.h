// How much time a thread's samples in some states have between any two moments.
#pragma once

#include "analysis/selection.h"

struct tk_time_step {
	int64_t time_ns;
	double before_ns; // The sum of all that lies before `time_ns`.
	double at_ns;     // Of the point samples at `time_ns`.
	double slope;     // How fast the sum grows from here to the next step.
};

// In order of time. Release it with free().
typedef TK_ARRAY(struct tk_time_step) tk_time_sums;

// `states` has a bit for each. The value is a time.
tk_time_sums tk_time_sums_of(const struct tk_profile *profile, uint32_t thread, uint32_t value,
			     uint32_t states);

// What a selection of that span would find, in logarithmic time.
double tk_time_within(const tk_time_sums *sums, struct tk_span span);
