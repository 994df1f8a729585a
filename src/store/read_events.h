// Decodes blocks of samples, markers, waits and counter points. A block that names a thread,
// counter or field that does not exist is marked malformed.
#pragma once

#include "store/schema.h"

typedef TK_ARRAY(struct tk_stored_field) tk_stored_fields;

void tk_read_samples(struct tk_profile *profile, struct tk_block *block);
void tk_read_waits(struct tk_profile *profile, struct tk_block *block);
void tk_read_points(struct tk_profile *profile, struct tk_block *block);

// Replaces `fields`, for the block of markers that comes next.
void tk_read_fields(struct tk_block *block, tk_stored_fields *fields);
// Empties `fields`.
void tk_read_markers(struct tk_profile *profile, struct tk_block *block, tk_stored_fields *fields);
