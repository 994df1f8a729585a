// Frames blocks as checksummed chunks, and finds those chunks again.
#include "store/chunk.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct __attribute__((packed)) header {
	uint32_t checksum;
	uint8_t kind;
	uint8_t codec;
	uint32_t size;
	uint32_t unpacked_size;
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are stored as they lie");

enum {
	// Small enough to stay in the cache from unpacking to decoding.
	FULL_BYTES = 128 << 10,
	FULL_ROWS = 1 << 20,
	// A shorter run of bytes is not worth a zstd entropy table of its own.
	SHORTEST_RUN_BYTES = 128,
};

static uint32_t checksum(const void *chunk, size_t payload_size)
{
	size_t skipped = offsetof(struct header, kind);
	return (uint32_t)XXH64((const char *)chunk + skipped,
			       sizeof(struct header) - skipped + payload_size, 0);
}

const char *tk_chunk_next(struct tk_cursor *file, struct tk_chunk *out)
{
	struct tk_cursor in = *file;
	struct header header;
	if (!tk_cursor_bytes(&in, sizeof header))
		return "a chunk's header is cut short";
	memcpy(&header, file->at, sizeof header);
	struct tk_cursor payload = tk_cursor_take(&in, header.size);
	if (in.failed)
		return "a chunk is cut short";
#ifndef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION // A fuzzer would never get past it.
	if (header.checksum != checksum(file->at, header.size))
		return "a chunk is damaged";
#endif

	*out = (struct tk_chunk){.kind = header.kind,
				 .codec = header.codec,
				 .unpacked_size = header.unpacked_size,
				 .payload = payload};
	*file = in;
	return NULL;
}

struct tokay_error *tk_chunk_unpack(const struct tk_chunk *chunk,
				    struct tk_decompressor *decompressor, struct tk_cursor *blocks)
{
	struct tk_cursor payload = chunk->payload;
	uint64_t most = (uint64_t)tk_cursor_left(&payload) *
			(chunk->codec == TK_STORE_PLAIN ? 1 : TK_CHUNK_MAX_UNPACKED_PER_BYTE);
	if (chunk->codec == TK_STORE_ZSTD &&
	    chunk->unpacked_size > TK_MIN(most, (uint64_t)TK_CHUNK_MAX_UNPACKED_BYTES))
		return tk_error("the chunk unpacks to more than the limit of %d times its size, or "
				"of %d MiB",
				TK_CHUNK_MAX_UNPACKED_PER_BYTE, TK_CHUNK_MAX_UNPACKED_BYTES >> 20);
	if (chunk->unpacked_size > most || chunk->unpacked_size > TK_CHUNK_MAX_UNPACKED_BYTES)
		return tk_error("the chunk claims more bytes than a chunk of its size may hold");
	if (chunk->codec == TK_STORE_ZSTD)
		return tk_decompress(decompressor, payload, chunk->unpacked_size, blocks);
	if (chunk->codec != TK_STORE_PLAIN)
		return tk_error("the chunk has the unknown codec %u", chunk->codec);
	*blocks = tk_cursor_take(&payload, chunk->unpacked_size);
	return NULL;
}

void tk_chunk_writer_release(struct tk_chunk_writer *writer)
{
	tk_compressor_destroy(writer->compressor);
	tk_buffer_release(&writer->blocks);
	tk_buffer_release(&writer->chunk);
	TK_CLEAR(writer->breaks);
}

void tk_chunk_break(struct tk_chunk_writer *writer)
{
	size_t last = writer->breaks.count ? writer->breaks.items[writer->breaks.count - 1] : 0;
	if (writer->blocks.size - last >= SHORTEST_RUN_BYTES)
		TK_PUSH(writer->breaks, writer->blocks.size);
}

static enum tk_store_codec put_payload(struct tk_chunk_writer *writer)
{
	struct tk_buffer *chunk = &writer->chunk;
	size_t start = chunk->size;
	if (writer->compressor && writer->blocks.size >= SHORTEST_RUN_BYTES) {
		tk_compress(writer->compressor, &writer->blocks, writer->breaks.items,
			    writer->breaks.count, chunk);
		if (chunk->size - start < writer->blocks.size)
			return TK_STORE_ZSTD;
		chunk->size = start;
	}
	tk_buffer_put(chunk, writer->blocks.data, writer->blocks.size);
	return TK_STORE_PLAIN;
}

static size_t divide_up(size_t amount, size_t divisor)
{
	return (amount + divisor - 1) / divisor;
}

void tk_chunk_write(struct tk_chunk_writer *writer)
{
	if (!writer->blocks.size && writer->kind != TK_CHUNK_END)
		return;
	struct header header = {.kind = (uint8_t)writer->kind,
				.unpacked_size = (uint32_t)writer->blocks.size};
	struct tk_buffer *chunk = &writer->chunk;
	chunk->size = 0;
	tk_buffer_put(chunk, &header, sizeof header);
	header.codec = (uint8_t)put_payload(writer);

	size_t least = TK_MAX(divide_up(writer->rows, TK_CHUNK_MAX_ROWS_PER_BYTE),
			      divide_up(writer->blocks.size, TK_CHUNK_MAX_UNPACKED_PER_BYTE));
	while (chunk->size < sizeof header + least)
		tk_buffer_byte(chunk, 0);

	header.size = (uint32_t)(chunk->size - sizeof header);
	memcpy(chunk->data, &header, sizeof header);
	header.checksum = checksum(chunk->data, header.size);
	memcpy(chunk->data, &header, sizeof header);
	tk_buffer_put(writer->out, chunk->data, chunk->size);
	writer->blocks.size = writer->rows = writer->breaks.count = 0;
}

void tk_chunk_write_if_full(struct tk_chunk_writer *writer)
{
	if (writer->blocks.size >= FULL_BYTES || writer->rows >= FULL_ROWS)
		tk_chunk_write(writer);
}
