// One CPython in one process, and the way to read its memory.
//
// In the agent a checked read is a system call, and a plain load of a wrong address kills the
// program. So the walk of a thread's frames loads only what it has shown to be alive (see
// frames.c), and everything else here is read with a check.
#pragma once

#include "runtimes/python/layout.h"
#include "runtimes/runtime.h"

enum {
	TK_PYTHON_CACHE_ENTRIES = 1 << 15,
};

// The strings that are looked up in dictionaries.
enum tk_python_key {
	TK_PYTHON_KEY_NAME,
	TK_PYTHON_KEY_DATA,
	TK_PYTHON_KEY_PARENT_TASK,
	TK_PYTHON_KEY_TASKS_MODULE,
	TK_PYTHON_KEY_CURRENT_TASKS,
	TK_PYTHON_KEY_ALL_TASKS,
	TK_PYTHON_KEY_SCHEDULED_TASKS,
	TK_PYTHON_KEYS,
};

struct tk_address_range {
	uint64_t start;
	uint64_t end;
};

struct tk_python {
	struct tk_runtime runtime;
	struct tk_python_layout layout;
	// 3.11.0 frees a frame's code object while the frame is still the thread's current one.
	bool unlinks_late;
	uint64_t state;               // The address of _PyRuntime.
	uint64_t gil;                 // The main interpreter's.
	uint64_t (*own_thread)(void); // PyGILState_GetThisThreadState, in the agent.

	// _PyEval_EvalFrameDefault. GCC moves its seldom-run blocks to a part with no symbol.
	struct tk_address_range evaluator;
	uint64_t cold_address; // Any address in that part, or 0.
	_Atomic uint64_t cold_start;
	_Atomic uint64_t cold_end;

	_Atomic uint64_t keys[TK_PYTHON_KEYS]; // The string objects that they were last seen as.
	// The search of sys.modules for asyncio, and what it found.
	_Atomic uint64_t searched_modules;
	_Atomic uint64_t searched_count;
	_Atomic uint64_t tasks_module;
	_Atomic uint64_t current_tasks;

	// An entry's seal mixes its key with its value, so words of two writes do not pass for one.
	struct tk_python_cache_entry {
		_Atomic uint64_t value;
		_Atomic uint64_t seal;
	} cache[TK_PYTHON_CACHE_ENTRIES];
};

// The recorder reads one process from several threads, each with its own `memory`.
struct tk_python_reader {
	struct tk_python *python;
	struct tk_process_memory *memory;
};

TK_INLINE bool tk_python_is_address(uint64_t value)
{
	return value >= 0x1000 && value < UINT64_C(1) << TK_ADDRESS_BITS && value % 8 == 0;
}

// On failure it gives zeros.
TK_INLINE bool tk_python_read(const struct tk_python_reader *reader, uint64_t address, void *out,
			      size_t size)
{
	if (address >= 0x1000)
		return reader->memory->read(reader->memory, address, out, size);
	__builtin_memset(out, 0, size);
	return false;
}

TK_INLINE uint64_t tk_python_word(const struct tk_python_reader *reader, uint64_t address)
{
	uint64_t word;
	tk_python_read(reader, address, &word, sizeof word);
	return word;
}

// The memory itself if it `is_alive` in this process, and otherwise a copy in `room`. NULL if it
// cannot be read.
TK_INLINE const uint8_t *tk_python_view(const struct tk_python_reader *reader, bool is_alive,
					uint64_t address, void *room, size_t size)
{
	if (is_alive && reader->memory->is_own)
		return (const uint8_t *)address;
	return tk_python_read(reader, address, room, size) ? room : NULL;
}

TK_INLINE uint64_t tk_python_u64(const uint8_t *bytes, size_t offset)
{
	uint64_t value;
	__builtin_memcpy(&value, bytes + offset, sizeof value);
	return value;
}

TK_INLINE int32_t tk_python_i32(const uint8_t *bytes, size_t offset)
{
	int32_t value;
	__builtin_memcpy(&value, bytes + offset, sizeof value);
	return value;
}

// A word of the process's that is never unmapped while the runtime is loaded, as in _PyRuntime.
TK_INLINE uint64_t tk_python_static_word(const struct tk_python_reader *reader, uint64_t address)
{
	return reader->memory->is_own ? *(volatile const uint64_t *)address
				      : tk_python_word(reader, address);
}

// From 3.14, a frame's references have a tag in their lowest bit.
TK_INLINE uint64_t tk_python_untag(uint64_t reference)
{
	return reference & ~UINT64_C(1);
}

// The value that was stored under a hash, or 0.
TK_INLINE uint64_t tk_python_cached(struct tk_python *python, uint64_t hash)
{
	struct tk_python_cache_entry *set = &python->cache[2 * hash % TK_PYTHON_CACHE_ENTRIES];
	for (unsigned i = 0; i < 2; i++) {
		uint64_t value = atomic_load_explicit(&set[i].value, memory_order_relaxed);
		if (atomic_load_explicit(&set[i].seal, memory_order_relaxed) ==
		    tk_rule_seal(hash, value))
			return value;
	}
	return 0;
}

TK_INLINE void tk_python_cache(struct tk_python *python, uint64_t hash, uint64_t value)
{
	struct tk_python_cache_entry *set = &python->cache[2 * hash % TK_PYTHON_CACHE_ENTRIES];
	set[1].value = set[0].value;
	set[1].seal = set[0].seal;
	set[0].value = value;
	set[0].seal = tk_rule_seal(hash, value);
}
