// Reads and writes the .tokay file, which docs/file-format.md describes.
#pragma once

#include "profile/profile.h"

// Whether `data`, the first bytes of a file, starts a recording.
bool tk_store_recognises(const void *data, size_t size);

// Reads a recording and finishes it. A cut or damaged one opens as far as it is whole, marked
// incomplete, with a warning that says where it breaks.
TK_MUST_USE struct tokay_error *tk_store_read(const void *data, size_t size,
					      struct tk_profile **out);

// Appends one growing profile to a file. `fd` stays the caller's.
struct tk_store_writer *tk_store_writer_create(int fd);
void tk_store_writer_destroy(struct tk_store_writer *writer);
TK_DEFINE_AUTO(store_writer, struct tk_store_writer)

// Writes the table rows and namings added since the last call; the description, processes, threads
// and counters that are new or have changed; and every sample, marker and counter point that the
// profile holds, which the caller then drops with tk_profile_clear_events(). The profile need not
// be finished, and events may be older than those of an earlier call.
TK_MUST_USE struct tokay_error *tk_store_append(struct tk_store_writer *writer,
						const struct tk_profile *profile);

// Marks the file complete.
TK_MUST_USE struct tokay_error *tk_store_end(struct tk_store_writer *writer);
