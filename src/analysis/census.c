// Counts a whole profile's samples.
#include "analysis/census.h"

#include "profile/summed.h"

static bool is_unsampled(const struct tk_profile *profile, tk_stack_id stack, tk_string_id name)
{
	return name.i != TK_NONE && stack.i != TK_NONE &&
	       tk_func(profile, tk_stack_frame(profile, stack)->func)->name.i == name.i;
}

static void count_running(struct tk_census *census, const struct tk_profile *profile,
			  const struct tk_samples *samples, tk_string_id unsampled)
{
	double ns_per_unit = profile->values.items[profile->default_value].ns_per_unit;
	for (size_t row = 0; row < samples->count; row++) {
		if (tk_sample_state(samples, row) != TK_RUNNING)
			continue;
		double ns = tk_sample_value(samples, row, profile->default_value) * ns_per_unit;
		census->running_ns += ns;
		if (is_unsampled(profile, samples->stack[row], unsampled))
			census->unsampled_ns += ns;
		else
			census->taken++;
	}
}

struct tk_census tk_profile_census(const struct tk_profile *profile)
{
	tk_string_id unsampled;
	if (!tk_strings_find(&profile->strings, TK_UNSAMPLED_NAME, &unsampled))
		unsampled.i = TK_NONE;
	struct tk_census census = {0};
	bool any_summed = false;
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_samples *samples = &profile->threads.items[i].samples;
		if (samples->count &&
		    (!census.samples || samples->start_ns[0] < census.first_sample_ns))
			census.first_sample_ns = samples->start_ns[0];
		const double *counts = tk_summed_counts(profile, &profile->threads.items[i]);
		census.samples += counts ? 0 : (double)samples->count;
		for (size_t row = 0; counts && row < samples->count; row++)
			census.samples += (double)tk_summed_count(counts, samples, row);
		any_summed |= tk_thread_is_summed(profile, &profile->threads.items[i]);
		census.markers += (double)profile->threads.items[i].markers.count;
		count_running(&census, profile, samples, unsampled);
	}
	if (census.running_ns > 0 && !profile->timeless && !any_summed)
		census.rate_hz = census.taken / census.running_ns * 1e9;
	return census;
}
