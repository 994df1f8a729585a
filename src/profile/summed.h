// Profiles whose rows are sums of many samples, as those from a fleet are.
#pragma once

#include <math.h>

#include "profile/profile.h"

// What reports show as the `sampler` of their processes.
#define TK_SUMS_SAMPLER "sums"

TK_INLINE bool tk_thread_is_summed(const struct tk_profile *profile, const struct tk_thread *thread)
{
	return profile->processes.items[thread->process].summed;
}

// The column that says how many samples each of the thread's running rows stands for; NULL if each
// stands for one.
TK_INLINE const double *tk_summed_counts(const struct tk_profile *profile,
					 const struct tk_thread *thread)
{
	for (size_t i = 0; tk_thread_is_summed(profile, thread) && i < profile->values.count; i++)
		if (!strcmp(tk_string(profile, profile->values.items[i].unit), "samples"))
			return thread->samples.values[i];
	return NULL;
}

TK_INLINE uint64_t tk_summed_count(const double *counts, const struct tk_samples *samples,
				   size_t row)
{
	if (!counts || tk_sample_state(samples, row) != TK_RUNNING)
		return 1;
	return counts[row] > 0 && counts[row] < 0x1p53 ? (uint64_t)llround(counts[row]) : 0;
}
