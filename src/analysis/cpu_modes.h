// Splits running time into user time and kernel time.
#pragma once

#include "analysis/result.h"

// "(unsampled)" time is in neither.
struct tk_mode_times {
	double user_ns;
	double kernel_ns;
};

// For each thread, of the samples that the result keeps, in any state that it may select. NULL if
// the profile does not tell the two apart. Free it.
struct tk_mode_times *tk_find_mode_times(const struct tk_result *result);
