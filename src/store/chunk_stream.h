// Gives a segment's chunks in order, checked and unpacked.
//
// For a large file a second thread stays a few chunks ahead. Unpacking takes longer than decoding,
// so the reader unpacks some too, where it would otherwise wait. The WebAssembly build has no
// threads, and unpacks each chunk when it is asked for.
#pragma once

#include "store/chunk.h"

struct tk_unpacked_chunk {
	size_t offset;     // In the file.
	const char *fault; // Why the chunk is cut or damaged, or NULL. Then the rest is unset.
	struct tokay_error *error; // Why a whole chunk cannot be unpacked. The caller takes it.
	struct tk_chunk chunk;
	struct tk_cursor blocks; // Empty for a kind that has none or is unknown.
};

// The stream uses `file` until it is destroyed, and leaves it after the last whole chunk.
struct tk_chunk_stream *tk_chunk_stream_create(struct tk_cursor *file);
void tk_chunk_stream_destroy(struct tk_chunk_stream *stream);
TK_DEFINE_AUTO(chunk_stream, struct tk_chunk_stream)

// It lasts until the next call. Do not call again after a fault, an error or the end chunk.
struct tk_unpacked_chunk *tk_chunk_stream_next(struct tk_chunk_stream *stream);
