// One HotSpot JVM, in this process or in another, and what has been learnt of its code.
//
// In this process a read is a plain load, so nothing may be read that is not known to be mapped:
// the thread's stack, the committed part of the code cache, and what a live frame points to.
#pragma once

#include <stdatomic.h>

#include "runtimes/hotspot/layout.h"
#include "runtimes/runtime.h"

enum {
	TK_VM_MAX_HEAPS = 4,
	TK_VM_MAX_STUBS = 8192,
	TK_VM_MAX_THREADS = 1 << 16,
	TK_VM_CACHED_SITES = 1 << 14,
	TK_VM_CACHED_FRAMES = 11,
	TK_VM_TRAILS = 64,
	TK_VM_TRAIL_SITES = 511,
};

// An entry in the cache of hotspot/sites.c.
struct tk_cached_site {
	_Atomic uint32_t sequence; // Odd while it is being written.
	uint8_t kind;
	uint8_t count;
	uint16_t frame_words;
	uint64_t key;
	uint64_t owner; // The blob or the method.
	uint64_t stamp; // Tells the owner from another that later has its address.
	uint64_t epoch;
	uint64_t frame_keys[TK_VM_CACHED_FRAMES];
};

// The cache slots that a thread's last walk used, and its next is likely to. Threads may share a
// trail, since it is only a hint for prefetching.
struct tk_site_trail {
	volatile uint16_t count;
	volatile uint16_t slots[TK_VM_TRAIL_SITES];
};

// Names of frames that are not Java methods. Those after TK_JAVA_STUB say why a walk failed.
enum tk_java_fixed_name {
	TK_JAVA_NO_NAME,
	TK_JAVA_INTERPRETER,
	TK_JAVA_CALL_STUB,
	TK_JAVA_STUB,
	TK_JAVA_NATIVE_GAP,
	TK_JAVA_UNKNOWN_CODE,
	TK_JAVA_BAD_INTERPRETED,
	TK_JAVA_BAD_COMPILED,
	TK_JAVA_BAD_STUB,
	TK_JAVA_DEOPTIMIZING,
	TK_JAVA_IN_HEAP,
	TK_JAVA_FIXED_NAMES,
};

struct tk_java_thread {
	uint64_t address; // Of its JavaThread.
	uint64_t stack_end;
	uint64_t stack_size; // 0 until it has been read, and until the thread has started.
};

struct tk_named_stub {
	uint64_t start;
	uint32_t size;
	uint32_t name;
};

// How objects refer to each other and to their classes. See objects.h.
struct tk_object_layout {
	uint64_t heap; // The CollectedHeap.
	uint64_t oop_base, oop_shift, class_base, class_shift;
	bool has_narrow_oops, has_narrow_classes, has_compact_headers;
	bool is_zgc, is_generational_zgc, is_shenandoah;
};

// What continuations.c needs of the classes Continuation and StackChunk.
struct tk_continuation_layout {
	_Atomic enum tk_runtime_state state;
	uint64_t chunk_class;
	// Offsets of fields. A JDK has either `bottom` or `arguments`; the other is 0.
	uint32_t tail, parent, size, sp, bottom, arguments, frames;
	uint64_t entry_key;  // The frame key of Continuation.enterSpecial.
	uint32_t yield_name; // The name number of Continuation.yield0.
};

struct tk_hotspot {
	struct tk_runtime runtime;
	bool is_own; // The JVM is in this process.
	// Changes whenever a method may have been unloaded. A cached interpreted method is checked
	// once in each epoch, or at every use while this is 0.
	_Atomic uint64_t epoch;
	struct tk_hotspot_layout layout;
	// Which optional parts of the layout are complete.
	bool describes_continuations;
	bool describes_locks;
	bool describes_counters;
	struct tk_object_layout objects;
	struct tk_continuation_layout continuations;

	// These are set once the JVM has made its interpreter.
	_Atomic bool started;
	uint64_t code_start;
	uint64_t code_size;
	uint64_t interpreter_start;
	uint64_t interpreter_size;
	uint64_t call_stub_return;
	uint64_t heaps[TK_VM_MAX_HEAPS];

	_Atomic uint32_t fixed_names[TK_JAVA_FIXED_NAMES]; // Their numbers, or 0 until first used.
	_Atomic uint32_t stub_count;
	struct tk_named_stub stubs[TK_VM_MAX_STUBS];

	_Alignas(128) struct tk_cached_site sites[TK_VM_CACHED_SITES];
	struct tk_site_trail trails[TK_VM_TRAILS];

	// The JVM's threads as last listed. Only the recorder needs them.
	uint64_t thread_list_stamp;
	size_t thread_count;
	struct tk_java_thread threads[TK_VM_MAX_THREADS];
};

extern const struct tk_runtime_kind tk_runtime_hotspot;

// An unsigned number of up to 8 bytes.
TK_INLINE uint64_t tk_vm_number(struct tk_hotspot *vm, uint64_t address, size_t size)
{
	uint64_t local = 0;
	if (TK_LIKELY(vm->is_own)) {
		__builtin_memcpy(&local, (const void *)address, size);
		return local;
	}
	uint64_t remote = 0;
	tk_runtime_read(&vm->runtime, address, &remote, size);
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

// The symbol at an index of a constant pool, or 0. The index is checked because a method that the
// VM generates has a tiny pool, whose source file index is copied from another pool.
TK_INLINE uint64_t tk_vm_pool_symbol(struct tk_hotspot *vm, uint64_t pool, uint64_t index)
{
	bool exists = index && index < (uint32_t)tk_vm_int(vm, pool + vm->layout.pool_length);
	return exists ? tk_vm_word(vm, pool + vm->layout.pool_bytes + 8 * index) : 0;
}

void tk_vm_copy(struct tk_hotspot *vm, uint64_t address, void *out, size_t size);

// Copies a C string, cut to fit, and returns its length. `address` may be 0.
size_t tk_vm_text(struct tk_hotspot *vm, uint64_t address, char *out, size_t size);

// Takes one number from a stream in HotSpot's compressed form.
uint32_t tk_vm_compressed(struct tk_hotspot *vm, uint64_t *address);

// Whether the JVM has come far enough to run Java code.
bool tk_vm_has_started(struct tk_hotspot *vm);

// The address of the value of a -XX flag, or 0.
uint64_t tk_vm_flag(struct tk_hotspot *vm, const char *name, bool *is_default);

// False also if the JVM has no such flag.
bool tk_vm_flag_is_on(struct tk_hotspot *vm, const char *name);
