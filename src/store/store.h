// Reads and writes the .tokay file, which docs/file-format.md describes.
//
// All of this folder compiles to WebAssembly, where it reads only uncompressed recordings.
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

// Whether `data`, the first bytes of a file, starts a recording.
bool tk_store_recognises(const void *data, size_t size);

// Reads a recording and finishes it. A cut or damaged one opens as far as it is whole, marked
// incomplete, with a warning that says where it breaks.
TK_MUST_USE struct tokay_error *tk_store_read(const void *data, size_t size,
					      struct tk_profile **out);

enum tk_store_codec {
	TK_STORE_PLAIN,
	TK_STORE_ZSTD,
};

// Puts a whole profile in `out` as a complete recording. The caller flushes `out`.
TK_MUST_USE struct tokay_error *tk_store_save(const struct tk_profile *profile,
					      enum tk_store_codec codec, struct tk_buffer *out);

// Appends one growing profile to a file, whose bytes go to `sink`.
struct tk_store_writer *tk_store_writer_create(tk_sink_function *sink, void *context);
void tk_store_writer_destroy(struct tk_store_writer *writer);
TK_DEFINE_AUTO(store_writer, struct tk_store_writer)

// Writes the table rows and namings added since the last call; the description, processes, threads
// and counters that are new or have changed; and every sample, marker and counter point that the
// profile holds, which the caller then drops with tk_profile_clear_events(). The profile need not
// be finished, and events may be older than those of an earlier call.
//
// After a failure the file still opens as far as it is whole, and every later call fails too.
TK_MUST_USE struct tokay_error *tk_store_append(struct tk_store_writer *writer,
						const struct tk_profile *profile);

// Marks the file complete.
TK_MUST_USE struct tokay_error *tk_store_end(struct tk_store_writer *writer);

// The same for a copy of what a writer has written so far.
TK_MUST_USE struct tokay_error *tk_store_end_copy(int fd);
