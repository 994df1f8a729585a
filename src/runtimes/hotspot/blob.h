// Blobs (CodeBlob): the pieces of generated code in HotSpot's code cache.
#pragma once

#include "runtimes/hotspot/vm.h"

enum tk_blob_kind {
	TK_BLOB_METHOD,
	TK_BLOB_STUB,
	TK_BLOB_ROUTINES,     // Many stubs in one.
	TK_BLOB_ADAPTER,      // Moves arguments between interpreted and compiled code.
	TK_BLOB_THROWER,      // Pops its return address, and jumps to an exception handler.
	TK_BLOB_DEOPTIMIZER,  // Rebuilds its caller's frame.
	TK_BLOB_CONTINUATION, // Brings a virtual thread's frames back from the heap.
	TK_BLOB_UPCALL,       // Calls Java for native code.
};

struct tk_blob {
	enum tk_blob_kind kind;
	uint64_t address; // Of its header.
	uint64_t code;
	uint64_t end;
	uint64_t frame_complete; // The address from which its frame is fully built; 0 if unknown.
	uint64_t frame_bytes;    // With the return address.
	char name[64];           // Of a stub; may be empty.
};

// The live blob that holds `address`, which may be any number at all.
bool tk_blob_find(struct tk_hotspot *vm, uint64_t address, struct tk_blob *out);

// A number that changes when the blob at `address`, once found, is freed or replaced.
TK_INLINE uint64_t tk_blob_stamp(struct tk_hotspot *vm, uint64_t address)
{
	const struct tk_hotspot_layout *layout = &vm->layout;
	uint64_t used = tk_vm_byte(vm, address - layout->block_bytes + layout->block_used);
	return (uint64_t)tk_vm_int(vm, address + layout->nmethod_id) << 32 ^ used << 24 ^
	       (uint32_t)tk_vm_int(vm, address + layout->blob_size);
}

// `address` may be any number at all.
TK_INLINE void tk_blob_prefetch_stamp(const struct tk_hotspot *vm, uint64_t address)
{
	const struct tk_hotspot_layout *layout = &vm->layout;
	__builtin_prefetch((const void *)(address - layout->block_bytes + layout->block_used));
	__builtin_prefetch((const void *)(address + layout->nmethod_id));
}

enum {
	TK_BLOB_TEXT_BYTES = 2048,
};

// The blob's instructions around `address`. They are copied to `room` only if the JVM is in another
// process.
struct tk_window tk_blob_text(struct tk_hotspot *vm, const struct tk_blob *blob, uint64_t address,
			      uint8_t room[TK_BLOB_TEXT_BYTES]);
