// Writes the readings of a process's counters to the profile.
#pragma once

#include "profile/copy.h"
#include "record/model/recording.h"

struct tk_counter_reading {
	uint64_t id; // Tells it from the process's other counters.
	// These three are read only the first time that the id is seen.
	const char *name;
	const char *unit;
	bool cumulative;
	double value;
	// A counter that is polled has a point only when it has changed. Unless `before` is
	// negative, it still had that value when it was last polled, at `before_ns`.
	bool is_polled;
	double before;
	int64_t before_ns;
};

void tk_counters_add(struct tk_recording *recording, struct tk_recorded_process *process,
		     const struct tk_counter_reading *reading, int64_t time_ns);

// See record/output/rotation.h.
void tk_counters_remap(struct tk_recorded_process *process, const struct tk_copier *copier);
