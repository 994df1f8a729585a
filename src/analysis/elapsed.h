// How long a run took by the clock, with and without its waits for a CPU.
#pragma once

#include "analysis/result.h"

struct tk_elapsed {
	// From the first sample to the end of the last, in any state. If the query drops samples,
	// it is the time during which some thread had a sample that the query keeps.
	double clock_ns;
	// An estimate of the same on a machine with a free CPU for every thread that wants one.
	double uncontended_ns;
	double asleep_ns; // The part of both in which no thread wanted a CPU.
	bool parallel;    // For a good part of the time, several threads wanted a CPU at once.
};

// All zeros if the profile has no times, or the result's value is not a time.
struct tk_elapsed tk_result_elapsed(const struct tk_result *result);
