// Reads objects in V8's heap.
#include "runtimes/v8/heap.h"

// These are the same in every release.
enum {
	MAP_INSTANCE_TYPE = 12,
	WEAK_BIT = 2,
	STRING_LENGTH = 12,
	STRING_FIRST = 16, // Its characters, or the string that it refers to.
	STRING_SECOND = 24,
	// Instance types of strings.
	STRING_TYPES = 0x80,
	REPRESENTATION = 7,
	SEQUENTIAL = 0,
	CONCATENATED = 1,
	EXTERNAL = 2,
	SLICED = 3,
	THIN = 5,
	ONE_BYTE = 8,
	UNCACHED = 0x10, // An external string that does not hold its characters' address.

	MAX_STRING_DEPTH = 256,
	MAX_TABLE_BYTES = 1 << 26,
};

struct tk_v8_pages *_Atomic tk_v8_own_pages;

TK_SIGSAFE void tk_v8_heap_enter(struct tk_v8_heap *heap, struct tk_v8 *v8, int32_t tid)
{
	struct tk_v8_pages *pages = v8->runtime.memory->is_own ? tk_v8_own_pages : NULL;
	*heap = (struct tk_v8_heap){v8, &v8->layout, pages, tk_hash_u64((uint32_t)tid)};
	if (pages)
		pages->readers++;
}

TK_SIGSAFE void tk_v8_heap_leave(struct tk_v8_heap *heap)
{
	if (heap->pages)
		heap->pages->readers--;
}

TK_INLINE bool has_page(struct tk_v8_pages *pages, uint64_t address)
{
	return tk_v8_readable_pages(pages, address) >> (address / TK_V8_PAGE_BYTES % 64) & 1;
}

TK_INLINE bool load(struct tk_v8_heap *heap, uint64_t address, void *out, size_t size)
{
	uint64_t last = address + size - 1;
	if (!heap->pages || !has_page(heap->pages, address) ||
	    ((address ^ last) >= TK_V8_PAGE_BYTES && !has_page(heap->pages, last)))
		return false;
	__builtin_memcpy(out, (const void *)address, size);
	return true;
}

TK_INLINE bool read_heap(struct tk_v8_heap *heap, uint64_t address, void *out, size_t size)
{
	return load(heap, address, out, size) ||
	       (!(heap->pages && heap->pages->is_complete) &&
		tk_runtime_read(&heap->v8->runtime, address, out, size));
}

TK_INLINE bool is_within(uint64_t address, size_t size, uint64_t start, uint64_t end)
{
	return address >= start && address < end && size <= end - address;
}

TK_SIGSAFE bool tk_v8_read(struct tk_v8_heap *heap, uint64_t address, void *out, size_t size)
{
	struct tk_v8 *v8 = heap->v8;
	return is_within(address, size, v8->builtins_start, v8->builtins_end)
		       ? tk_runtime_load(&v8->runtime, address, out, size)
		       : read_heap(heap, address, out, size);
}

// The sources of Node's own modules are constants in its binary. Only the kernel knows whether any
// other external string is still there.
TK_SIGSAFE static bool read_external(struct tk_v8_heap *heap, uint64_t address, void *out,
				     size_t size)
{
	struct tk_runtime *runtime = &heap->v8->runtime;
	return is_within(address, size, runtime->binary.constants_start,
			 runtime->binary.constants_end)
		       ? tk_runtime_load(runtime, address, out, size)
		       : tk_runtime_read(runtime, address, out, size);
}

TK_SIGSAFE uint64_t tk_v8_field(struct tk_v8_heap *heap, uint64_t object, int64_t offset)
{
	uint64_t word, address = object - 1 + (uint64_t)offset;
	return tk_v8_is_object(object) && read_heap(heap, address, &word, sizeof word) ? word : 0;
}

TK_SIGSAFE uint32_t tk_v8_field32(struct tk_v8_heap *heap, uint64_t object, int64_t offset)
{
	uint32_t word;
	uint64_t address = object - 1 + (uint64_t)offset;
	return tk_v8_is_object(object) && read_heap(heap, address, &word, sizeof word) ? word : 0;
}

TK_SIGSAFE int32_t tk_v8_type_in_map(struct tk_v8_heap *heap, uint64_t map)
{
	uint16_t type;
	bool found = tk_v8_is_object(map) &&
		     read_heap(heap, map - 1 + MAP_INSTANCE_TYPE, &type, sizeof type);
	return found ? type : TK_V8_NO_TYPE;
}

TK_SIGSAFE int32_t tk_v8_type(struct tk_v8_heap *heap, uint64_t object)
{
	// Where the collector has moved an object, the new address stands in place of its map.
	uint64_t map = tk_v8_field(heap, object, 0);
	return tk_v8_type_in_map(heap, map % 8 ? map : tk_v8_field(heap, map + 1, 0));
}

TK_SIGSAFE uint64_t tk_v8_typed_field(struct tk_v8_heap *heap, uint64_t object, int64_t offset,
				      int32_t type)
{
	uint64_t field = tk_v8_field(heap, object, offset);
	return tk_v8_type(heap, field) == type ? field : 0;
}

TK_SIGSAFE uint64_t tk_v8_item(struct tk_v8_heap *heap, uint64_t array, int32_t index)
{
	if (index < 0 || index >= tk_v8_smi(tk_v8_field(heap, array, TK_V8_ARRAY_LENGTH)))
		return 0;
	return tk_v8_field(heap, array, TK_V8_ARRAY_DATA + 8 * (int64_t)index) &
	       ~(uint64_t)WEAK_BIT;
}

TK_SIGSAFE uint32_t tk_v8_string_length(struct tk_v8_heap *heap, uint64_t string)
{
	return tk_v8_type(heap, string) < STRING_TYPES ? tk_v8_field32(heap, string, STRING_LENGTH)
						       : 0;
}

TK_INLINE void start_reader(struct tk_v8_reader *reader, struct tk_v8_heap *heap, uint64_t source,
			    uint32_t end, bool is_string)
{
	reader->heap = heap;
	reader->source = source;
	reader->is_string = is_string;
	reader->failed = false;
	reader->at = reader->buffer_start = reader->buffer_end = 0;
	reader->end = end;
	reader->unit_bytes = 1;
}

TK_SIGSAFE void tk_v8_reader_of_bytes(struct tk_v8_reader *reader, struct tk_v8_heap *heap,
				      uint64_t array, int32_t data_offset)
{
	uint64_t length = tk_v8_field(heap, array, TK_V8_ARRAY_LENGTH);
	bool is_array = !(uint32_t)length && length >> 32 <= MAX_TABLE_BYTES;
	start_reader(reader, heap, array - 1 + (uint64_t)data_offset,
		     is_array ? (uint32_t)(length >> 32) : 0, false);
}

TK_SIGSAFE void tk_v8_reader_of_string(struct tk_v8_reader *reader, struct tk_v8_heap *heap,
				       uint64_t string)
{
	start_reader(reader, heap, string, tk_v8_string_length(heap, string), true);
}

// The address of the string's unit at `index`, or 0. It lowers `count` to the units that lie in a
// row from there.
TK_SIGSAFE static uint64_t find_units(struct tk_v8_reader *reader, uint32_t index, uint32_t *count,
				      bool *is_external)
{
	struct tk_v8_heap *heap = reader->heap;
	uint64_t string = reader->source;
	for (int depth = 0; depth < MAX_STRING_DEPTH; depth++) {
		int32_t type = tk_v8_type(heap, string);
		uint32_t length = tk_v8_field32(heap, string, STRING_LENGTH);
		if (type >= STRING_TYPES || index >= length)
			return 0;
		*count = TK_MIN(*count, length - index);
		reader->unit_bytes = type & ONE_BYTE ? 1 : 2;
		uint64_t offset = (uint64_t)index * reader->unit_bytes;
		int32_t form = type & REPRESENTATION;
		if (form == SEQUENTIAL)
			return string - 1 + STRING_FIRST + offset;
		uint64_t first = tk_v8_field(heap, string, STRING_FIRST);
		uint64_t second = form == THIN ? 0 : tk_v8_field(heap, string, STRING_SECOND);
		*is_external = form == EXTERNAL;
		if (form == EXTERNAL)
			return type & UNCACHED || !second ? 0 : second + offset;
		uint32_t first_length = tk_v8_field32(heap, first, STRING_LENGTH);
		bool is_in_second = form == CONCATENATED && index >= first_length;
		index += form == SLICED ? (uint32_t)tk_v8_smi(second) : 0;
		index -= is_in_second ? first_length : 0;
		string = is_in_second ? second : first;
	}
	return 0;
}

TK_SIGSAFE bool tk_v8_reader_refill(struct tk_v8_reader *reader)
{
	if (!tk_v8_reader_has_more(reader)) {
		reader->failed = true;
		return false;
	}
	uint32_t count = reader->end - reader->at;
	bool is_external = false;
	uint64_t address = reader->is_string ? find_units(reader, reader->at, &count, &is_external)
					     : reader->source + reader->at;
	count = TK_MIN(count, (uint32_t)sizeof reader->buffer / reader->unit_bytes);
	size_t size = (size_t)count * reader->unit_bytes;
	reader->failed = !address ||
			 !(is_external ? read_external(reader->heap, address, &reader->buffer, size)
				       : tk_v8_read(reader->heap, address, &reader->buffer, size));
	reader->buffer_start = reader->at;
	reader->buffer_end = reader->at + (reader->failed ? 0 : count);
	return !reader->failed;
}

TK_SIGSAFE bool tk_v8_skip_prefix(struct tk_v8_reader *reader, const char *prefix)
{
	uint32_t start = reader->at;
	while (*prefix && tk_v8_reader_has_more(reader) && tk_v8_take(reader) == (uint8_t)*prefix)
		prefix++;
	if (*prefix) {
		reader->at = start;
		reader->buffer_end = 0;
	}
	return !*prefix;
}
