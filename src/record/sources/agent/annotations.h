// Turns what a program says of itself into labels, markers, counters and thread names.
#pragma once

#include "profile/copy.h"
#include "record/names/labels.h"

struct tk_open_span {
	uint64_t id;
	struct tk_recorded_thread *thread;
	struct tk_marker marker;
	struct tk_field *fields;
	bool doubtful; // Its end may have been lost.
};

struct tk_given_name {
	pid_t tid;
	char *name;
};

// One image's. Zeroed, it is empty.
struct tk_annotations {
	// Labels with text may never repeat, so each rotation forgets those of the epoch before.
	struct tk_known_labels labels;
	struct tk_known_labels older_labels;
	uint32_t label_epoch;
	struct tk_map counters; // From a name's hash to a row.
	TK_ARRAY(struct tk_open_span) spans;
	// One slot is read after another, so these may come a round before what they refer to.
	TK_ARRAY(struct tk_span_end_record) early_ends;
	TK_ARRAY(struct tk_given_name) early_names;
	size_t older_ends;
	size_t older_names;
};

struct tk_image;

void tk_annotations_release(struct tk_annotations *annotations);

// Never NULL.
const struct tk_known_label *tk_annotations_label(const struct tk_annotations *annotations,
						  uint64_t code);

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
