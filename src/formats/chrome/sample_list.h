// Reads the "samples" and "stackFrames" that a Chrome trace may have beside its events, as those
// of Hermes and of Chrome's old sampler do.
#pragma once

#include "formats/chrome/tracks.h"

struct tk_trace_sample {
	int64_t time_ns;
	double weight;
	uint32_t node;   // The string that is its key in "stackFrames".
	uint32_t thread; // In the tracks.
};

// Zeroed, it is empty.
struct tk_trace_samples {
	struct tk_v8_data frames;
	TK_ARRAY(struct tk_trace_sample) samples;
};

void tk_trace_samples_release(struct tk_trace_samples *list);

// These leave their failures in `json`.
void tk_trace_samples_read(struct tk_trace_samples *list, struct tk_json_reader *json,
			   struct tk_trace_tracks *tracks, struct tk_profile *profile);
void tk_trace_frames_read(struct tk_trace_samples *list, struct tk_json_reader *json,
			  struct tk_profile *profile);

// Marks the threads that have samples. Call it before the tracks are added to the profile.
void tk_trace_samples_claim_threads(struct tk_trace_samples *list, struct tk_trace_tracks *tracks);

TK_MUST_USE struct tokay_error *tk_trace_samples_build(const struct tk_trace_samples *list,
						       const struct tk_trace_tracks *tracks,
						       struct tk_chrome_intervals *intervals,
						       struct tk_profile *profile);
