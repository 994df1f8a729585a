// Counts a whole profile's samples, to tell how well it was sampled.
#pragma once

#include "profile/profile.h"

struct tk_census {
	double samples; // In any state; a wait is one.
	double taken;   // Of running threads, without those made up for unsampled time.
	double markers;
	double running_ns; // 0 if the profile has no times.
	double unsampled_ns;
	double rate_hz;          // Samples taken for each second of running; 0 if unknown.
	int64_t first_sample_ns; // 0 if there is none.
};

struct tk_census tk_profile_census(const struct tk_profile *profile);
