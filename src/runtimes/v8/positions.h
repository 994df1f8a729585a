// Decodes the tables that lead from an offset in code to a position in a script.
#pragma once

#include "runtimes/v8/heap.h"

enum {
	TK_V8_NOWHERE = -1,
	TK_V8_FUNCTION_ENTRY = -1, // The bytecode offset of a function that has yet to begin.
};

struct tk_v8_position {
	int32_t offset;      // In the script, in UTF-16 units; or TK_V8_NOWHERE.
	int32_t inlining_id; // Negative in the function that the code was compiled for.
};

// Unpacks a SourcePosition.
TK_INLINE struct tk_v8_position tk_v8_position_of(uint64_t raw)
{
	bool is_in_builtin = raw & 1;
	return (struct tk_v8_position){
		.offset = is_in_builtin ? TK_V8_NOWHERE : (int32_t)(raw >> 1 & 0x3fffffff) - 1,
		.inlining_id = (int32_t)(raw >> 31 & 0xffff) - 1};
}

// Looks an offset in bytecode or in optimised code up in its source position table.
struct tk_v8_position tk_v8_find_position(struct tk_v8_heap *heap, uint64_t table, int32_t offset);

// Finds the bytecode that an offset in baseline code was compiled from.
bool tk_v8_find_bytecode_offset(struct tk_v8_heap *heap, uint64_t table, uint64_t bytecode,
				uint32_t offset, int32_t *out);
// The size of the instructions in baseline code that come before those of its first bytecode.
uint32_t tk_v8_baseline_prologue_size(struct tk_v8_heap *heap, uint64_t table);
