// Tells which of V8's code an address is in: a builtin, or something that it compiled.
#pragma once

#include "runtimes/v8/heap.h"

enum tk_v8_code_kind {
	TK_V8_NOT_ITS_CODE,
	TK_V8_BUILTIN, // Part of the binary, as is the interpreter.
	TK_V8_STUB,    // Generated, but for no function.
	TK_V8_REGEXP,
	TK_V8_BASELINE,
	TK_V8_OPTIMISED,
};

struct tk_v8_code {
	enum tk_v8_code_kind kind;
	uint64_t
		address; // The one that was asked for. For a builtin, the same place in the binary.
	// The rest is not set for a builtin.
	uint64_t object;
	uint64_t start;
	uint64_t data; // Baseline code's bytecode, or optimised code's deoptimization data.
};

// Sets `builtins_start` and `builtins_end`.
bool tk_v8_find_builtins(struct tk_v8 *v8);

TK_INLINE bool tk_v8_is_builtin(const struct tk_v8 *v8, uint64_t address)
{
	return address >= v8->builtins_start && address < v8->builtins_end;
}

// What one thread's walks keep for tk_v8_find_code.
struct tk_v8_code_hints {
	// An isolate may run a copy of the builtins that lies near its own code. This leads from
	// the copy to the original.
	uint64_t builtins_shift;
	uint64_t walks;
};

// For an address that is in no binary.
struct tk_v8_code tk_v8_find_code(struct tk_v8_heap *heap, struct tk_v8_code_hints *hints,
				  uint64_t address);

// The BytecodeArray that a function's or a baseline Code's data leads to, or 0.
uint64_t tk_v8_bytecode_in(struct tk_v8_heap *heap, uint64_t data);
