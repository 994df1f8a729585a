// Reads objects in the Java heap without the collector's help.
//
// A collector may move an object at any time, and unmap its old place. So every read goes through
// the kernel, and the caller must check what it has read.
#pragma once

#include "runtimes/hotspot/vm.h"

enum {
	TK_OBJECT_COPY_BYTES = 128,
};

// A copy of the first bytes of an object.
struct tk_object {
	uint64_t address;
	uint8_t bytes[TK_OBJECT_COPY_BYTES];
};

// Fills in `vm->objects`. It needs `vm->describes_locks` or `vm->describes_continuations`.
void tk_objects_prepare(struct tk_hotspot *vm);

// A number that changes when a pause moves objects. It is 0 during such a pause.
uint64_t tk_objects_epoch(struct tk_hotspot *vm);

// Whether objects also move while the program runs, so that an address may be out of date.
TK_INLINE bool tk_objects_move_concurrently(const struct tk_hotspot *vm)
{
	return vm->objects.is_zgc || vm->objects.is_shenandoah;
}

// Copies the first `size` bytes of the object, following Shenandoah's forwarding pointer if any.
bool tk_object_read(struct tk_hotspot *vm, uint64_t address, size_t size, struct tk_object *out);

uint64_t tk_object_class(const struct tk_hotspot *vm, const struct tk_object *object);

// The address in a slot outside the heap, which an OopHandle points to. The slot must be mapped.
uint64_t tk_object_in_handle(struct tk_hotspot *vm, uint64_t slot);

// The address that a field refers to, or 0.
uint64_t tk_object_reference(const struct tk_hotspot *vm, const struct tk_object *object,
			     uint32_t offset);

// Whether one of the fields in its first `size` bytes refers to `target`.
bool tk_object_refers_to(const struct tk_hotspot *vm, const struct tk_object *object, size_t size,
			 uint64_t target);

TK_INLINE uint64_t tk_object_number(const struct tk_object *object, uint32_t offset, size_t size)
{
	uint64_t value = 0;
	__builtin_memcpy(&value, object->bytes + offset, size);
	return value;
}
