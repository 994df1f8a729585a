// Turns a JavaScript frame of any tier into frame keys: its function, with the line that it is at.
#pragma once

#include "runtimes/v8/code.h"

// What lies below a frame pointer. A slot that has yet to be pushed is 0.
struct tk_v8_frame {
	uint64_t context; // In a frame that is no function's, twice its type.
	uint64_t function;
	// The rest only if the function is interpreted or baseline code.
	uint64_t bytecode;
	uint64_t bytecode_offset; // In baseline code, something else.
	uint64_t feedback;
};

// The SharedFunctionInfo of a JSFunction, or 0.
uint64_t tk_v8_shared_of_function(struct tk_v8_heap *heap, uint64_t function);
// Whether it is from a script, and not a builtin such as Array.prototype.map.
bool tk_v8_is_from_script(struct tk_v8_heap *heap, uint64_t shared);
// Whether baseline or optimised code was compiled for it.
bool tk_v8_code_is_of(struct tk_v8_heap *heap, const struct tk_v8_code *code, uint64_t shared);

// The SharedFunctionInfo that owns `bytecode`, or 0. A closure may have been moved or collected
// since its frame was copied, so the frame only gives hints, which are checked.
uint64_t tk_v8_owner_of_bytecode(struct tk_v8_heap *heap, uint64_t bytecode,
				 const struct tk_v8_frame *frame);

// These give 0 if the function cannot be read.
uint64_t tk_v8_key_without_line(struct tk_v8_heap *heap, uint64_t shared);
uint64_t tk_v8_interpreted_key(struct tk_v8_heap *heap, uint64_t shared, uint64_t bytecode,
			       int32_t offset);
uint64_t tk_v8_baseline_key(struct tk_v8_heap *heap, uint64_t shared,
			    const struct tk_v8_code *code);
// Gives up to TK_MAX_INLINED frame keys, innermost first, and returns their number.
unsigned tk_v8_optimised_keys(struct tk_v8_heap *heap, const struct tk_v8_code *code,
			      uint64_t *out);

// Keeps such a list in the cache.
void tk_v8_remember_keys(struct tk_v8 *v8, uint64_t key, const uint64_t *frame_keys,
			 unsigned count);
unsigned tk_v8_recall_keys(struct tk_v8 *v8, uint64_t key, uint64_t *out);
