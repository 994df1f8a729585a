// Turns the frame keys in an agent's stacks into the profile's frames.
#pragma once

#include "record/sources/agent/state.h"

// The bare frame for a frame key from this image.
tk_frame_id tk_image_frame(struct tk_recording *recording, struct tk_image *image,
			   uint64_t frame_key);

// The stack of a record in a thread's ring of calls, whose `frame_keys` are innermost first. With
// none, it is the cached stack that the record refers to, if any.
tk_stack_id tk_call_stack(struct tk_recording *recording, struct tk_recorded_thread *thread,
			  const struct tk_record *record, const uint64_t *frame_keys, size_t depth,
			  int64_t time_ns);
