// Turns a JavaScript frame of any tier into frame keys.
#include "runtimes/v8/functions.h"

#include "runtimes/v8/positions.h"
#include "runtimes/v8/script.h"

enum {
	SHARED_DATA = 8,
	DEBUG_INFO_SCRIPT = 24,
	WRAPPER_SHARED = 8,
	FEEDBACK_VECTOR_SHARED = 24,
	INLINING_ENTRY_BYTES = 16, // A SourcePosition, and the function's index among the literals.

	// A ScopeInfo has these words, counted from its flags, and then those that the flags name.
	SCOPE_VARIABLE_COUNT_INDEX = 2,
	SCOPE_START_INDEX = 3, // From V8 12.8. Before, it follows the names.
	SCOPE_MAX_LISTED_NAMES = 75,
	SCOPE_HAS_CLASS_VARIABLE = 1 << 10,
	SCOPE_HAS_NAME = 3 << 12,
	SCOPE_HAS_INFERRED_NAME = 1 << 14,
};

struct function {
	uint64_t shared;
	struct tk_v8_script script;
	uint64_t key; // It stays the same when the collector moves the function.
};

TK_SIGSAFE uint64_t tk_v8_shared_of_function(struct tk_v8_heap *heap, uint64_t function)
{
	return tk_v8_typed_field(heap, function, heap->layout->function_shared,
				 heap->layout->type.shared_info);
}

// Before V8 11.8, a debugger or the coverage counter puts a DebugInfo in the script's place.
TK_SIGSAFE static uint64_t script_of(struct tk_v8_heap *heap, uint64_t shared)
{
	int32_t type = heap->layout->type.script;
	uint64_t script = tk_v8_field(heap, shared, heap->layout->shared_script);
	return tk_v8_type(heap, script) == type
		       ? script
		       : tk_v8_typed_field(heap, script, DEBUG_INFO_SCRIPT, type);
}

TK_SIGSAFE bool tk_v8_is_from_script(struct tk_v8_heap *heap, uint64_t shared)
{
	return script_of(heap, shared);
}

TK_SIGSAFE static bool open_function(struct tk_v8_heap *heap, uint64_t shared, struct function *out)
{
	uint64_t script = script_of(heap, shared);
	if (!script)
		return false;
	out->shared = shared;
	out->script = tk_v8_script_of(heap, script);
	out->key = tk_hash_add(out->script.key,
			       tk_v8_field32(heap, shared, heap->layout->shared_flags + 4));
	return true;
}

TK_INLINE uint64_t scope_word(struct tk_v8_heap *heap, uint64_t scope, int64_t index)
{
	return tk_v8_field(heap, scope, 8 + 8 * index);
}

// Finds the function's name, or the one that V8 inferred from what it was assigned to, and returns
// the offset of its parameters in the script.
TK_SIGSAFE static int32_t read_scope(struct tk_v8_heap *heap, uint64_t shared, uint64_t *name)
{
	const struct tk_v8_layout *layout = heap->layout;
	uint64_t scope =
		tk_v8_typed_field(heap, shared, layout->shared_scope_info, layout->type.scope_info);
	*name = 0;
	if (!scope)
		return TK_V8_NOWHERE;
	bool starts_early = layout->scope_first_variable_index > SCOPE_START_INDEX;
	uint64_t flags = scope_word(heap, scope, 0) >> (starts_early ? 0 : 32);
	int64_t variables = tk_v8_smi(scope_word(heap, scope, SCOPE_VARIABLE_COUNT_INDEX));
	int64_t index = layout->scope_first_variable_index + variables;
	index += variables < SCOPE_MAX_LISTED_NAMES ? variables : 1;
	index += flags & SCOPE_HAS_CLASS_VARIABLE ? 1 : 0;
	if (flags & SCOPE_HAS_NAME) {
		*name = scope_word(heap, scope, index);
		index += 2;
	}
	if (flags & SCOPE_HAS_INFERRED_NAME) {
		*name = tk_v8_string_length(heap, *name) ? *name : scope_word(heap, scope, index);
		index++;
	}
	uint64_t start = scope_word(heap, scope, starts_early ? SCOPE_START_INDEX : index);
	return (uint32_t)start ? TK_V8_NOWHERE : tk_v8_smi(start);
}

TK_SIGSAFE __attribute__((noinline)) static uint32_t
add_name(struct tk_v8_heap *heap, const struct function *function, uint32_t source_map)
{
	uint64_t name;
	struct tk_v8_place place =
		tk_v8_find_place(heap, function->script, read_scope(heap, function->shared, &name));
	struct tk_name_draft draft;
	struct tk_v8_reader text;
	tk_name_begin(&draft, TK_NAME_FUNCTION, place.line, place.column);
	draft.name.link = source_map;
	tk_v8_reader_of_string(&text, heap, name);
	if (!text.end)
		tk_name_append_string(&draft, TK_NAME_TEXT, "(anonymous)");
	tk_v8_append_string(&draft, TK_NAME_TEXT, &text);
	tk_v8_append_path(&draft, heap, function->script);
	return tk_names_add(heap->v8->runtime.names, &draft);
}

TK_SIGSAFE static uint64_t code_at(struct tk_v8_heap *heap, const struct function *function,
				   int32_t script_offset)
{
	uint64_t key = tk_v8_key(TK_V8_CACHED_NAME, function->key, 0), name;
	if (!tk_v8_recall(heap->v8, key, &name))
		name = tk_v8_remember(
			heap->v8, key,
			add_name(heap, function, tk_v8_source_map(heap, function->script)));
	struct tk_v8_place place = tk_v8_find_place(heap, function->script, script_offset);
	return tk_names_frame_key(heap->v8->runtime.names, (uint32_t)name, place.line,
				  place.column);
}

TK_SIGSAFE uint64_t tk_v8_key_without_line(struct tk_v8_heap *heap, uint64_t shared)
{
	struct function function;
	return open_function(heap, shared, &function) ? code_at(heap, &function, TK_V8_NOWHERE) : 0;
}

TK_SIGSAFE static uint64_t code_at_bytecode(struct tk_v8_heap *heap,
					    const struct function *function, uint64_t bytecode,
					    int32_t offset)
{
	uint64_t table = tk_v8_field(heap, bytecode, heap->layout->bytecode_positions);
	return code_at(heap, function, tk_v8_find_position(heap, table, offset).offset);
}

TK_SIGSAFE uint64_t tk_v8_interpreted_key(struct tk_v8_heap *heap, uint64_t shared,
					  uint64_t bytecode, int32_t offset)
{
	struct function function;
	if (!open_function(heap, shared, &function))
		return 0;
	uint64_t key = tk_v8_key(TK_V8_CACHED_INTERPRETED, function.key, (uint32_t)offset), code;
	if (tk_v8_recall(heap->v8, key, &code))
		return code;
	return tk_v8_remember(heap->v8, key, code_at_bytecode(heap, &function, bytecode, offset));
}

TK_SIGSAFE uint64_t tk_v8_baseline_key(struct tk_v8_heap *heap, uint64_t shared,
				       const struct tk_v8_code *code)
{
	struct function function;
	if (!open_function(heap, shared, &function))
		return 0;
	uint32_t offset = (uint32_t)(code->address - code->start);
	uint64_t key = tk_v8_key(TK_V8_CACHED_BASELINE, function.key, offset), found;
	if (tk_v8_recall(heap->v8, key, &found))
		return found;
	uint64_t table = tk_v8_field(heap, code->object, heap->layout->code_positions);
	int32_t bytecode_offset;
	found = tk_v8_find_bytecode_offset(heap, table, code->data, offset, &bytecode_offset)
			? code_at_bytecode(heap, &function, code->data, bytecode_offset)
			: code_at(heap, &function, TK_V8_NOWHERE);
	return tk_v8_remember(heap->v8, key, found);
}

TK_SIGSAFE static bool owns(struct tk_v8_heap *heap, uint64_t shared, uint64_t bytecode)
{
	return tk_v8_type(heap, shared) == heap->layout->type.shared_info &&
	       tk_v8_bytecode_in(heap, tk_v8_field(heap, shared, SHARED_DATA)) == bytecode;
}

TK_SIGSAFE static uint64_t shared_of_feedback(struct tk_v8_heap *heap, uint64_t vector)
{
	return tk_v8_type(heap, vector) == heap->layout->type.feedback_vector
		       ? tk_v8_field(heap, vector, FEEDBACK_VECTOR_SHARED)
		       : 0;
}

TK_SIGSAFE uint64_t tk_v8_owner_of_bytecode(struct tk_v8_heap *heap, uint64_t bytecode,
					    const struct tk_v8_frame *frame)
{
	uint64_t key = tk_v8_key(TK_V8_CACHED_OWNER, bytecode, 0), shared;
	// The feedback vector's slot depends on the release.
	uint64_t hints[] = {tk_v8_field(heap, frame->function, heap->layout->function_shared),
			    shared_of_feedback(heap, frame->bytecode_offset),
			    shared_of_feedback(heap, frame->feedback)};
	for (size_t i = 0; i < TK_COUNT(hints); i++)
		if (owns(heap, hints[i], bytecode))
			return tk_v8_remember(heap->v8, key, hints[i]);
	// If the frame has another function, the bytecode may be a new one at the old address.
	bool is_closure_gone = !tk_v8_shared_of_function(heap, frame->function);
	return is_closure_gone && tk_v8_recall(heap->v8, key, &shared) &&
			       owns(heap, shared, bytecode)
		       ? shared
		       : 0;
}

// From V8 12.9 it is in a wrapper.
TK_SIGSAFE static uint64_t shared_of_optimised(struct tk_v8_heap *heap, uint64_t data)
{
	int32_t type = heap->layout->type.shared_info;
	uint64_t item = tk_v8_item(heap, data, heap->layout->deopt_shared_index);
	return tk_v8_type(heap, item) == type ? item
					      : tk_v8_typed_field(heap, item, WRAPPER_SHARED, type);
}

TK_SIGSAFE bool tk_v8_code_is_of(struct tk_v8_heap *heap, const struct tk_v8_code *code,
				 uint64_t shared)
{
	return code->kind == TK_V8_BASELINE
		       ? owns(heap, shared, code->data)
		       : shared && shared == shared_of_optimised(heap, code->data);
}

TK_SIGSAFE void tk_v8_remember_keys(struct tk_v8 *v8, uint64_t key, const uint64_t *frame_keys,
				    unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		tk_v8_remember(v8, tk_hash_add(key, i), frame_keys[i]);
}

// The outermost code is the one that is not inlined.
TK_SIGSAFE unsigned tk_v8_recall_keys(struct tk_v8 *v8, uint64_t key, uint64_t *out)
{
	for (unsigned i = 0; i < TK_MAX_INLINED && tk_v8_recall(v8, tk_hash_add(key, i), &out[i]);
	     i++)
		if (!tk_managed_key_inline_depth(out[i]))
			return i + 1;
	return 0;
}

// A position in an inlined function names an entry that has the function, and where it was called.
TK_SIGSAFE static unsigned read_inlined(struct tk_v8_heap *heap, const struct tk_v8_code *code,
					uint64_t *out)
{
	const struct tk_v8_layout *layout = heap->layout;
	uint64_t outermost = shared_of_optimised(heap, code->data);
	uint64_t literals = tk_v8_item(heap, code->data, layout->deopt_literals_index);
	uint64_t entries = tk_v8_item(heap, code->data, layout->deopt_inlining_index);
	int64_t size = tk_v8_smi(tk_v8_field(heap, entries, TK_V8_ARRAY_LENGTH));
	struct tk_v8_position position =
		tk_v8_find_position(heap, tk_v8_field(heap, code->object, layout->code_positions),
				    (int32_t)(code->address - code->start));
	struct function function;
	unsigned count = 0;
	for (int step = 1; position.inlining_id >= 0; step++) {
		int64_t entry =
			TK_V8_ARRAY_DATA + (int64_t)position.inlining_id * INLINING_ENTRY_BYTES;
		if (entry - TK_V8_ARRAY_DATA >= size || step == TK_MAX_INLINED) {
			position.offset = TK_V8_NOWHERE;
			break;
		}
		int32_t index = (int32_t)tk_v8_field32(heap, entries, entry + 8);
		// Builtins and WebAssembly functions are inlined too, and count as their callers.
		uint64_t shared = index < 0 ? outermost : tk_v8_item(heap, literals, index);
		if (tk_v8_type(heap, shared) == layout->type.shared_info &&
		    open_function(heap, shared, &function))
			out[count++] = code_at(heap, &function, position.offset);
		position = tk_v8_position_of(tk_v8_field(heap, entries, entry));
	}
	if (!open_function(heap, outermost, &function))
		return 0;
	out[count++] = code_at(heap, &function, position.offset);
	for (unsigned i = 0; i < count; i++)
		out[i] += count - 1 - i;
	return count;
}

TK_SIGSAFE unsigned tk_v8_optimised_keys(struct tk_v8_heap *heap, const struct tk_v8_code *code,
					 uint64_t *out)
{
	uint64_t id = tk_v8_item(heap, code->data, heap->layout->deopt_id_index);
	uint64_t key = tk_v8_key(TK_V8_CACHED_OPTIMISED, heap->isolate ^ id, code->address);
	unsigned count = tk_v8_recall_keys(heap->v8, key, out);
	if (!count) {
		count = read_inlined(heap, code, out);
		tk_v8_remember_keys(heap->v8, key, out, count);
	}
	return count;
}
