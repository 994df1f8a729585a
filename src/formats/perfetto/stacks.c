// Turns a Perfetto trace's mappings, frames and callstacks into the profile's.
#include "base/hash.h"
#include "base/text.h"
#include "formats/android/java.h"
#include "formats/perfetto/trace.h"
#include "profile/naming.h"
#include "symbols/build_id.h"

enum {
	MODULE_PATH = 1,
	MODULE_ADDRESS = 3,
	ADDRESS_VALUE = 1,
	ADDRESS_LINE = 2,
	// Of a symbolized line, and of an inline callstack's frame.
	LINE_FUNCTION = 1,
	LINE_FILE = 2,
	LINE_NUMBER = 3,
	INLINE_CALLSTACK_FRAME = 1,

	LONGEST_PATH = 4096,
	MOST_INLINED_CALLS = 1000,
};

static uint64_t symbols_key(tk_string_id path, uint64_t address)
{
	return tk_hash_add(tk_hash_u64(path.i), address);
}

void tk_pf_read_module_symbols(struct tk_pf_trace *trace, struct tk_cursor message)
{
	tk_string_id path = tk_pf_text(trace, tk_pf_get(trace, message, MODULE_PATH).bytes);
	TK_PROTO_EACH(field, message, &trace->fault) {
		if (field.number != MODULE_ADDRESS)
			continue;
		uint64_t address = tk_pf_get(trace, field.bytes, ADDRESS_VALUE).value;
		*tk_map_slot(&trace->symbols_by_key, symbols_key(path, address)) =
			(uint32_t)trace->symbols.count;
		TK_PUSH(trace->symbols, field.bytes);
	}
}

// Android writes a build id's bytes, and Chrome their hexadecimal digits.
static tk_string_id build_id_of(struct tk_pf_trace *trace, const struct tk_pf_sequence *sequence,
				uint64_t iid)
{
	struct tk_pf_interned *row = tk_pf_interned(sequence, TK_PF_TABLE_BUILD_IDS, iid);
	if (!row)
		return (tk_string_id){0};
	if (row->made == TK_NONE) {
		struct tk_cursor bytes = tk_pf_get(trace, row->message, TK_PF_TEXT).bytes;
		size_t size = tk_cursor_left(&bytes);
		TK_AUTO(free) char *text = tk_strndup((const char *)bytes.at, size);
		if (strspn(text, "0123456789abcdefABCDEF") != size) {
			free(text);
			text = tk_build_id_text(bytes.at, size);
		}
		for (char *at = text; *at; at++)
			*at |= 'a' - 'A'; // Digits have that bit already.
		row->made = tk_intern(trace->profile, text).i;
	}
	return (tk_string_id){row->made};
}

// A path comes as the list of its parts.
static tk_library_id library_of(struct tk_pf_trace *trace, const struct tk_pf_sequence *sequence,
				uint64_t iid)
{
	struct tk_profile *profile = trace->profile;
	struct tk_pf_interned *row = tk_pf_interned(sequence, TK_PF_TABLE_MAPPINGS, iid);
	if (!row || row->made_count)
		return row ? (tk_library_id){row->made} : TK_NO_LIBRARY;

	struct tk_library library = {0};
	TK_AUTO(buffer) struct tk_buffer path = {0};
	TK_PROTO_EACH(field, row->message, &trace->fault) {
		if (field.number == TK_PF_MAPPING_BUILD_ID)
			library.build_id = build_id_of(trace, sequence, field.value);
		for (uint64_t part; field.number == TK_PF_MAPPING_PATH_PART &&
				    path.size < LONGEST_PATH &&
				    tk_proto_next_varint(&field.bytes, &trace->fault, &part);) {
			const char *text =
				tk_string(profile, tk_pf_interned_text(trace, sequence,
								       TK_PF_TABLE_PATHS, part));
			tk_buffer_printf(&path, "%s%.*s", *text && *text != '/' ? "/" : "",
					 LONGEST_PATH, text);
		}
	}
	library.path = tk_intern(profile, tk_buffer_string(&path));
	library.name = tk_intern(profile, tk_base_name(tk_buffer_string(&path)));
	row->made = library.name.i ? tk_libraries_intern(&profile->libraries, library).i : TK_NONE;
	row->made_count = 1;
	return (tk_library_id){row->made};
}

static tk_frame_id named_frame(struct tk_profile *profile, struct tk_frame frame, tk_string_id name)
{
	struct tk_func func = {.name = name, .library = frame.library};
	if (name.i && frame.library.i != TK_NONE &&
	    tk_android_holds_java(tk_string(profile, tk_library(profile, frame.library)->path)))
		return tk_android_java_frame(profile, name);
	const char *text = tk_string(profile, name);
	if (!strcmp(text, TK_TRUNCATED_NAME) || !strcmp(text, TK_UNSAMPLED_NAME))
		return tk_profile_synthetic_frame(profile, text);
	frame.func = name.i ? tk_funcs_intern(&profile->funcs, func)
			    : tk_profile_unnamed_func(profile, frame.library, frame.address);
	frame.address = frame.address ? frame.address : TK_NO_ADDRESS;
	return tk_frames_intern(&profile->frames, frame);
}

static tk_frame_id frame_of_line(struct tk_pf_trace *trace, struct tk_frame frame,
				 struct tk_cursor line)
{
	frame.file = tk_pf_text(trace, tk_pf_get(trace, line, LINE_FILE).bytes);
	frame.line = (uint32_t)tk_pf_get(trace, line, LINE_NUMBER).value;
	return named_frame(trace->profile, frame,
			   tk_pf_text(trace, tk_pf_get(trace, line, LINE_FUNCTION).bytes));
}

// Pushes the calls that the appended symbols have at the frame's address, innermost first.
static void push_symbolized(struct tk_pf_trace *trace, struct tk_frame frame)
{
	if (frame.library.i == TK_NONE)
		return;
	uint32_t row = tk_map_get(
		&trace->symbols_by_key,
		symbols_key(tk_library(trace->profile, frame.library)->path, frame.address));
	if (row == TK_NONE)
		return;
	struct tk_cursor lines[MOST_INLINED_CALLS];
	size_t count = 0;
	TK_PROTO_EACH(field, trace->symbols.items[row], &trace->fault) {
		if (count == MOST_INLINED_CALLS)
			tk_proto_fail(&trace->fault, field.bytes,
				      "an address has more inlined calls than the limit");
		else if (field.number == ADDRESS_LINE)
			lines[count++] = field.bytes;
	}
	for (size_t i = 0; i < count; i++) {
		frame.inline_depth = (uint16_t)(count - 1 - i);
		TK_PUSH(trace->frames, frame_of_line(trace, frame, lines[i]));
	}
}

// Makes the row a run of the trace's `frames`, innermost first.
static void make_frames(struct tk_pf_trace *trace, const struct tk_pf_sequence *sequence,
			struct tk_pf_interned *row)
{
	struct tk_proto_numbers numbers = tk_proto_numbers_in(row->message, &trace->fault);
	struct tk_frame frame =
		tk_frame_at(library_of(trace, sequence, numbers.of[TK_PF_FRAME_MAPPING]),
			    numbers.of[TK_PF_FRAME_ADDRESS]);
	row->made = (uint32_t)trace->frames.count;
	push_symbolized(trace, frame);
	if (trace->frames.count == row->made) {
		frame.file = tk_pf_interned_text(trace, sequence, TK_PF_TABLE_SOURCE_PATHS,
						 numbers.of[TK_PF_FRAME_SOURCE_PATH]);
		frame.line = (uint32_t)numbers.of[TK_PF_FRAME_LINE];
		TK_PUSH(trace->frames,
			named_frame(trace->profile, frame,
				    tk_pf_interned_text(trace, sequence, TK_PF_TABLE_FUNCTION_NAMES,
							numbers.of[TK_PF_FRAME_FUNCTION])));
	}
	row->made_count = (uint32_t)trace->frames.count - row->made;
}

// The callstack has its outermost frame first.
static tk_stack_id make_stack(struct tk_pf_trace *trace, const struct tk_pf_sequence *sequence,
			      struct tk_cursor callstack)
{
	tk_stack_id stack = TK_NO_STACK;
	size_t depth = 0;
	TK_PROTO_EACH(field, callstack, &trace->fault) {
		for (uint64_t iid; field.number == TK_PF_CALLSTACK_FRAME &&
				   tk_proto_next_varint(&field.bytes, &trace->fault, &iid);) {
			struct tk_pf_interned *row =
				tk_pf_interned(sequence, TK_PF_TABLE_FRAMES, iid);
			if (!row)
				return TK_NO_STACK;
			if (row->made == TK_NONE)
				make_frames(trace, sequence, row);
			if ((depth += row->made_count) > TK_MAX_STACK_DEPTH)
				tk_proto_fail(&trace->fault, callstack,
					      "a stack is deeper than the limit");
			for (uint32_t i = row->made_count; i--;)
				stack = tk_stacks_intern(&trace->profile->stacks, stack,
							 trace->frames.items[row->made + i]);
		}
	}
	return stack;
}

tk_stack_id tk_pf_interned_stack(struct tk_pf_trace *trace, const struct tk_pf_sequence *sequence,
				 uint64_t iid)
{
	struct tk_pf_interned *row = tk_pf_interned(sequence, TK_PF_TABLE_CALLSTACKS, iid);
	if (!row)
		return TK_NO_STACK;
	if (!row->made_count)
		row->made = make_stack(trace, sequence, row->message).i;
	row->made_count = 1;
	return (tk_stack_id){row->made};
}

tk_stack_id tk_pf_inline_stack(struct tk_pf_trace *trace, struct tk_cursor message)
{
	tk_stack_id stack = TK_NO_STACK;
	TK_PROTO_EACH(field, message, &trace->fault)
		if (field.number == INLINE_CALLSTACK_FRAME)
			stack = tk_stacks_intern(
				&trace->profile->stacks, stack,
				frame_of_line(trace, tk_frame_at(TK_NO_LIBRARY, 0), field.bytes));
	return stack;
}
