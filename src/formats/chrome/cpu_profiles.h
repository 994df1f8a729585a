// Gathers the CPU profiles of a Chrome trace from their events, which may come in any order.
#pragma once

#include "formats/chrome/tracks.h"

struct tk_trace_cpu_event {
	uint64_t profile; // Equal for the events of one profile.
	bool begins;      // It is a "Profile" or a "CpuProfile", not a "ProfileChunk".
	double time_us;
	double start_us;
	double end_us; // NaN if it does not say.
	uint32_t row;
	uint32_t thread; // In the tracks.
	struct tk_v8_part part;
};

// Zeroed, it is empty.
struct tk_trace_cpu {
	struct tk_v8_data v8;
	TK_ARRAY(struct tk_trace_cpu_event) events;
};

void tk_trace_cpu_release(struct tk_trace_cpu *cpu);

// Takes the event if it is one of a CPU profile's.
bool tk_trace_cpu_take(struct tk_trace_cpu *cpu, struct tk_trace_tracks *tracks,
		       const struct tk_trace_event *event, const char *name);

// Marks the threads that have samples. Call it before the tracks are added to the profile.
void tk_trace_cpu_claim_threads(struct tk_trace_cpu *cpu, struct tk_trace_tracks *tracks,
				struct tk_profile *profile);

TK_MUST_USE struct tokay_error *tk_trace_cpu_build(struct tk_trace_cpu *cpu,
						   const struct tk_trace_tracks *tracks,
						   struct tk_chrome_intervals *intervals,
						   struct tk_profile *profile);
