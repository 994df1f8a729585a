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

static void put_nulls(struct tk_json *json, const char *key, size_t count)
{
	TK_FX_COLUMN(json, key, i, count, tk_fx_put_null(json, NULL));
}

static void put_constant(struct tk_json *json, const char *key, size_t count, int64_t value)
{
	TK_FX_COLUMN(json, key, i, count, tk_json_integer(json, NULL, value));
}

// A table with these columns, which end with NULL, and no rows.
static void put_empty_table(struct tk_json *json, const char *key, const char *const *columns)
{
	tk_json_object(json, key);
	for (; *columns; columns++)
		tk_fx_put_empty_array(json, *columns);
	tk_fx_end_table(json, 0);
}

static void put_stacks(struct tk_fx_writer *writer)
{
	const struct tk_stack_table *stacks = &writer->profile->stacks;
	const struct tk_fx_out_stack *waits = writer->wait_stacks.items;
	struct tk_json *json = writer->json;
	size_t own = stacks->count, count = own + writer->wait_stacks.count;
	tk_json_object(json, "stackTable");
	TK_FX_COLUMN(
		json, "frame", i, count,
		tk_json_integer(json, NULL,
				i < own ? frame_row(writer, stacks->frame[i], stacks->category[i])
					: waits[i - own].frame));
	TK_FX_COLUMN(json, "prefixOffset", i, count, {
		uint32_t parent = i < own ? stacks->parent[i].i : waits[i - own].parent.i;
		tk_json_integer(json, NULL, parent == TK_NONE ? 0 : (int64_t)(i - parent));
	});
	tk_fx_end_table(json, count);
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
	struct tk_json *json = writer->json;
	size_t count = writer->frames.count;
	tk_json_object(json, "frameTable");
	TK_FX_COLUMN(json, "func", i, count,
		     tk_json_integer(json, NULL, frame_at(writer, i)->func.i));
	TK_FX_COLUMN(json, "category", i, count,
		     tk_json_integer(json, NULL, writer->frames.items[i].category));
	TK_FX_COLUMN(json, "address", i, count,
		     tk_json_integer(json, NULL,
				     has_address(frame_at(writer, i))
					     ? (int64_t)frame_at(writer, i)->address
					     : -1));
	TK_FX_COLUMN(json, "lib", i, count,
		     tk_json_integer(json, NULL,
				     has_address(frame_at(writer, i))
					     ? (int64_t)frame_at(writer, i)->library.i
					     : -1));
	TK_FX_COLUMN(
		json, "inlineDepth", i, count,
		tk_json_integer(json, NULL, TK_MIN(frame_at(writer, i)->inline_depth, UINT8_MAX)));
	TK_FX_COLUMN(json, "line", i, count,
		     tk_fx_put_optional(json, line_of(writer->profile, frame_at(writer, i)), 0));
	put_constant(json, "subcategory", count, 0);
	put_constant(json, "innerWindowID", count, 0);
	put_nulls(json, "nativeSymbol", count);
	put_nulls(json, "column", count);
	put_nulls(json, "originalLocation", count);
	tk_fx_end_table(json, count);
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
	struct tk_json *json = writer->json;
	const struct tk_func *funcs = writer->profile->funcs.rows.items;
	size_t count = writer->profile->funcs.rows.count;
	tk_json_object(json, "funcTable");
	TK_FX_COLUMN(
		json, "name", i, count,
		tk_fx_put_string_index(writer, NULL, tk_string(writer->profile, funcs[i].name)));
	TK_FX_COLUMN(json, "isJS", i, count,
		     tk_json_bool(json, NULL, funcs[i].flags & TK_FUNC_MANAGED));
	TK_FX_COLUMN(json, "relevantForJS", i, count,
		     tk_json_bool(json, NULL, funcs[i].flags & TK_FUNC_BOTH));
	TK_FX_COLUMN(json, "resource", i, count,
		     tk_json_integer(json, NULL, (int32_t)funcs[i].library.i));
	TK_FX_COLUMN(json, "source", i, count,
		     tk_fx_put_optional(json, source_row(sources, funcs[i].file), TK_NONE));
	TK_FX_COLUMN(json, "lineNumber", i, count, tk_fx_put_optional(json, funcs[i].line, 0));
	TK_FX_COLUMN(json, "columnNumber", i, count, tk_fx_put_optional(json, funcs[i].column, 0));
	put_nulls(json, "originalLocation", count);
	tk_fx_end_table(json, count);
}

static void put_sources(struct tk_fx_writer *writer, const struct tk_map *sources)
{
	struct tk_json *json = writer->json;
	size_t count = sources->entries.count;
	tk_json_object(json, "sources");
	TK_FX_COLUMN(json, "filename", i, count, {
		tk_string_id file = {(uint32_t)sources->entries.items[i].key};
		tk_fx_put_string_index(writer, NULL, tk_string(writer->profile, file));
	});
	put_nulls(json, "id", count);
	put_constant(json, "startLine", count, 1);
	put_constant(json, "startColumn", count, 1);
	put_nulls(json, "sourceMapURL", count);
	put_nulls(json, "content", count);
	tk_fx_end_table(json, count);
}

static void put_resources(struct tk_fx_writer *writer)
{
	struct tk_json *json = writer->json;
	const struct tk_library *libraries = writer->profile->libraries.rows.items;
	size_t count = writer->profile->libraries.rows.count;
	tk_json_object(json, "resourceTable");
	TK_FX_COLUMN(json, "name", i, count,
		     tk_fx_put_string_index(writer, NULL,
					    tk_string(writer->profile, libraries[i].name)));
	TK_FX_COLUMN(json, "type", i, count,
		     tk_json_integer(json, NULL,
				     libraries[i].managed ? RESOURCE_URL : RESOURCE_LIBRARY));
	put_nulls(json, "host", count);
	tk_fx_end_table(json, count);
}

// Symbol servers know a library by the first 16 bytes of its build id, read as a GUID, and an age
// of 0.
static void put_breakpad_id(struct tk_json *json, const char *build_id)
{
	static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
	char id[2 * sizeof order + 2] = "";
	size_t length = strlen(build_id);
	for (size_t i = 0; length && i < sizeof id - 1; i++) {
		size_t from = i / 2 < sizeof order ? 2 * (size_t)order[i / 2] + i % 2 : length;
		id[i] = (char)(from < length ? toupper((uint8_t)build_id[from]) : '0');
	}
	tk_json_text(json, "breakpadId", id);
}

static void put_lib(struct tk_fx_writer *writer, const struct tk_library *library)
{
	struct tk_json *json = writer->json;
	const char *name = tk_string(writer->profile, library->name);
	const char *path = tk_string(writer->profile, library->path);
	tk_json_object(json, NULL);
	tk_json_text(json, "name", name);
	tk_json_text(json, "debugName", name);
	tk_json_text(json, "path", path);
	tk_json_text(json, "debugPath", path);
	tk_json_text(json, "codeId", tk_string(writer->profile, library->build_id));
	put_breakpad_id(json, tk_string(writer->profile, library->build_id));
	tk_json_text(json, "arch", "");
	tk_json_end_object(json);
}

void tk_fx_put_tables(struct tk_fx_writer *writer)
{
	struct tk_json *json = writer->json;
	const struct tk_library_table *libraries = &writer->profile->libraries;
	TK_FX_COLUMN(json, "libs", i, libraries->rows.count,
		     put_lib(writer, &libraries->rows.items[i]));
	tk_json_object(json, "shared");
	TK_AUTO(map) struct tk_map sources = {0};
	put_stacks(writer);
	put_frames(writer);
	put_funcs(writer, &sources);
	put_sources(writer, &sources);
	put_resources(writer);
	TK_FX_COLUMN(json, "stringArray", i, writer->strings.texts.count,
		     tk_json_text(json, NULL, writer->strings.texts.items[i]));
	put_empty_table(json, "nativeSymbols",
			(const char *[]){"libIndex", "address", "name", "functionSize", NULL});
	put_empty_table(json, "sourceLocationTable",
			(const char *[]){"source", "line", "column", NULL});
	tk_json_end_object(json);
}
