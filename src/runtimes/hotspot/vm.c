// Reads a JVM's memory, and its few global variables.
#include "runtimes/hotspot/vm.h"

#include <string.h>

TK_SIGSAFE void tk_vm_copy(struct tk_hotspot *vm, uint64_t address, void *out, size_t size)
{
	tk_runtime_load(&vm->runtime, address, out, size);
}

TK_SIGSAFE size_t tk_vm_text(struct tk_hotspot *vm, uint64_t address, char *out, size_t size)
{
	size_t length = 0;
	while (address && length < size - 1 &&
	       (out[length] = (char)tk_vm_byte(vm, address + length)))
		length++;
	out[length] = 0;
	return length;
}

// HotSpot's UNSIGNED5: up to five digits in base 64, ending at the first byte under 192. Since JDK
// 20, each byte is one higher, so that none is 0.
TK_SIGSAFE uint32_t tk_vm_compressed(struct tk_hotspot *vm, uint64_t *address)
{
	enum {
		FIRST_LARGE_BYTE = 192
	};
	uint32_t excluded = vm->layout.version >= 20, value = 0;
	for (unsigned shift = 0; shift <= 24; shift += 6) {
		uint32_t byte = tk_vm_byte(vm, (*address)++);
		value += (byte - excluded) << shift;
		if (byte < FIRST_LARGE_BYTE)
			break;
	}
	return value;
}

// Several threads may do this at once; they write the same values.
TK_SIGSAFE bool tk_vm_has_started(struct tk_hotspot *vm)
{
	if (TK_LIKELY(atomic_load_explicit(&vm->started, memory_order_acquire)))
		return true;
	// The interpreter is complete once its StubQueue has been shrunk to the part that is used.
	const struct tk_hotspot_layout *layout = &vm->layout;
	uint64_t queue = tk_vm_word(vm, layout->interpreter_at);
	int32_t size = queue ? tk_vm_int(vm, queue + layout->queue_end) : 0;
	if (size <= 0 || size != tk_vm_int(vm, queue + layout->queue_limit))
		return false;
	vm->interpreter_start = tk_vm_word(vm, queue + layout->queue_start);
	vm->interpreter_size = (uint64_t)size;
	vm->call_stub_return = tk_vm_word(vm, layout->call_stub_return_at);
	vm->code_start = tk_vm_word(vm, layout->code_low_at);
	vm->code_size = tk_vm_word(vm, layout->code_high_at) - vm->code_start;

	uint64_t heaps = tk_vm_word(vm, layout->heaps_at);
	uint64_t items = tk_vm_word(vm, heaps + layout->array_items);
	int32_t count = TK_MIN(tk_vm_int(vm, heaps + layout->array_length), TK_VM_MAX_HEAPS);
	for (int32_t i = 0; i < count; i++)
		vm->heaps[i] = tk_vm_word(vm, items + 8 * (uint64_t)i);
	atomic_store_explicit(&vm->started, true, memory_order_release);
	return true;
}

TK_SIGSAFE uint64_t tk_vm_flag(struct tk_hotspot *vm, const char *name, bool *is_default)
{
	enum {
		ORIGIN_MASK = 15
	};
	const struct tk_hotspot_layout *layout = &vm->layout;
	uint64_t flag = tk_vm_word(vm, layout->flags_at);
	for (unsigned left = tk_vm_short(vm, layout->flag_count_at); left--;
	     flag += layout->flag_bytes) {
		char found[64];
		size_t size = tk_vm_text(vm, tk_vm_word(vm, flag + layout->flag_name), found,
					 sizeof found);
		*is_default = !(tk_vm_int(vm, flag + layout->flag_origin) & ORIGIN_MASK);
		if (size == strlen(name) && !memcmp(found, name, size))
			return tk_vm_word(vm, flag + layout->flag_value);
	}
	return 0;
}

TK_SIGSAFE bool tk_vm_flag_is_on(struct tk_hotspot *vm, const char *name)
{
	bool is_default;
	uint64_t flag = tk_vm_flag(vm, name, &is_default);
	return flag && tk_vm_byte(vm, flag);
}
