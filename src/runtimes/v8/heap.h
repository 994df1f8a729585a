// Reads objects in V8's heap. Any pointer may be stale or wrong: what cannot be read is zero, which
// is no object.
#pragma once

#include "runtimes/v8/pages.h"
#include "runtimes/v8/v8.h"

enum {
	TK_V8_NO_TYPE = 0xffff,
	TK_V8_ARRAY_LENGTH = 8,
	TK_V8_ARRAY_DATA = 16,
};

// The heap of one thread's isolate.
struct tk_v8_heap {
	struct tk_v8 *v8;
	const struct tk_v8_layout *layout;
	struct tk_v8_pages *pages; // NULL if every read must go through the kernel.
	// Goes into the keys that hold V8's ids, which each isolate counts by itself.
	uint64_t isolate;
};

// In the agent, V8 cannot unmap memory between these two, so keep that short.
void tk_v8_heap_enter(struct tk_v8_heap *heap, struct tk_v8 *v8, int32_t tid);
void tk_v8_heap_leave(struct tk_v8_heap *heap);

// Reads up to a page of the heap, which includes generated code, or of the builtins.
bool tk_v8_read(struct tk_v8_heap *heap, uint64_t address, void *out, size_t size);

TK_INLINE bool tk_v8_is_object(uint64_t word)
{
	return word % 8 == 1 && word >> 16 && !(word >> 48);
}

TK_INLINE int32_t tk_v8_smi(uint64_t word)
{
	return (int32_t)(word >> 32);
}

uint64_t tk_v8_field(struct tk_v8_heap *heap, uint64_t object, int64_t offset);
uint32_t tk_v8_field32(struct tk_v8_heap *heap, uint64_t object, int64_t offset);

// The instance type of the objects that have this map, or TK_V8_NO_TYPE.
int32_t tk_v8_type_in_map(struct tk_v8_heap *heap, uint64_t map);
int32_t tk_v8_type(struct tk_v8_heap *heap, uint64_t object);

// The field if it is an object of that type, and otherwise 0.
uint64_t tk_v8_typed_field(struct tk_v8_heap *heap, uint64_t object, int64_t offset, int32_t type);
// An item of a FixedArray or one of its kin. A weak reference comes as a strong one.
uint64_t tk_v8_item(struct tk_v8_heap *heap, uint64_t array, int32_t index);

// In UTF-16 units; 0 if it is no string.
uint32_t tk_v8_string_length(struct tk_v8_heap *heap, uint64_t string);

// Reads a run of bytes, or a string's UTF-16 units, in order.
struct tk_v8_reader {
	struct tk_v8_heap *heap;
	uint64_t source; // The bytes' address, or the string.
	bool is_string;
	bool failed;
	uint32_t at; // May be moved forward.
	uint32_t end;
	uint32_t buffer_start;
	uint32_t buffer_end;
	uint32_t unit_bytes;
	union {
		uint8_t narrow[256];
		uint16_t wide[128];
	} buffer;
};

void tk_v8_reader_of_bytes(struct tk_v8_reader *reader, struct tk_v8_heap *heap, uint64_t array,
			   int32_t data_offset);
void tk_v8_reader_of_string(struct tk_v8_reader *reader, struct tk_v8_heap *heap, uint64_t string);
bool tk_v8_reader_refill(struct tk_v8_reader *reader);

TK_INLINE bool tk_v8_reader_has_more(const struct tk_v8_reader *reader)
{
	return reader->at < reader->end && !reader->failed;
}

// Past the end these give 0, and set `failed`.
TK_INLINE uint32_t tk_v8_peek(struct tk_v8_reader *reader)
{
	if (TK_UNLIKELY(reader->at >= reader->buffer_end) && !tk_v8_reader_refill(reader))
		return 0;
	uint32_t index = reader->at - reader->buffer_start;
	return reader->unit_bytes == 1 ? reader->buffer.narrow[index] : reader->buffer.wide[index];
}

TK_INLINE uint32_t tk_v8_take(struct tk_v8_reader *reader)
{
	uint32_t unit = tk_v8_peek(reader);
	reader->at++;
	return unit;
}

// Moves past `prefix` if the text goes on with it.
bool tk_v8_skip_prefix(struct tk_v8_reader *reader, const char *prefix);
