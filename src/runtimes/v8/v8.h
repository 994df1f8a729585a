// What is known of V8 in one process: where its objects keep their fields, where its builtins are,
// and what earlier walks have worked out.
#pragma once

#include "base/hash.h"
#include "runtimes/runtime.h"

enum {
	TK_V8_CACHE_ENTRIES = 1 << 15,
	TK_V8_OPCODES = 256,
};

// Offsets of fields in bytes, unless they are named otherwise.
struct tk_v8_layout {
	struct {
		int32_t bytecode;
		int32_t code;
		int32_t code_header; // InstructionStream, or before V8 11 Code itself.
		int32_t feedback_vector;
		int32_t interpreter_data;
		int32_t scope_info;
		int32_t script;
		int32_t shared_info;
	} type; // Instance types.
	int32_t function_shared;
	int32_t shared_scope_info;
	int32_t shared_script;
	int32_t shared_flags; // The function's number in its script comes next.
	int32_t scope_first_variable_index;
	int32_t script_source_map_url; // The source URL comes before it.
	int32_t bytecode_positions;
	int32_t bytecode_data;
	int32_t code_header_size;
	int32_t code_data; // Optimised code's deoptimization data, or baseline code's bytecode.
	int32_t code_positions;
	int32_t code_flags;
	int32_t code_size;
	int32_t regexp_code_kind;
	int32_t deopt_literals_index;
	int32_t deopt_id_index;
	int32_t deopt_shared_index;
	int32_t deopt_inlining_index;
	int32_t wasm_frame_type;
	bool positions_have_flag_bits; // Otherwise a code offset's sign marks a statement.
	// For operands of one byte, and what each further byte of their width adds. 0 is no opcode.
	uint8_t opcode_size[TK_V8_OPCODES];
	uint8_t opcode_growth[TK_V8_OPCODES];
};

// `check` is the key and the value together, so an entry that two threads wrote at once is a miss.
struct tk_v8_cache_entry {
	_Atomic uint64_t check;
	_Atomic uint64_t value;
};

struct tk_v8 {
	struct tk_runtime runtime;
	struct tk_v8_layout layout;
	uint64_t builtins_start; // In the binary.
	uint64_t builtins_end;
	struct tk_v8_cache_entry cache[TK_V8_CACHE_ENTRIES];
};

// The first part of each key in the cache.
enum tk_v8_cached {
	TK_V8_CACHED_CODE_HEADER = 1,
	TK_V8_CACHED_NO_CODE,
	TK_V8_CACHED_NO_BUILTIN,
	TK_V8_CACHED_OWNER,
	TK_V8_CACHED_NAME,
	TK_V8_CACHED_SOURCE_MAP,
	TK_V8_CACHED_LINE,
	TK_V8_CACHED_INTERPRETED,
	TK_V8_CACHED_BASELINE,
	TK_V8_CACHED_OPTIMISED,
	TK_V8_CACHED_FRAME,
};

TK_INLINE uint64_t tk_v8_key(enum tk_v8_cached what, uint64_t first, uint64_t second)
{
	return tk_hash_add(tk_hash_add(tk_hash_u64(what), first), second);
}

TK_INLINE bool tk_v8_recall(struct tk_v8 *v8, uint64_t key, uint64_t *out)
{
	struct tk_v8_cache_entry *entry = &v8->cache[key % TK_V8_CACHE_ENTRIES];
	*out = atomic_load_explicit(&entry->value, memory_order_relaxed);
	return (atomic_load_explicit(&entry->check, memory_order_relaxed) ^ *out) == key;
}

TK_INLINE uint64_t tk_v8_remember(struct tk_v8 *v8, uint64_t key, uint64_t value)
{
	struct tk_v8_cache_entry *entry = &v8->cache[key % TK_V8_CACHE_ENTRIES];
	atomic_store_explicit(&entry->value, value, memory_order_relaxed);
	atomic_store_explicit(&entry->check, key ^ value, memory_order_relaxed);
	return value;
}

// Fills in the layout and the version, or else the runtime's `problem`.
bool tk_v8_read_layout(struct tk_v8 *v8);
