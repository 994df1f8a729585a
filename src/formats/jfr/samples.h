// Turns JFR's events into samples. Each thing that they measure is a value of its own.
#pragma once

#include "formats/jfr/settings.h"

// The first that a file has is its default value.
enum tk_jfr_measure {
	TK_JFR_CPU_TIME,
	TK_JFR_EXECUTION_SAMPLES,
	TK_JFR_EVENT_SAMPLES, // Of a hardware counter, a tracepoint or calls of a function.
	TK_JFR_WALL_SAMPLES,
	TK_JFR_CPU_TIME_SAMPLES,
	TK_JFR_NATIVE_SAMPLES,
	TK_JFR_SAMPLED_BYTES,
	TK_JFR_TLAB_BYTES,
	TK_JFR_LIVE_BYTES,
	TK_JFR_MALLOC_BYTES,
	TK_JFR_LOCK_TIME,
	TK_JFR_MEASURE_COUNT,
};

// Set `constants`, and zero the rest.
struct tk_jfr_samples {
	struct tk_jfr_constants *constants;
	struct tk_jfr_settings settings; // Of the current chunk.
	struct tk_map wait_objects;      // By class.
	struct tk_jfr_tally {
		bool present;
		uint32_t value; // In the profile.
		double total;
		int64_t period_ns; // What each sample stands for, if that is a time.
	} tallies[TK_JFR_MEASURE_COUNT];
};

typedef void tk_jfr_sample_reader(struct tk_jfr_samples *reader, struct tk_jfr_value event,
				  int64_t time_ns);

// NULL if events of that name have no part in the samples.
tk_jfr_sample_reader *tk_jfr_sample_reader_of(const char *event_name);

// After the last chunk: sets the profile's interval and its default value.
void tk_jfr_samples_finish(struct tk_jfr_samples *reader);
