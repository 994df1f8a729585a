// The file that is being recorded to, as a run of parts (profile/parts.h). The oldest can be
// dropped, and the file copied, a piece at each step, while more is appended.
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

struct tk_tape_part {
	int64_t offset; // In the file.
	int64_t label;  // The caller's.
};

// Called once, and takes the error, which is NULL if the copy is complete.
typedef void tk_saved_function(void *context, struct tokay_error *error);

struct tk_tape;

// With no `path`, the file is in memory. Fails now if it cannot be written.
TK_MUST_USE struct tokay_error *tk_tape_create(const char *path, struct tk_tape **out);
void tk_tape_destroy(struct tk_tape *tape);

// Gives the file its name. What had that name becomes FILE.old.
TK_MUST_USE struct tokay_error *tk_tape_publish(struct tk_tape *tape);

// From now on, a write that would make the file larger than this first drops as many parts as it
// must, but never the last. 0 is no limit.
void tk_tape_limit(struct tk_tape *tape, int64_t max_bytes);

// Whether it can be read back, as a device or pipe cannot.
bool tk_tape_is_file(const struct tk_tape *tape);
// NULL if it is in memory.
const char *tk_tape_path(const struct tk_tape *tape);
// A descriptor that only reads it, or -1.
int tk_tape_reopen(const struct tk_tape *tape);
int64_t tk_tape_bytes(const struct tk_tape *tape);
// Oldest first. There is always one.
const struct tk_tape_part *tk_tape_parts(const struct tk_tape *tape, size_t *count);

// As tk_store_append().
TK_MUST_USE struct tokay_error *tk_tape_append(struct tk_tape *tape,
					       const struct tk_profile *profile);
// Completes the last part, and puts its bytes in `copy` unless that is NULL.
TK_MUST_USE struct tokay_error *tk_tape_end_part(struct tk_tape *tape, struct tk_buffer *copy);
void tk_tape_begin_part(struct tk_tape *tape, int64_t label);

// Starts to drop the first `count` parts, unless others are being dropped.
TK_MUST_USE struct tokay_error *tk_tape_drop(struct tk_tape *tape, size_t count);
// Starts to copy what the file holds now to `path`, as a complete recording.
void tk_tape_save(struct tk_tape *tape, const char *path, tk_saved_function *saved, void *context);
void tk_tape_abandon_saves(struct tk_tape *tape);
// Goes on with both, for a few milliseconds or `to_the_end`. An error is one of dropping.
TK_MUST_USE struct tokay_error *tk_tape_work(struct tk_tape *tape, bool to_the_end);
