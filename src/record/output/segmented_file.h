// The file that is being recorded to, as a run of segments, which the file format calls parts
// (profile/segments.h). The oldest can be dropped, and the file copied, a piece at each step, while
// more is appended.
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

struct tk_segment {
	int64_t offset; // In the file.
	int64_t label;  // The caller's.
};

// Called once, and takes the error, which is NULL if the copy is complete.
typedef void tk_saved_function(void *context, struct tokay_error *error);

struct tk_segmented_file;

// With no `path`, the file is in memory. Fails now if it cannot be written.
TK_MUST_USE struct tokay_error *tk_segmented_file_create(const char *path,
							 struct tk_segmented_file **out);
void tk_segmented_file_destroy(struct tk_segmented_file *output);

// Gives the file its name. What had that name becomes FILE.old.
TK_MUST_USE struct tokay_error *tk_segmented_file_publish(struct tk_segmented_file *output);

// From now on, a write that would make the file larger than this first drops as many segments as it
// must, but never the last. 0 is no limit.
void tk_segmented_file_limit(struct tk_segmented_file *output, int64_t max_bytes);

// Whether it can be read back, as a device or pipe cannot.
bool tk_segmented_file_is_file(const struct tk_segmented_file *output);
// Writes the file again if the program has deleted or changed it. Call it once it is complete.
TK_MUST_USE struct tokay_error *tk_segmented_file_restore(struct tk_segmented_file *output);

// Its name for messages, which may change when it is published or restored. NULL if it is in
// memory.
const char *tk_segmented_file_shown_path(const struct tk_segmented_file *output);

// NULL if it is in memory.
const char *tk_segmented_file_path(const struct tk_segmented_file *output);
// A descriptor that only reads it, or -1.
int tk_segmented_file_reopen(const struct tk_segmented_file *output);
int64_t tk_segmented_file_bytes(const struct tk_segmented_file *output);
// Oldest first. There is always one.
const struct tk_segment *tk_segmented_file_segments(const struct tk_segmented_file *output,
						    size_t *count);

// As tk_store_append().
TK_MUST_USE struct tokay_error *tk_segmented_file_append(struct tk_segmented_file *output,
							 const struct tk_profile *profile);
// Completes the last segment, and puts its bytes in `copy` unless that is NULL.
TK_MUST_USE struct tokay_error *tk_segmented_file_end_segment(struct tk_segmented_file *output,
							      struct tk_buffer *copy);
void tk_segmented_file_begin_segment(struct tk_segmented_file *output, int64_t label);

// Starts to drop the first `count` segments, unless others are being dropped.
TK_MUST_USE struct tokay_error *tk_segmented_file_drop(struct tk_segmented_file *output,
						       size_t count);
// Starts to copy what the file holds now to `path`, as a complete recording.
void tk_segmented_file_save(struct tk_segmented_file *output, const char *path,
			    tk_saved_function *saved, void *context);
void tk_segmented_file_abandon_saves(struct tk_segmented_file *output);
// Goes on dropping and saving, for a few milliseconds or `to_the_end`. Saves report their own
// errors.
TK_MUST_USE struct tokay_error *tk_segmented_file_work(struct tk_segmented_file *output,
						       bool to_the_end);
