// Turns the codes in an agent's stacks into the profile's frames.
#pragma once

#include "record/sources/agent/state.h"

// The bare frame for a code from this image.
tk_frame_id tk_image_frame(struct tk_recording *recording, struct tk_image *image, uint64_t code);
