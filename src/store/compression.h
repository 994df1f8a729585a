// The store's only use of zstd, which the WebAssembly build goes without.
#pragma once

#include "base/buffer.h"

// NULL in a build without zstd.
struct tk_compressor *tk_compressor_create(void);
void tk_compressor_destroy(struct tk_compressor *compressor);

// Appends `data` to `out` as one frame. `breaks` are rising offsets at which the kind of data
// changes, and zstd should start a new entropy table.
void tk_compress(struct tk_compressor *compressor, const struct tk_buffer *data,
		 const size_t *breaks, size_t break_count, struct tk_buffer *out);

// Zeroed, it is ready.
struct tk_decompressor {
	void *context;
	struct tk_buffer unpacked;
};

void tk_decompressor_release(struct tk_decompressor *decompressor);

// Unpacks the frame that `packed` starts with. `out` is valid until the next call.
TK_MUST_USE struct tokay_error *tk_decompress(struct tk_decompressor *decompressor,
					      struct tk_cursor packed, size_t unpacked_size,
					      struct tk_cursor *out);
