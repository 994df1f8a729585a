// Profiles whose rows are sums of many samples, as those from a fleet are.
#pragma once

#include "profile/profile.h"

// The `sampler` of their processes.
#define TK_SUMS_SAMPLER "sums"

TK_INLINE bool tk_thread_is_summed(const struct tk_profile *profile, const struct tk_thread *thread)
{
	return !strcmp(tk_string(profile, profile->processes.items[thread->process].sampler),
		       TK_SUMS_SAMPLER);
}

// The column that says how many samples each of the thread's running rows stands for; NULL if one.
TK_INLINE const double *tk_summed_counts(const struct tk_profile *profile,
					 const struct tk_thread *thread)
{
	for (size_t i = 0; tk_thread_is_summed(profile, thread) && i < profile->values.count; i++)
		if (!strcmp(tk_string(profile, profile->values.items[i].unit), "samples"))
			return thread->samples.values[i];
	return NULL;
}

TK_INLINE double tk_summed_count(const double *counts, const struct tk_samples *samples, size_t row)
{
	return counts && tk_sample_state(samples, row) == TK_RUNNING ? counts[row] : 1;
}
