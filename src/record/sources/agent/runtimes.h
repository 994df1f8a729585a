// What the agent tells the recorder about the runtimes in its process.
#pragma once

#include "record/sources/agent/state.h"

// The frame for a managed frame key from this image.
tk_frame_id tk_image_managed_frame(struct tk_recording *recording, struct tk_image *image,
				   uint64_t frame_key);

// Call it after each reading of the image's rings, with how many samples they held.
void tk_image_runtimes_end_round(struct tk_recording *recording, struct tk_image *image,
				 uint64_t samples);
void tk_image_runtimes_end(struct tk_recording *recording, const struct tk_image *image);
