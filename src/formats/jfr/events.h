// Turns JFR's events into samples, markers and counters.
#pragma once

#include "formats/jfr/samples.h"

// Set `constants.profile` and `samples.constants`, and zero the rest.
struct tk_jfr_events {
	struct tk_jfr_constants constants;
	struct tk_jfr_samples samples;
	int64_t clock_start_ns; // Times count from it, since a double cannot hold a date exactly.
};

// Reads each whole event in `events`, of a chunk whose types and pools have been read.
void tk_jfr_read_events(struct tk_jfr_events *reader, const struct tk_jfr_chunk *chunk,
			struct tk_cursor events);
