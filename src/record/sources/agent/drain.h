// Turns the records in an image's rings into threads and samples.
#pragma once

#include "record/sources/agent/image.h"

void tk_drain_image(struct tk_recording *recording, struct tk_image *image);

// Unties a thread that has ended from its slot.
void tk_drain_release_thread(struct tk_recording *recording, struct tk_recorded_thread *thread,
			     int64_t time_ns);

// Drains it for the last time, and takes what its threads left at its exit or exec. They are then
// no longer tied to its slots.
void tk_drain_image_finally(struct tk_recording *recording, struct tk_image *image);
