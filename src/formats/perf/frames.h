// Turns the frames in the text of `perf script` into a profile's, once each.
#pragma once

#include "base/buffer.h"
#include "formats/perf/syntax.h"
#include "profile/profile.h"

// Set `profile`, and zero the rest.
struct tk_perf_frames {
	struct tk_profile *profile;
	struct tk_buffer location; // "SYMBOL (in MODULE)"
	struct tk_string_table locations;
	TK_ARRAY(tk_frame_id) by_location;
};

void tk_perf_frames_release(struct tk_perf_frames *frames);

tk_frame_id tk_perf_frames_intern(struct tk_perf_frames *frames, const struct tk_perf_frame *parts);
// Whether the file has had this symbol in this module before.
bool tk_perf_frames_contain(struct tk_perf_frames *frames, const struct tk_perf_frame *parts);
