// What the recorder knows of a JVM that has the agent.
#pragma once

#include "record/sources/agent/state.h"

// The frame for a Java code from this image.
tk_frame_id tk_jvm_frame(struct tk_recording *recording, const struct tk_image *image,
			 uint64_t code);

// Call it after each reading of the image's rings, with how many samples they held.
void tk_jvm_end_round(struct tk_recording *recording, struct tk_image *image, uint64_t samples);
void tk_jvm_end(struct tk_recording *recording, const struct tk_image *image);

// The whole name of one of HotSpot's own threads, given the kernel's short one, or else `name`.
// `room` may be used for it.
const char *tk_jvm_whole_name(const struct tk_recording *recording,
			      const struct tk_recorded_thread *thread, const char *name,
			      char room[64]);
