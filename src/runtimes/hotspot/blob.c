// Finds the blob that holds an address, reading only the committed part of the code cache.
#include "runtimes/hotspot/blob.h"

enum {
	FREE_SEGMENT = 0xff,
	MAX_FRAME_WORDS = UINT16_MAX,
	LEAST_BLOB_BYTES = 512, // Room for any header, so that each field can be read.
};

// A CodeHeap's segment map has a byte for each segment: how many segments to step back towards the
// start of its block.
TK_SIGSAFE static uint64_t find_in_heap(struct tk_hotspot *vm, uint64_t heap, uint64_t address,
					uint64_t *committed_end)
{
	const struct tk_hotspot_layout *layout = &vm->layout;
	uint64_t low = tk_vm_word(vm, heap + layout->heap_memory + layout->space_low);
	*committed_end = tk_vm_word(vm, heap + layout->heap_memory + layout->space_high);
	if (address < low || address >= *committed_end)
		return 0;
	unsigned shift = tk_vm_int(vm, heap + layout->heap_log2_segment) & 31;
	uint64_t map = tk_vm_word(vm, heap + layout->heap_segments + layout->space_low);
	uint64_t segment = (address - low) >> shift;
	if (map + segment >= tk_vm_word(vm, heap + layout->heap_segments + layout->space_high))
		return 0;
	for (uint8_t back; (back = tk_vm_byte(vm, map + segment)); segment -= back)
		if (back == FREE_SEGMENT || back > segment)
			return 0;
	uint64_t block = low + (segment << shift);
	if (*committed_end - block < LEAST_BLOB_BYTES ||
	    !tk_vm_byte(vm, block + layout->block_used))
		return 0;
	return block + layout->block_bytes;
}

TK_SIGSAFE static bool contains(const char *text, const char *part)
{
	for (size_t matched = 0; text[matched];) {
		if (text[matched] != part[matched]) {
			text++;
			matched = 0;
		} else if (!part[++matched]) {
			return true;
		}
	}
	return false;
}

TK_SIGSAFE static enum tk_blob_kind kind_of_stub(const char *name)
{
	if (contains(name, "DeoptimizationBlob") || contains(name, "UncommonTrapBlob"))
		return TK_BLOB_DEOPTIMIZER;
	if (contains(name, "StubRoutines") && contains(name, "ontinuation"))
		return TK_BLOB_CONTINUATION;
	if (contains(name, "StubRoutines") || contains(name, "vtable chunks"))
		return TK_BLOB_ROUTINES;
	if (contains(name, "xception") || contains(name, "rethrow"))
		return TK_BLOB_THROWER;
	if (contains(name, "adapters"))
		return TK_BLOB_ADAPTER;
	// An upcall's name is made at run time, and is not read.
	return !*name || contains(name, "pcall") ? TK_BLOB_UPCALL : TK_BLOB_STUB;
}

// A compiled method that is in use or "not entrant" keeps its classes from being unloaded.
TK_INLINE bool is_alive(struct tk_hotspot *vm, uint64_t nmethod)
{
	enum {
		NOT_ENTRANT = 2
	};
	return tk_vm_byte(vm, nmethod + vm->layout.nmethod_state) <= NOT_ENTRANT &&
	       tk_vm_word(vm, nmethod + vm->layout.nmethod_method);
}

TK_SIGSAFE bool tk_blob_find(struct tk_hotspot *vm, uint64_t address, struct tk_blob *out)
{
	uint64_t blob = 0, committed_end = 0;
	for (unsigned i = 0; !blob && i < TK_VM_MAX_HEAPS && vm->heaps[i]; i++)
		blob = find_in_heap(vm, vm->heaps[i], address, &committed_end);
	if (!blob)
		return false;

	// A compiler may be filling in this header right now.
	const struct tk_hotspot_layout *layout = &vm->layout;
	bool old = layout->blob_code != TK_ABSENT;
	out->address = blob;
	out->end = blob + (uint32_t)tk_vm_int(vm, blob + layout->blob_size);
	out->code = old ? tk_vm_word(vm, blob + layout->blob_code)
			: blob + (uint32_t)tk_vm_int(vm, blob + layout->blob_code_offset);
	if (out->code <= blob || address < out->code || address >= out->end ||
	    out->end > committed_end)
		return false;
	int32_t complete = old ? tk_vm_int(vm, blob + layout->blob_frame_complete)
			       : (int16_t)tk_vm_short(vm, blob + layout->blob_frame_complete);
	uint32_t words = (uint32_t)tk_vm_int(vm, blob + layout->blob_frame_words);
	out->frame_complete = complete < 0 ? 0 : out->code + (uint64_t)complete;
	out->frame_bytes = words > MAX_FRAME_WORDS ? 0 : 8 * words;

	out->name[0] = 0;
	if (tk_vm_short(vm, blob + layout->blob_header_size) == layout->nmethod_bytes) {
		out->kind = TK_BLOB_METHOD;
		return is_alive(vm, blob);
	}
	uint64_t name = tk_vm_word(vm, blob + layout->blob_name);
	if (name >= vm->runtime.binary.image_start && name < vm->runtime.binary.image_end)
		tk_vm_text(vm, name, out->name, sizeof out->name);
	out->kind = kind_of_stub(out->name);
	return true;
}

TK_SIGSAFE struct tk_window tk_blob_text(struct tk_hotspot *vm, const struct tk_blob *blob,
					 uint64_t address, uint8_t room[TK_BLOB_TEXT_BYTES])
{
	if (vm->is_own)
		return (struct tk_window){blob->code, blob->end, (const uint8_t *)blob->code};
	uint64_t start = address - TK_MIN(address - blob->code, (uint64_t)TK_BLOB_TEXT_BYTES / 4);
	uint64_t end = TK_MIN(blob->end, start + TK_BLOB_TEXT_BYTES);
	tk_vm_copy(vm, start, room, end - start);
	return (struct tk_window){start, end, room};
}
