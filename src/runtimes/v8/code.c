// Tells which of V8's code an address is in.
#include "runtimes/v8/code.h"

enum {
	MIN_BUILTINS_BYTES = 1 << 20,
	CODE_ALIGNMENT = 32,
	HEADER_CODE = 8, // In an InstructionStream.
	CODE_KIND_MASK = 0xf,
	// Code that fills more than a chunk begins this near to the start of its first.
	LARGE_CODE_REACH = 32 << 10,
	MAX_CODE_CHUNKS = 32,
	COMPARED_BYTES = 64,
	WALKS_PER_RETRY = 256,
};

// The sorted table in .eh_frame_hdr, whose entries are offsets from its start.
struct fde_table {
	struct tk_runtime *runtime;
	uint32_t count;
};

TK_SIGSAFE static uint64_t fde_table_word(const struct fde_table *table, uint32_t index, int column)
{
	uint64_t base = table->runtime->binary.eh_frame_hdr;
	int32_t offset = 0;
	tk_runtime_read(table->runtime, base + 12 + 8 * (uint64_t)index + 4 * (uint64_t)column,
			&offset, sizeof offset);
	return base + (uint64_t)(int64_t)offset;
}

// The last entry that starts at `address` or before.
TK_SIGSAFE static uint32_t fde_before(const struct fde_table *table, uint64_t address)
{
	uint32_t low = 0, high = table->count;
	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;
		*(fde_table_word(table, middle, 0) <= address ? &low : &high) = middle;
	}
	return low;
}

TK_SIGSAFE static bool is_padding(struct tk_runtime *runtime, uint64_t address)
{
	uint64_t words[64];
	if (!tk_runtime_read(runtime, address, words, sizeof words))
		return true;
	for (size_t i = 1; i < TK_COUNT(words); i++)
		if (words[i] != words[0])
			return false;
	return true;
}

// No exported symbol says where the builtins are. But they are the only megabyte of code in the
// binary that has no unwind table.
TK_SIGSAFE bool tk_v8_find_builtins(struct tk_v8 *v8)
{
	static const uint32_t usual_encoding = 0x3b031b01;
	struct tk_runtime *runtime = &v8->runtime;
	uint32_t header[3];
	if (!tk_runtime_read(runtime, runtime->binary.eh_frame_hdr, header, sizeof header) ||
	    header[0] != usual_encoding || header[2] < 2)
		return false;
	struct fde_table table = {runtime, header[2]};
	for (uint64_t probe = runtime->binary.start; probe < runtime->binary.end;
	     probe += MIN_BUILTINS_BYTES) {
		uint32_t index = fde_before(&table, probe), size = 0;
		if (index + 1 == table.count)
			break;
		tk_runtime_read(runtime, fde_table_word(&table, index, 1) + 12, &size, sizeof size);
		uint64_t start = fde_table_word(&table, index, 0) + size;
		uint64_t end = fde_table_word(&table, index + 1, 0);
		if (start >= runtime->binary.start && start + MIN_BUILTINS_BYTES <= end &&
		    end <= runtime->binary.end && !is_padding(runtime, start + (end - start) / 2)) {
			v8->builtins_start = start;
			v8->builtins_end = end;
			return true;
		}
	}
	return false;
}

TK_SIGSAFE static bool is_same_code(struct tk_v8_heap *heap, uint64_t copy, uint64_t original)
{
	uint8_t ours[COMPARED_BYTES], theirs[COMPARED_BYTES];
	return tk_v8_is_builtin(heap->v8, original) && tk_v8_read(heap, copy, ours, sizeof ours) &&
	       tk_v8_read(heap, original, theirs, sizeof theirs) &&
	       !__builtin_memcmp(ours, theirs, sizeof ours);
}

// Looks for a page of the copy in the original, among the addresses `phase` past a page's start.
TK_SIGSAFE static bool find_original(struct tk_v8_heap *heap, uint64_t page, uint64_t phase,
				     uint64_t *shift)
{
	const struct tk_v8 *v8 = heap->v8;
	uint64_t first, word;
	if (!tk_v8_read(heap, page, &first, sizeof first))
		return false;
	for (uint64_t at = (v8->builtins_start & -(uint64_t)TK_V8_PAGE_BYTES) + phase;
	     at < v8->builtins_end; at += TK_V8_PAGE_BYTES) {
		if (!tk_v8_is_builtin(v8, at) || !tk_v8_read(heap, at, &word, sizeof word) ||
		    word != first)
			continue;
		uint64_t same = 0,
			 size = TK_MIN((uint64_t)TK_V8_PAGE_BYTES,
				       (v8->builtins_end - at) & -(uint64_t)COMPARED_BYTES);
		while (same < size && is_same_code(heap, page + same, at + same))
			same += COMPARED_BYTES;
		if (size && same == size) {
			*shift = at - page;
			return true;
		}
	}
	return false;
}

// The copy starts at a page. So does the original, or in V8 10.2 shortly after the code before it.
TK_SIGSAFE static bool find_builtins_shift(struct tk_v8_heap *heap, uint64_t address,
					   uint64_t *shift)
{
	uint64_t page = address & -(uint64_t)TK_V8_PAGE_BYTES, first, unused;
	if (!tk_v8_read(heap, page, &first, sizeof first))
		return false;
	uint64_t key = tk_v8_key(TK_V8_CACHED_NO_BUILTIN, page, first);
	if (tk_v8_recall(heap->v8, key, &unused))
		return false;
	if (find_original(heap, page, 0, shift))
		return true;
	uint64_t start = heap->v8->builtins_start & -(uint64_t)CODE_ALIGNMENT;
	bool is_old = heap->layout->type.code_header == heap->layout->type.code;
	for (uint64_t i = 0; is_old && i < 8; i++)
		if (find_original(heap, page, (start + i * CODE_ALIGNMENT) % TK_V8_PAGE_BYTES,
				  shift))
			return true;
	tk_v8_remember(heap->v8, key, 0);
	return false;
}

TK_SIGSAFE uint64_t tk_v8_bytecode_in(struct tk_v8_heap *heap, uint64_t data)
{
	const struct tk_v8_layout *layout = heap->layout;
	int32_t type = tk_v8_type(heap, data);
	if (type == layout->type.code) {
		data = tk_v8_field(heap, data, layout->code_data);
		type = tk_v8_type(heap, data);
	}
	if (type == layout->type.interpreter_data)
		return tk_v8_typed_field(heap, data, 8, layout->type.bytecode);
	return type == layout->type.bytecode ? data : 0;
}

// Fills in `code`, if the instructions that begin at `code->start` hold its address.
TK_SIGSAFE static bool open_code(struct tk_v8_heap *heap, struct tk_v8_code *code)
{
	const struct tk_v8_layout *layout = heap->layout;
	uint64_t object = code->start - (uint64_t)layout->code_header_size + 1;
	if (tk_v8_type(heap, object) != layout->type.code_header)
		return false;
	if (layout->type.code_header != layout->type.code)
		object = tk_v8_typed_field(heap, object, HEADER_CODE, layout->type.code);
	if (code->address - code->start >= tk_v8_field32(heap, object, layout->code_size))
		return false;

	code->object = object;
	code->data = tk_v8_field(heap, object, layout->code_data);
	uint64_t bytecode = tk_v8_bytecode_in(heap, code->data);
	uint32_t kind = tk_v8_field32(heap, object, layout->code_flags) & CODE_KIND_MASK;
	code->kind = bytecode                                                   ? TK_V8_BASELINE
		     : kind == (uint32_t)layout->regexp_code_kind               ? TK_V8_REGEXP
		     : tk_v8_item(heap, code->data, layout->deopt_shared_index) ? TK_V8_OPTIMISED
										: TK_V8_STUB;
	code->data = bytecode ? bytecode : code->data;
	return true;
}

// The start of the instructions after the last code header from `low` to `address`, or 0.
TK_SIGSAFE static uint64_t find_start(struct tk_v8_heap *heap, uint64_t low, uint64_t address)
{
	uint64_t header_size = (uint64_t)heap->layout->code_header_size, map;
	for (uint64_t start = address & -(uint64_t)CODE_ALIGNMENT; start >= low + header_size;
	     start -= CODE_ALIGNMENT) {
		if (!tk_v8_read(heap, start - header_size, &map, sizeof map))
			break;
		if (tk_v8_type_in_map(heap, map) == heap->layout->type.code_header)
			return start;
	}
	return 0;
}

// V8 keeps no index that a reader could use, but each piece of code comes right after its header.
TK_SIGSAFE static bool search_heap(struct tk_v8_heap *heap, struct tk_v8_code *code)
{
	uint64_t chunk = code->address & -(uint64_t)TK_V8_CHUNK_BYTES;
	code->start = find_start(heap, chunk, code->address);
	for (int i = 0; !code->start && i < MAX_CODE_CHUNKS && chunk; i++) {
		if (!tk_v8_read(heap, chunk - 8, &(uint64_t){0}, 8))
			break;
		chunk -= TK_V8_CHUNK_BYTES;
		code->start = find_start(heap, chunk, chunk + LARGE_CODE_REACH);
	}
	return code->start && open_code(heap, code);
}

TK_SIGSAFE struct tk_v8_code tk_v8_find_code(struct tk_v8_heap *heap,
					     struct tk_v8_code_hints *hints, uint64_t address)
{
	struct tk_v8 *v8 = heap->v8;
	struct tk_v8_code code = {.address = address};
	uint64_t block = address & -(uint64_t)COMPARED_BYTES, unused;
	// The copy goes with its isolate, which may have ended since the stack was copied.
	if (hints->builtins_shift && tk_v8_is_builtin(v8, address + hints->builtins_shift) &&
	    (is_same_code(heap, block, block + hints->builtins_shift) ||
	     !tk_v8_read(heap, block, &unused, sizeof unused)))
		return (struct tk_v8_code){TK_V8_BUILTIN, address + hints->builtins_shift};

	uint64_t key = tk_v8_key(TK_V8_CACHED_CODE_HEADER, address / CODE_ALIGNMENT, 0);
	if (tk_v8_recall(v8, key, &code.start) && open_code(heap, &code))
		return code;
	uint64_t failure = tk_v8_key(TK_V8_CACHED_NO_CODE, address, hints->walks / WALKS_PER_RETRY);
	if (tk_v8_recall(v8, failure, &unused))
		return code;
	if (search_heap(heap, &code))
		tk_v8_remember(v8, key, code.start);
	else if (find_builtins_shift(heap, address, &hints->builtins_shift))
		return (struct tk_v8_code){TK_V8_BUILTIN, address + hints->builtins_shift};
	else
		tk_v8_remember(v8, failure, 0);
	return code;
}
