// How a counter changed over a span of time.
#pragma once

#include "analysis/selection.h"

// The counter's last reading at or before the time; its first reading, if there is none.
double tk_counter_at(const struct tk_counter *counter, int64_t time_ns);

struct tk_counter_stats {
	struct tk_span span; // The part of the range that has readings.
	double first;
	double last;
	double peak;
};

// False if the counter has no reading in the range, or its process has no selected thread.
// `processes` is from tk_selected_processes().
bool tk_counter_stats(const struct tk_selection *selection, const bool *processes,
		      const struct tk_counter *counter, struct tk_counter_stats *out);

// For each process, whether the selection takes any of its threads. Free it.
bool *tk_selected_processes(const struct tk_selection *selection);
