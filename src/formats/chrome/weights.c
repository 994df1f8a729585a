// Weighs the samples of V8 and of Chrome traces, which come at uneven times.
#include "formats/chrome/weights.h"

static double last_sample_ns(const struct tk_samples *run, int64_t start_ns, int64_t end_ns)
{
	int64_t last_ns = run->start_ns[run->count - 1];
	if (end_ns > last_ns)
		return (double)(end_ns - last_ns);
	if (run->count > 1)
		return rint((double)(last_ns - run->start_ns[0]) / (double)(run->count - 1));
	return fmax((double)(last_ns - start_ns), 0);
}

void tk_chrome_add_run(struct tk_chrome_intervals *intervals, struct tk_samples *run,
		       int64_t start_ns, int64_t end_ns, struct tk_samples *samples)
{
	tk_samples_sort(run);
	for (size_t row = 0; row < run->count; row++) {
		double ns = row + 1 < run->count
				    ? (double)(run->start_ns[row + 1] - run->start_ns[row])
				    : last_sample_ns(run, start_ns, end_ns);
		tk_samples_set_value(run, row, TK_CHROME_TIME, ns);
		intervals->total_ns += ns;
	}
	intervals->count += (double)run->count;

	if (!samples->count) {
		struct tk_samples empty = *samples;
		*samples = *run;
		*run = empty;
	}
	for (size_t row = 0; row < run->count; row++) {
		size_t added = tk_samples_add(samples, tk_sample_at(run, row));
		for (uint32_t value = TK_CHROME_TIME; value <= TK_CHROME_WEIGHT; value++)
			tk_samples_set_value(samples, added, value,
					     tk_sample_value(run, row, value));
	}
	tk_samples_release(run);
}

void tk_chrome_add_values(const struct tk_chrome_intervals *intervals, struct tk_profile *profile)
{
	bool weighted = false;
	for (size_t i = 0; i < profile->threads.count; i++)
		weighted |= !!profile->threads.items[i].samples.values[TK_CHROME_WEIGHT];
	if (intervals->count)
		profile->interval_ns = tk_import_ns(intervals->total_ns / intervals->count, 1);
	tk_profile_add_value(profile, "samples", "samples", (double)profile->interval_ns);
	if (profile->interval_ns || weighted)
		profile->default_value = tk_profile_add_value(profile, "time", "nanoseconds", 1);
	else
		for (size_t i = 0; i < profile->threads.count; i++)
			free(TK_TAKE(profile->threads.items[i].samples.values[TK_CHROME_TIME]));
	if (weighted)
		profile->default_value = tk_profile_add_value(profile, "weight", "count", 0);
}
