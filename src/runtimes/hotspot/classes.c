// Searches the lists of a loader's classes, and of a class's fields and methods.
#include "runtimes/hotspot/classes.h"

#include <string.h>

enum {
	MAX_CLASSES = 1 << 20,
	// Where the items of HotSpot's arrays begin, after their length.
	BYTE_ITEMS = 4,
	WORD_ITEMS = 8,
};

TK_SIGSAFE static bool symbol_is(struct tk_hotspot *vm, uint64_t symbol, const char *name)
{
	char text[64];
	size_t size = strlen(name);
	if (!symbol || size > sizeof text ||
	    tk_vm_short(vm, symbol + vm->layout.symbol_length) != size)
		return false;
	tk_vm_copy(vm, symbol + vm->layout.symbol_text, text, size);
	return !memcmp(text, name, size);
}

TK_SIGSAFE uint64_t tk_boot_class(struct tk_hotspot *vm, const char *name)
{
	const struct tk_hotspot_layout *layout = &vm->layout;
	uint64_t object = tk_vm_word(vm, layout->object_class_at);
	uint64_t loader = object ? tk_vm_word(vm, object + layout->class_loader) : 0;
	uint64_t class = loader ? tk_vm_word(vm, loader + layout->loader_classes) : 0;
	for (int i = 0; class && i < MAX_CLASSES; i++) {
		if (symbol_is(vm, tk_vm_word(vm, class + layout->class_name), name))
			return class;
		class = tk_vm_word(vm, class + layout->class_next);
	}
	return 0;
}

// The fields are a stream of compressed numbers: two counts, and then five or more for each field.
TK_SIGSAFE uint32_t tk_class_field_offset(struct tk_hotspot *vm, uint64_t class, const char *name)
{
	// Each of these flags adds a number: an initial value, a generic signature, a padding
	// group.
	static const uint8_t optional[] = {1 << 0, 1 << 2, 1 << 4};
	uint64_t pool = tk_vm_word(vm, class + vm->layout.class_pool);
	uint64_t at = tk_vm_word(vm, class + vm->layout.class_fields) + BYTE_ITEMS;
	uint16_t declared = (uint16_t)tk_vm_compressed(vm, &at);
	tk_vm_compressed(vm, &at); // How many more the VM has added.
	while (declared--) {
		uint32_t name_index = tk_vm_compressed(vm, &at);
		tk_vm_compressed(vm, &at); // Its type.
		uint32_t offset = tk_vm_compressed(vm, &at);
		tk_vm_compressed(vm, &at); // Its access flags.
		uint32_t flags = tk_vm_compressed(vm, &at);
		if (symbol_is(vm, tk_vm_pool_symbol(vm, pool, name_index), name))
			return offset;
		for (size_t i = 0; i < TK_COUNT(optional); i++)
			if (flags & optional[i])
				tk_vm_compressed(vm, &at);
	}
	return 0;
}

TK_SIGSAFE uint64_t tk_class_method(struct tk_hotspot *vm, uint64_t class, const char *name)
{
	const struct tk_hotspot_layout *layout = &vm->layout;
	uint64_t methods = tk_vm_word(vm, class + layout->class_methods);
	for (uint64_t i = 0; i < tk_vm_short(vm, methods); i++) {
		uint64_t method = tk_vm_word(vm, methods + WORD_ITEMS + 8 * i);
		uint64_t body = tk_vm_word(vm, method + layout->method_body);
		uint64_t symbol = tk_vm_pool_symbol(vm, tk_vm_word(vm, body + layout->body_pool),
						    tk_vm_short(vm, body + layout->body_name));
		if (symbol_is(vm, symbol, name))
			return method;
	}
	return 0;
}
