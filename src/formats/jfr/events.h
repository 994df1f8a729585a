// Turns JFR's events into samples, markers and counters.
#pragma once

#include "formats/jfr/constants.h"

enum {
	TK_JFR_SAMPLE_KINDS = 4,
};

// Set `constants.profile`, and zero the rest.
struct tk_jfr_events {
	struct tk_jfr_constants constants;
	int64_t clock_start_ns; // Times count from it, since a double cannot hold a date exactly.
	uint32_t value_plus_one[TK_JFR_SAMPLE_KINDS];
	int64_t period_ns[TK_JFR_SAMPLE_KINDS];
};

// Takes each whole event in `events`, of a chunk whose types and pools have been read.
void tk_jfr_take_events(struct tk_jfr_events *taker, const struct tk_jfr_chunk *chunk,
			struct tk_cursor events);

// After the last chunk: sets the interval and the default value.
void tk_jfr_end_events(struct tk_jfr_events *taker);
