// Counts samples, and tells how densely a profile was sampled.
//
// A sample is one stack that a profiler captured. Times come from the samples' weights, so a count
// of samples is not a time divided by the interval. A recording's waits and its "(unsampled)" time
// are measured by a clock, and are not samples.
#pragma once

#include "analysis/recording.h"
#include "analysis/result.h"

// Whether it only holds the CPU time of threads that ended before the recorder saw them.
bool tk_is_placeholder_thread(const struct tk_profile *profile, const struct tk_thread *thread);

// The samples behind a result's total. 0 if the file does not say, as a heap profile does not.
uint64_t tk_count_samples(const struct tk_result *result);

// About the whole profile, in its default value.
struct tk_sampling {
	uint64_t samples;  // Of running threads: tk_count_samples() for the default query.
	double running_ns; // 0 if the value is not a time.
	double unsampled_ns;
	double stackless_ns;     // The part of that in processes that had no sampler at all.
	double rate_hz;          // Samples for each second of running; 0 if unknown.
	int64_t first_sample_ns; // 0 if there is none.
	uint64_t stacks;         // Samples of every value and state, and waits.
	uint64_t markers;
	// Without the placeholders for those that the recorder missed.
	size_t threads;
	size_t processes;
};

struct tk_sampling tk_profile_sampling(const struct tk_profile *profile);
