// Sums a profile's samples into rows of the table `samples`: one for each slice of time, lane and
// stack. A lane is a thread's name, pool and process name, a state, and one of the values.
#pragma once

#include "fleet/dictionary.h"
#include "profile/profile.h"

struct tk_sum {
	uint64_t lane;
	uint64_t stack; // 0 for none.
	uint32_t slice;
	double amount; // In nanoseconds if the value stands for a time, so that any rates add up.
};

// Set the first fields, and zero the rest.
struct tk_summer {
	const struct tk_profile *profile;
	const uint64_t *stack_hashes;
	uint64_t kind;
	int64_t step_ns;
	struct tk_dictionary *lanes;

	TK_ARRAY(struct tk_sum) sums;
	uint64_t digest; // Of every thread and sample, with its exact time.
	double total;    // Of the default value, in all states.
	struct tk_index index;
};

// TK_AUTO(summer) calls it.
void tk_summer_release(struct tk_summer *summer);
#define tk_auto_summer tk_summer_release

void tk_summer_run(struct tk_summer *summer);

// What a value's amounts are multiplied by when they are stored.
TK_INLINE double tk_stored_scale(const struct tk_value *value)
{
	return value->ns_per_unit > 0 ? value->ns_per_unit : 1;
}
