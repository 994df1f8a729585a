// Frames blocks as checksummed chunks, and finds those chunks again.
#pragma once

#include "base/alloc.h"
#include "store/compression.h"
#include "store/format.h"
#include "store/store.h"

struct tk_chunk {
	uint8_t kind;
	uint8_t codec;
	uint32_t unpacked_size;
	struct tk_cursor payload;
};

// Steps over the next chunk and returns NULL, or stays and returns what is wrong with it.
const char *tk_chunk_next(struct tk_cursor *file, struct tk_chunk *out);

TK_MUST_USE struct tokay_error *tk_chunk_unpack(const struct tk_chunk *chunk,
						struct tk_decompressor *decompressor,
						struct tk_cursor *blocks);

// Gathers blocks into chunks. Zeroed but for `out`, it writes them uncompressed.
struct tk_chunk_writer {
	struct tk_buffer *out;
	struct tk_compressor *compressor;
	enum tk_chunk_kind kind;

	struct tk_buffer blocks;
	size_t rows;
	TK_ARRAY(size_t) breaks;
	struct tk_buffer chunk;
};

void tk_chunk_writer_release(struct tk_chunk_writer *writer);

// Hints that the next bytes in `blocks` differ in kind, so zstd should start a new entropy table.
void tk_chunk_break(struct tk_chunk_writer *writer);

// Writes the blocks gathered so far, if any. A chunk that ends the file is written though empty.
void tk_chunk_write(struct tk_chunk_writer *writer);

// Call it wherever a chunk may end.
void tk_chunk_write_if_full(struct tk_chunk_writer *writer);
