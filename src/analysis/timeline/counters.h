// A counter's value in each column of a track.
#pragma once

#include "analysis/timeline/axis.h"
#include "profile/profile.h"

// For each column: the highest level, which holds until the next reading or the process's end; or,
// for a running total, the mean change per second. NAN where there is no reading. Free it.
double *tk_counter_columns(const struct tk_profile *profile, const struct tk_counter *counter,
			   struct tk_axis axis);
