// Weighs the samples of V8 and of Chrome traces, which come at uneven times.
#pragma once

#include "formats/importer.h"

// The profile's values. The last is there only if some sample of a trace has a weight.
enum {
	TK_CHROME_SAMPLES,
	TK_CHROME_TIME,
	TK_CHROME_WEIGHT,
};

// Over all of a file's runs of samples, for their mean interval. Zeroed, it has seen none.
struct tk_chrome_intervals {
	double total_ns;
	double count;
};

// Empties `run`, which is what one profiler took of one thread, into `samples`. Each sample stands
// for the time until the next, and the last for that until `end_ns`. Where that is TK_NO_TIME, the
// last gets the mean of the others; if there are none, the time since `start_ns`.
void tk_chrome_add_run(struct tk_chrome_intervals *intervals, struct tk_samples *run,
		       int64_t start_ns, int64_t end_ns, struct tk_samples *samples);

// After the last run: gives the profile its values and its interval.
void tk_chrome_add_values(const struct tk_chrome_intervals *intervals, struct tk_profile *profile);
