// Decodes object headers and references, for each of HotSpot's collectors.
#include "runtimes/hotspot/objects.h"

enum {
	CLASS_OFFSET = 8,         // The first word is the mark word.
	COMPACT_CLASS_SHIFT = 42, // With compact headers, the class is in its upper bits.
	FORWARDED = 3,            // If a mark word has these low bits, the rest is the new address.
	// In a pointer of generational ZGC, one of the four remap bits that start here is set, and
	// the address begins just above that bit.
	ZGC_REMAP_SHIFT = 12,
	// The older ZGC maps its heap several times over, at addresses that differ above these
	// bits.
	ZGC_OFFSET_BITS = 42,
};

TK_SIGSAFE void tk_objects_prepare(struct tk_hotspot *vm)
{
	const struct tk_hotspot_layout *layout = &vm->layout;
	bool is_zgc = tk_vm_flag_is_on(vm, "UseZGC");
	struct tk_object_layout *objects = &vm->objects;
	objects->heap = tk_vm_word(vm, layout->heap_at);
	objects->oop_base = tk_vm_word(vm, layout->oop_base_at);
	objects->oop_shift = tk_vm_int(vm, layout->oop_shift_at) & 31;
	objects->class_base = tk_vm_word(vm, layout->class_base_at);
	objects->class_shift = tk_vm_int(vm, layout->class_shift_at) & 31;
	objects->has_narrow_oops = tk_vm_flag_is_on(vm, "UseCompressedOops");
	objects->has_narrow_classes = tk_vm_flag_is_on(vm, "UseCompressedClassPointers");
	objects->has_compact_headers = tk_vm_flag_is_on(vm, "UseCompactObjectHeaders");
	objects->is_zgc = is_zgc;
	objects->is_generational_zgc =
		is_zgc && (layout->version >= 24 || tk_vm_flag_is_on(vm, "ZGenerational"));
	objects->is_shenandoah = tk_vm_flag_is_on(vm, "UseShenandoahGC");
}

TK_SIGSAFE uint64_t tk_objects_epoch(struct tk_hotspot *vm)
{
	uint64_t heap = vm->objects.heap;
	vm->runtime.memory->forget(vm->runtime.memory);
	if (tk_vm_byte(vm, heap + vm->layout.heap_is_collecting))
		return 0;
	return 1 + (uint64_t)(uint32_t)tk_vm_int(vm, heap + vm->layout.heap_collections);
}

TK_SIGSAFE bool tk_object_read(struct tk_hotspot *vm, uint64_t address, size_t size,
			       struct tk_object *out)
{
	out->address = address;
	if (size > sizeof out->bytes || !tk_runtime_read(&vm->runtime, address, out->bytes, size))
		return false;
	uint64_t mark = tk_object_number(out, 0, 8);
	if (!vm->objects.is_shenandoah || (mark & FORWARDED) != FORWARDED)
		return true;
	out->address = mark - FORWARDED;
	return tk_runtime_read(&vm->runtime, out->address, out->bytes, size);
}

TK_SIGSAFE uint64_t tk_object_class(const struct tk_hotspot *vm, const struct tk_object *object)
{
	const struct tk_object_layout *objects = &vm->objects;
	if (!objects->has_narrow_classes)
		return tk_object_number(object, CLASS_OFFSET, 8);
	uint64_t narrow = objects->has_compact_headers
				  ? tk_object_number(object, 0, 8) >> COMPACT_CLASS_SHIFT
				  : tk_object_number(object, CLASS_OFFSET, 4);
	return objects->class_base + (narrow << objects->class_shift);
}

TK_INLINE uint64_t decode_pointer(const struct tk_object_layout *objects, uint64_t pointer)
{
	if (!objects->is_generational_zgc)
		return pointer;
	unsigned remap = pointer >> ZGC_REMAP_SHIFT & 15;
	return remap ? pointer >> (ZGC_REMAP_SHIFT + 1 + __builtin_ctz(remap)) : 0;
}

TK_SIGSAFE uint64_t tk_object_in_handle(struct tk_hotspot *vm, uint64_t slot)
{
	return slot ? decode_pointer(&vm->objects, tk_vm_word(vm, slot)) : 0;
}

TK_SIGSAFE uint64_t tk_object_reference(const struct tk_hotspot *vm, const struct tk_object *object,
					uint32_t offset)
{
	const struct tk_object_layout *objects = &vm->objects;
	if (objects->has_narrow_oops) {
		uint64_t narrow = tk_object_number(object, offset, 4);
		return narrow ? objects->oop_base + (narrow << objects->oop_shift) : 0;
	}
	return decode_pointer(objects, tk_object_number(object, offset, 8));
}

TK_SIGSAFE bool tk_object_refers_to(const struct tk_hotspot *vm, const struct tk_object *object,
				    size_t size, uint64_t target)
{
	uint64_t mask = vm->objects.is_zgc ? (UINT64_C(1) << ZGC_OFFSET_BITS) - 1 : UINT64_MAX;
	uint32_t step = vm->objects.has_narrow_oops ? 4 : 8;
	for (uint32_t offset = CLASS_OFFSET; offset + step <= size; offset += step)
		if (!((tk_object_reference(vm, object, offset) ^ target) & mask))
			return true;
	return false;
}
