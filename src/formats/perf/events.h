// Turns the events and periods of perf's samples into a profile's values, so that different events
// are never summed.
#pragma once

#include "profile/profile.h"

// Each takes two values, and the one shown by default two more.
enum {
	TK_PERF_MAX_EVENTS = TK_MAX_VALUES / 2 - 1
};

struct tk_perf_event {
	tk_string_id name;
	uint64_t samples;
	double period_sum;
};

struct tk_perf_weight {
	double period;
	uint32_t thread;
	uint32_t event;
};

// Zeroed, it is empty.
struct tk_perf_events {
	struct tk_perf_event known[TK_PERF_MAX_EVENTS];
	uint32_t count;
	TK_ARRAY(struct tk_perf_weight) samples; // All of the profile's, in the order added.
};

// Notes the sample that the caller adds next. False if there is no room for a new event.
bool tk_perf_events_add(struct tk_perf_events *events, tk_string_id name, uint32_t thread,
			double period);

// Sets the profile's interval and values, and those of each sample.
void tk_perf_events_finish(struct tk_perf_events *events, struct tk_profile *profile);
