// Writes a processed profile's libraries and shared tables.
#include <ctype.h>

#include "formats/firefox/export/writer.h"

enum {
	RESOURCE_LIBRARY = 1,
	RESOURCE_URL = 5
};

static uint32_t frame_row(struct tk_fx_writer *writer, tk_frame_id frame, uint32_t category)
{
	uint32_t *row = tk_map_slot(&writer->frame_rows, (uint64_t)frame.i << 32 | category);
	if (*row == TK_NONE) {
		*row = (uint32_t)writer->frames.count;
		TK_PUSH(writer->frames, {frame, category});
	}
	return *row;
}

// A wait gets no frame of its own, so that the call tree stays the same: its innermost frame takes
// the state's category instead.
uint32_t tk_fx_stack_row(struct tk_fx_writer *writer, tk_stack_id stack, enum tk_state state)
{
	const struct tk_stack_table *stacks = &writer->profile->stacks;
	uint32_t category = writer->state_categories[state];
	if (stack.i == TK_NONE || state == TK_RUNNING || stacks->category[stack.i] == category)
		return stack.i;
	uint32_t *row = tk_map_slot(&writer->wait_stack_rows, (uint64_t)stack.i << 32 | state);
	if (*row == TK_NONE) {
		*row = stacks->count + (uint32_t)writer->wait_stacks.count;
		TK_PUSH(writer->wait_stacks, {stacks->parent[stack.i],
					      frame_row(writer, stacks->frame[stack.i], category)});
	}
	return *row;
}

static void put_or_null(struct tk_buffer *out, uint32_t number, uint32_t none)
{
	if (number == none)
		tk_buffer_text(out, "null");
	else
		tk_put_integer(out, number);
}

static void put_constant(struct tk_buffer *out, const char *key, size_t count, const char *value)
{
	tk_buffer_printf(out, "\"%s\":[", key);
	for (size_t row = 0; row < count; row++) {
		tk_buffer_put(out, ",", row ? 1 : 0);
		tk_buffer_text(out, value);
	}
	tk_buffer_text(out, "],");
}

static void put_flag(struct tk_buffer *out, bool flag)
{
	tk_buffer_text(out, flag ? "true" : "false");
}

static void put_stacks(struct tk_fx_writer *writer)
{
	const struct tk_stack_table *stacks = &writer->profile->stacks;
	const struct tk_fx_out_stack *waits = writer->wait_stacks.items;
	struct tk_buffer *out = writer->out;
	size_t own = stacks->count, count = own + writer->wait_stacks.count;
	tk_buffer_text(out, "\"stackTable\":{");
	TK_FX_COLUMN(out, "frame", i, count,
		     tk_put_integer(
			     out, i < own ? frame_row(writer, stacks->frame[i], stacks->category[i])
					  : waits[i - own].frame));
	TK_FX_COLUMN(out, "prefixOffset", i, count, {
		uint32_t parent = i < own ? stacks->parent[i].i : waits[i - own].parent.i;
		tk_put_integer(out, parent == TK_NONE ? 0 : (int64_t)(i - parent));
	});
	tk_fx_put_length(out, count);
}

static const struct tk_frame *frame_at(const struct tk_fx_writer *writer, size_t row)
{
	return tk_frame(writer->profile, writer->frames.items[row].frame);
}

// The Firefox Profiler keeps addresses in 32 bits.
static bool has_address(const struct tk_frame *frame)
{
	return frame->library.i != TK_NONE && frame->address <= INT32_MAX;
}

// The file can give a line only in the function's own source.
static uint32_t line_of(const struct tk_profile *profile, const struct tk_frame *frame)
{
	return !frame->file.i || frame->file.i == tk_func(profile, frame->func)->file.i
		       ? frame->line
		       : 0;
}

static void put_frames(struct tk_fx_writer *writer)
{
	struct tk_buffer *out = writer->out;
	size_t count = writer->frames.count;
	tk_buffer_text(out, "\"frameTable\":{");
	TK_FX_COLUMN(out, "func", i, count, tk_put_integer(out, frame_at(writer, i)->func.i));
	TK_FX_COLUMN(out, "category", i, count,
		     tk_put_integer(out, writer->frames.items[i].category));
	TK_FX_COLUMN(out, "address", i, count,
		     tk_put_integer(out, has_address(frame_at(writer, i))
						 ? (int64_t)frame_at(writer, i)->address
						 : -1));
	TK_FX_COLUMN(out, "lib", i, count,
		     tk_put_integer(out, has_address(frame_at(writer, i))
						 ? (int64_t)frame_at(writer, i)->library.i
						 : -1));
	TK_FX_COLUMN(out, "inlineDepth", i, count,
		     tk_put_integer(out, TK_MIN(frame_at(writer, i)->inline_depth, UINT8_MAX)));
	TK_FX_COLUMN(out, "line", i, count,
		     put_or_null(out, line_of(writer->profile, frame_at(writer, i)), 0));
	put_constant(out, "subcategory", count, "0");
	put_constant(out, "innerWindowID", count, "0");
	put_constant(out, "nativeSymbol", count, "null");
	put_constant(out, "column", count, "null");
	put_constant(out, "originalLocation", count, "null");
	tk_fx_put_length(out, count);
}

static uint32_t source_row(struct tk_map *sources, tk_string_id file)
{
	if (!file.i)
		return TK_NONE;
	uint32_t *row = tk_map_slot(sources, file.i);
	if (*row == TK_NONE)
		*row = (uint32_t)sources->entries.count - 1;
	return *row;
}

static void put_funcs(struct tk_fx_writer *writer, struct tk_map *sources)
{
	struct tk_buffer *out = writer->out;
	const struct tk_func *funcs = writer->profile->funcs.rows.items;
	size_t count = writer->profile->funcs.rows.count;
	tk_buffer_text(out, "\"funcTable\":{");
	TK_FX_COLUMN(out, "name", i, count,
		     tk_fx_put_string_index(writer, tk_string(writer->profile, funcs[i].name)));
	TK_FX_COLUMN(out, "isJS", i, count, put_flag(out, funcs[i].flags & TK_FUNC_MANAGED));
	TK_FX_COLUMN(out, "relevantForJS", i, count, put_flag(out, funcs[i].flags & TK_FUNC_BOTH));
	TK_FX_COLUMN(out, "resource", i, count, tk_put_integer(out, (int32_t)funcs[i].library.i));
	TK_FX_COLUMN(out, "source", i, count,
		     put_or_null(out, source_row(sources, funcs[i].file), TK_NONE));
	TK_FX_COLUMN(out, "lineNumber", i, count, put_or_null(out, funcs[i].line, 0));
	TK_FX_COLUMN(out, "columnNumber", i, count, put_or_null(out, funcs[i].column, 0));
	put_constant(out, "originalLocation", count, "null");
	tk_fx_put_length(out, count);
}

static void put_sources(struct tk_fx_writer *writer, const struct tk_map *sources)
{
	struct tk_buffer *out = writer->out;
	size_t count = sources->entries.count;
	tk_buffer_text(out, "\"sources\":{");
	TK_FX_COLUMN(out, "filename", i, count, {
		tk_string_id file = {(uint32_t)sources->entries.items[i].key};
		tk_fx_put_string_index(writer, tk_string(writer->profile, file));
	});
	put_constant(out, "id", count, "null");
	put_constant(out, "startLine", count, "1");
	put_constant(out, "startColumn", count, "1");
	put_constant(out, "sourceMapURL", count, "null");
	put_constant(out, "content", count, "null");
	tk_fx_put_length(out, count);
}

static void put_resources(struct tk_fx_writer *writer)
{
	struct tk_buffer *out = writer->out;
	const struct tk_library *libraries = writer->profile->libraries.rows.items;
	size_t count = writer->profile->libraries.rows.count;
	tk_buffer_text(out, "\"resourceTable\":{");
	TK_FX_COLUMN(out, "name", i, count,
		     tk_fx_put_string_index(writer, tk_string(writer->profile, libraries[i].name)));
	TK_FX_COLUMN(out, "type", i, count,
		     tk_put_integer(out, libraries[i].managed ? RESOURCE_URL : RESOURCE_LIBRARY));
	put_constant(out, "host", count, "null");
	tk_fx_put_length(out, count);
}

// Symbol servers know a library by the first 16 bytes of its build id, read as a GUID, and an age
// of 0.
static void put_breakpad_id(struct tk_buffer *out, const char *build_id)
{
	static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
	char id[2 * sizeof order + 2] = "";
	size_t length = strlen(build_id);
	for (size_t i = 0; length && i < sizeof id - 1; i++) {
		size_t from = i / 2 < sizeof order ? 2 * (size_t)order[i / 2] + i % 2 : length;
		id[i] = (char)(from < length ? toupper((uint8_t)build_id[from]) : '0');
	}
	tk_fx_put_member(out, "breakpadId", id);
}

static void put_lib(struct tk_fx_writer *writer, const struct tk_library *library)
{
	struct tk_buffer *out = writer->out;
	const char *name = tk_string(writer->profile, library->name);
	const char *path = tk_string(writer->profile, library->path);
	tk_buffer_byte(out, '{');
	tk_fx_put_member(out, "name", name);
	tk_fx_put_member(out, "debugName", name);
	tk_fx_put_member(out, "path", path);
	tk_fx_put_member(out, "debugPath", path);
	tk_fx_put_member(out, "codeId", tk_string(writer->profile, library->build_id));
	put_breakpad_id(out, tk_string(writer->profile, library->build_id));
	tk_buffer_text(out, "\"arch\":\"\"}");
}

void tk_fx_put_tables(struct tk_fx_writer *writer)
{
	struct tk_buffer *out = writer->out;
	const struct tk_library_table *libraries = &writer->profile->libraries;
	TK_FX_COLUMN(out, "libs", i, libraries->rows.count,
		     put_lib(writer, &libraries->rows.items[i]));
	tk_buffer_text(out, "\"shared\":{");
	TK_AUTO(map) struct tk_map sources = {0};
	put_stacks(writer);
	put_frames(writer);
	put_funcs(writer, &sources);
	put_sources(writer, &sources);
	put_resources(writer);
	TK_FX_COLUMN(out, "stringArray", i, writer->strings.texts.count,
		     tk_put_json_string(out, writer->strings.texts.items[i]));
	tk_buffer_text(out,
		       "\"nativeSymbols\":{\"libIndex\":[],\"address\":[],\"name\":[],"
		       "\"functionSize\":[],\"length\":0},\"sourceLocationTable\":{\"source\":[],"
		       "\"line\":[],\"column\":[],\"length\":0}}");
}
