// One HotSpot JVM, in this process or in another, and what has been learnt of its code.
//
// In this process a read is a plain load, so nothing may be read that is not known to be mapped:
// the thread's stack, the committed part of the code cache, and what a live frame points to.
#pragma once

#include <stdatomic.h>

#include "hotspot/layout.h"
#include "unwind/target.h"
#include "wire/java.h"

enum {
	TK_VM_MAX_HEAPS = 4,
	TK_VM_MAX_STUBS = 8192,
	TK_VM_NAME_BUCKETS = 1 << 18,
	TK_VM_CACHED_SITES = 1 << 14,
	TK_VM_CACHED_CODES = 11,
	TK_VM_TRAILS = 64,
	TK_VM_TRAIL_SITES = 511,
};

// What hotspot/sites.c remembers of one place in the code.
struct tk_cached_site {
	_Atomic uint32_t sequence; // Odd while it is being written.
	uint8_t kind;
	uint8_t count;
	uint16_t frame_words;
	uint64_t key;
	uint64_t owner; // The blob or the method.
	uint64_t stamp; // Tells the owner from another that later has its address.
	uint64_t epoch;
	uint64_t codes[TK_VM_CACHED_CODES];
};

// The cached sites that a thread's last walk used, and its next is likely to. Threads may share
// one, since it only says what to fetch early.
struct tk_site_trail {
	volatile uint16_t count;
	volatile uint16_t slots[TK_VM_TRAIL_SITES];
};

// Several JVMs may share one. Zero it, and set `table`.
struct tk_java_names {
	uint64_t *table; // TK_JAVA_NAMES_BYTES, to be filled as wire/java.h says.
	_Atomic uint32_t used;
	_Atomic uint32_t buckets[TK_VM_NAME_BUCKETS];
};

struct tk_named_stub {
	uint64_t start;
	uint32_t size;
	uint32_t name;
};

// It is large, but costs only the pages in use. Zero it, set the members from `read` to
// `library_end`, and read the layout.
struct tk_hotspot {
	struct tk_cached_site sites[TK_VM_CACHED_SITES]; // First, so that each starts a cache line.
	struct tk_site_trail trails[TK_VM_TRAILS];

	// Copies from another process, and gives zeros for what is not mapped. NULL for this one.
	void (*read)(struct tk_hotspot *vm, uint64_t address, void *out, size_t size);
	struct tk_java_names *names;
	uint64_t library_start; // Of libjvm.
	uint64_t library_end;
	// Unless it is 0, an interpreted method is checked only once while this stays the same.
	_Atomic uint64_t epoch;
	struct tk_hotspot_layout layout;

	// These are set once the JVM has made its interpreter.
	_Atomic bool started;
	uint64_t code_start;
	uint64_t code_size;
	uint64_t interpreter_start;
	uint64_t interpreter_size;
	uint64_t call_stub_return;
	uint64_t heaps[TK_VM_MAX_HEAPS];

	_Atomic uint32_t stub_count;
	struct tk_named_stub stubs[TK_VM_MAX_STUBS];
};

// An unsigned number of up to 8 bytes.
TK_INLINE uint64_t tk_vm_number(struct tk_hotspot *vm, uint64_t address, size_t size)
{
	uint64_t local = 0;
	if (TK_LIKELY(!vm->read)) {
		__builtin_memcpy(&local, (const void *)address, size);
		return local;
	}
	uint64_t remote = 0;
	vm->read(vm, address, &remote, size);
	return remote;
}

TK_INLINE uint64_t tk_vm_word(struct tk_hotspot *vm, uint64_t address)
{
	return tk_vm_number(vm, address, 8);
}

TK_INLINE int32_t tk_vm_int(struct tk_hotspot *vm, uint64_t address)
{
	return (int32_t)tk_vm_number(vm, address, 4);
}

TK_INLINE uint16_t tk_vm_short(struct tk_hotspot *vm, uint64_t address)
{
	return (uint16_t)tk_vm_number(vm, address, 2);
}

TK_INLINE uint8_t tk_vm_byte(struct tk_hotspot *vm, uint64_t address)
{
	return (uint8_t)tk_vm_number(vm, address, 1);
}

TK_INLINE bool tk_vm_is_code(const struct tk_hotspot *vm, uint64_t address)
{
	return address - vm->code_start < vm->code_size;
}

TK_INLINE bool tk_vm_is_interpreter(const struct tk_hotspot *vm, uint64_t address)
{
	return address - vm->interpreter_start < vm->interpreter_size;
}

void tk_vm_copy(struct tk_hotspot *vm, uint64_t address, void *out, size_t size);

// Copies a C string, cut to fit, and returns its length. `address` may be 0.
size_t tk_vm_text(struct tk_hotspot *vm, uint64_t address, char *out, size_t size);

// Takes one number from a stream in HotSpot's compressed form.
uint32_t tk_vm_compressed(struct tk_hotspot *vm, uint64_t *address);

// Whether it has come far enough to run Java code.
bool tk_vm_has_started(struct tk_hotspot *vm);

// The address of the value of a -XX flag, or 0.
uint64_t tk_vm_flag(struct tk_hotspot *vm, const char *name, bool *is_default);
