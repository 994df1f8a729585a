// What a JFR chunk's ActiveSetting events say about how its samples were taken.
#pragma once

#include "formats/jfr/constants.h"

// Zeroed, it knows nothing. Periods are in nanoseconds, and 0 if unknown.
struct tk_jfr_settings {
	// The JDK's.
	int64_t execution_period_ns;
	int64_t native_period_ns;

	// async-profiler writes the JDK's kinds of events, with other meanings.
	bool async_profiler;
	tk_string_id event; // What it sampled: "cpu", "wall", "cache-misses", a Java method...
	int64_t interval;   // In nanoseconds or in events; 0 for its default.
	bool wall_too;      // It took wall-clock samples beside those of `event`.
	int64_t wall_ns;
};

void tk_jfr_settings_read(struct tk_jfr_settings *settings, struct tk_jfr_constants *constants,
			  struct tk_jfr_value event);
