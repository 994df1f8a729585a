// The store's only use of zstd, which the WebAssembly build goes without.
#include "store/compression.h"

#include "base/alloc.h"

#ifdef __wasm__

struct tk_compressor *tk_compressor_create(void)
{
	return NULL;
}

void tk_compressor_destroy(struct tk_compressor *compressor)
{
}

void tk_compress(struct tk_compressor *compressor, const struct tk_buffer *data,
		 const size_t *breaks, size_t break_count, struct tk_buffer *out)
{
}

void tk_decompressor_release(struct tk_decompressor *decompressor)
{
}

struct tokay_error *tk_decompress(struct tk_decompressor *decompressor, struct tk_cursor packed,
				  size_t unpacked_size, struct tk_cursor *out)
{
	return tk_error("this build of tokay reads only uncompressed recordings");
}

#else

#include <zstd.h>

// Higher levels find short chance matches in the columns, which save little and unpack slowly.
enum {
	LEVEL = 1
};

struct tk_compressor {
	ZSTD_CCtx *context;
};

struct tk_compressor *tk_compressor_create(void)
{
	struct tk_compressor *compressor = TK_NEW(struct tk_compressor, 1);
	compressor->context = ZSTD_createCCtx();
	if (!compressor->context)
		tk_out_of_memory();
	ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_compressionLevel, LEVEL);
	return compressor;
}

void tk_compressor_destroy(struct tk_compressor *compressor)
{
	if (compressor)
		ZSTD_freeCCtx(compressor->context);
	free(compressor);
}

static void compress_part(ZSTD_CCtx *context, ZSTD_inBuffer *in, ZSTD_EndDirective directive,
			  struct tk_buffer *out)
{
	size_t pending;
	do {
		size_t room = ZSTD_compressBound(in->size - in->pos);
		ZSTD_outBuffer part = {.dst = tk_buffer_reserve(out, room), .size = room};
		pending = ZSTD_compressStream2(context, &part, in, directive);
		// With these parameters, nothing else can go wrong.
		if (ZSTD_isError(pending))
			tk_out_of_memory();
		out->size += part.pos;
	} while (pending);
}

void tk_compress(struct tk_compressor *compressor, const struct tk_buffer *data,
		 const size_t *breaks, size_t break_count, struct tk_buffer *out)
{
	ZSTD_CCtx_setPledgedSrcSize(compressor->context, data->size);
	ZSTD_inBuffer in = {.src = data->data};
	for (size_t i = 0; i < break_count; i++) {
		in.size = breaks[i];
		compress_part(compressor->context, &in, ZSTD_e_flush, out);
	}
	in.size = data->size;
	compress_part(compressor->context, &in, ZSTD_e_end, out);
}

void tk_decompressor_release(struct tk_decompressor *decompressor)
{
	ZSTD_freeDCtx(decompressor->context);
	tk_buffer_release(&decompressor->unpacked);
}

struct tokay_error *tk_decompress(struct tk_decompressor *decompressor, struct tk_cursor packed,
				  size_t unpacked_size, struct tk_cursor *out)
{
	if (!decompressor->context)
		decompressor->context = ZSTD_createDCtx();
	if (!decompressor->context)
		tk_out_of_memory();

	char *unpacked = tk_buffer_reserve(&decompressor->unpacked, unpacked_size);
	size_t size = ZSTD_findFrameCompressedSize(packed.at, tk_cursor_left(&packed));
	if (!ZSTD_isError(size))
		size = ZSTD_decompressDCtx(decompressor->context, unpacked, unpacked_size,
					   packed.at, size);
	if (ZSTD_isError(size))
		return tk_error("cannot unpack the chunk: %s", ZSTD_getErrorName(size));
	if (size != unpacked_size)
		return tk_error("the chunk unpacks to less than it says");
	*out = tk_cursor_over(unpacked, size);
	return NULL;
}

#endif
