// Turns the records in an image's rings into threads and samples.
#pragma once

#include "record/inside/image.h"

void tk_drain_image(struct tk_recording *recording, struct tk_image *image);

// Drains it for the last time, and takes what its threads left at its exit or exec. They are then
// no longer tied to its slots.
void tk_drain_image_finally(struct tk_recording *recording, struct tk_image *image);
