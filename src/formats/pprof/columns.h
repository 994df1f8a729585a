// Turns a profile's values into pprof's sample types, which hold only whole numbers.
#pragma once

#include "profile/profile.h"

struct tk_pprof_column {
	const char *name;
	const char *unit;
	uint32_t value;
	double scale;
	double remainder; // What rounding has left over so far.
};

struct tk_pprof_columns {
	struct tk_pprof_column items[TK_MAX_VALUES + 1];
	size_t count;
	size_t shown;          // The default.
	const char *time_name; // "cpu", or "wall" if there are waits.
	struct tk_arena texts;
};

TK_MUST_USE struct tokay_error *tk_pprof_choose_columns(const struct tk_profile *profile,
							struct tk_pprof_columns *out);

// The whole number to write for `amount` of the column's value. What is rounded off goes to the
// next, so that totals stay right.
int64_t tk_pprof_round(struct tk_pprof_column *column, double amount);
