// Turns what a program says of itself into labels, markers, counters and thread names.
#pragma once

#include "profile/copy.h"
#include "record/sources/agent/state.h"

void tk_annotations_release(struct tk_annotations *annotations);

// False if the record is of no kind in wire/annotations.h, or makes no sense. `thread` may be NULL.
bool tk_annotations_read(struct tk_recording *recording, struct tk_image *image,
			 struct tk_recorded_thread *thread, const struct tk_record *record);

// Some of the image's events found no room.
void tk_annotations_note_loss(struct tk_image *image);
// All its slots have been read.
void tk_annotations_end_round(struct tk_recording *recording, struct tk_image *image);
// Ends the spans that the thread leaves open; with NULL, those of all threads.
void tk_annotations_end_thread(struct tk_recording *recording, struct tk_image *image,
			       struct tk_recorded_thread *thread, int64_t time_ns);

// See record/output/rotation.h.
void tk_annotations_remap(struct tk_annotations *annotations, struct tk_copier *copier);
