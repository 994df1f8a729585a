// Turns the frame keys that a stack walk gives into frames of a profile.
#pragma once

#include "process/binaries.h"
#include "stacks/managed_frames.h"
#include "stacks/symbolizer.h"

// Set the first four fields, and zero the rest. Another thread may be walking with `binaries`.
struct tk_frame_converter {
	struct tk_profile *profile;
	struct tk_symbolizer *symbolizer;
	struct tk_binaries *binaries;
	bool keeps_agent; // Otherwise a frame of tokay's agent gives none.

	struct tk_script_files script_files; // Its user sets `pid`, and releases it.
	struct tk_map libraries;             // By the binary's index.
	struct tk_map frames;                // By code.
};

// Forgets the rows that it knows. Call it at the end, and when the profile's tables start afresh.
void tk_frame_converter_reset(struct tk_frame_converter *converter);

// A managed frame has its name at once, and a native one once the symbolizer has it.
tk_frame_id tk_convert_frame(struct tk_frame_converter *converter, uint64_t frame_key);
