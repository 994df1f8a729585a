// Turns the frame keys in an agent's stacks into the profile's frames.
#pragma once

#include "record/sources/agent/state.h"

// The bare frame for a frame key from this image.
tk_frame_id tk_image_frame(struct tk_recording *recording, struct tk_image *image,
			   uint64_t frame_key);

// `frame_keys` are innermost first.
tk_stack_id tk_image_stack(struct tk_recording *recording, struct tk_image *image,
			   const uint64_t *frame_keys, size_t depth, bool truncated,
			   int64_t time_ns);
