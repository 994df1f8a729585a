// Builds functions and frames from a processed file's tables. The columns that are there tell the
// version, so one reading serves them all.
#include "formats/firefox/frames.h"

enum {
	RESOURCE_ADDON = 2,
	RESOURCE_URL = 5
};

// With a `flags` column, a cell means something only if its flag is set.
enum {
	FRAME_INLINED = 1,
	FRAME_ADDRESS = 2,
	FRAME_CATEGORY = 4,
	FRAME_LINE = 16
};
enum {
	FUNC_JS = 1,
	FUNC_FOR_JS = 2,
	FUNC_RESOURCE = 4,
	FUNC_SOURCE = 8,
	FUNC_LINE = 16,
	FUNC_COLUMN = 32
};

struct builder {
	struct tk_fx_file *file;
	struct tk_fx_images *images;
	const struct tk_fx_code *code;
};

struct row {
	const struct tk_table *table;
	size_t row;
	bool flagged;
	uint32_t flags;
};

static struct row row_of(const struct tk_table *table, int flag_column, size_t row)
{
	return (struct row){table, row, tk_table_column(table, flag_column),
			    tk_fx_position(tk_table_cell(table, flag_column, row))};
}

static double cell(struct row row, int column, uint32_t flag)
{
	return row.flagged && !(row.flags & flag) ? NAN : tk_table_cell(row.table, column, row.row);
}

// The cell of a column that newer versions replaced with a flag.
static double count_or_flag(struct row row, int column, uint32_t flag)
{
	return row.flagged ? !!(row.flags & flag) : tk_table_cell(row.table, column, row.row);
}

static tk_string_id string_at(const struct builder *builder, double index)
{
	return tk_intern(builder->file->profile, tk_fx_string(builder->file, builder->code, index));
}

static tk_library_id lib_at(const struct builder *builder, double number)
{
	uint32_t index = tk_import_index(number, builder->images->libs.count);
	return index == TK_NONE ? TK_NO_LIBRARY : builder->images->libs.items[index].library;
}

static tk_library_id library_of_resource(const struct builder *builder, double number)
{
	const struct tk_table *table = &builder->code->resources;
	struct tk_profile *profile = builder->file->profile;
	uint32_t row = tk_import_index(number, table->rows);
	if (row == TK_NONE)
		return TK_NO_LIBRARY;
	tk_string_id name = string_at(builder, tk_table_cell(table, TK_FX_RESOURCE_NAME, row));
	double type = tk_table_cell(table, TK_FX_RESOURCE_TYPE, row);
	if (type >= RESOURCE_ADDON && type <= RESOURCE_URL)
		return tk_libraries_intern(&profile->libraries,
					   (struct tk_library){.name = name, .managed = true});
	tk_library_id lib = lib_at(builder, tk_table_cell(table, TK_FX_RESOURCE_LIB, row));
	if (lib.i != TK_NONE && tk_library(profile, lib)->name.i == name.i)
		return lib;
	return tk_fx_library_named(builder->images, profile, name);
}

static tk_string_id file_of_func(const struct builder *builder, struct row row)
{
	const struct tk_table *sources = &builder->file->shared.sources;
	uint32_t source = tk_import_index(cell(row, TK_FX_FUNC_SOURCE, FUNC_SOURCE), sources->rows);
	return string_at(builder, source == TK_NONE ? cell(row, TK_FX_FUNC_FILE, FUNC_SOURCE)
						    : tk_table_cell(sources, 0, source));
}

static uint32_t flags_of_func(const char *name, struct row row)
{
	if (count_or_flag(row, TK_FX_FUNC_IS_JS, FUNC_JS) > 0)
		return TK_FUNC_MANAGED;
	uint32_t flags = count_or_flag(row, TK_FX_FUNC_FOR_JS, FUNC_FOR_JS) > 0 ? TK_FUNC_BOTH : 0;
	if (!strcmp(name, TK_TRUNCATED_NAME) || !strcmp(name, TK_UNSAMPLED_NAME))
		flags |= TK_FUNC_SYNTHETIC;
	return flags | (strncmp(name, "0x", 2) ? 0 : TK_FUNC_UNNAMED);
}

// Equal rows in one table stay two functions. Equal rows in two threads' tables become one.
static struct tokay_error *build_funcs(const struct builder *builder, tk_func_id *out)
{
	struct tk_profile *profile = builder->file->profile;
	const struct tk_table *table = &builder->code->funcs;
	TK_AUTO(map) struct tk_map twins = {0};
	for (size_t i = 0; i < table->rows; i++) {
		struct row row = row_of(table, TK_FX_FUNC_FLAGS, i);
		const char *name = tk_fx_string(builder->file, builder->code,
						tk_table_cell(table, TK_FX_FUNC_NAME, i));
		if (!name)
			return tk_error("function %zu has a name that is not in the string table",
					i);
		struct tk_func func = {
			.name = tk_intern(profile, name),
			.library = library_of_resource(
				builder, cell(row, TK_FX_FUNC_RESOURCE, FUNC_RESOURCE)),
			.file = file_of_func(builder, row),
			.line = tk_fx_position(cell(row, TK_FX_FUNC_LINE, FUNC_LINE)),
			.column = tk_fx_position(cell(row, TK_FX_FUNC_COLUMN, FUNC_COLUMN)),
			.flags = flags_of_func(name, row),
		};
		out[i] = tk_funcs_intern(&profile->funcs, func);
		// A new slot holds UINT32_MAX, so the first such row gets 0.
		func.distinction = ++*tk_map_slot(&twins, out[i].i);
		if (func.distinction)
			out[i] = tk_funcs_intern(&profile->funcs, func);
	}
	return NULL;
}

static struct tk_frame build_frame(const struct builder *builder, struct row row, tk_func_id func)
{
	struct tk_frame frame = tk_frame_of(func);
	double address = cell(row, TK_FX_FRAME_ADDRESS, FRAME_ADDRESS);
	tk_library_id library = tk_table_column(row.table, TK_FX_FRAME_LIB)
					? lib_at(builder, cell(row, TK_FX_FRAME_LIB, FRAME_ADDRESS))
					: tk_func(builder->file->profile, func)->library;
	if (address >= 0 && address < 0x1p63 && library.i != TK_NONE) {
		frame.address = (uint64_t)address;
		frame.library = library;
	}
	uint32_t depth =
		tk_fx_position(count_or_flag(row, TK_FX_FRAME_INLINE_DEPTH, FRAME_INLINED));
	frame.inline_depth = (uint16_t)TK_MIN(depth, (uint32_t)UINT16_MAX);
	frame.line = tk_fx_position(cell(row, TK_FX_FRAME_LINE, FRAME_LINE));
	frame.category =
		tk_fx_category(builder->file, cell(row, TK_FX_FRAME_CATEGORY, FRAME_CATEGORY));
	return frame;
}

struct tokay_error *tk_fx_processed_frames(struct tk_fx_file *file, struct tk_fx_images *images,
					   const struct tk_fx_code *code, tk_frame_id *out)
{
	struct builder builder = {file, images, code};
	TK_AUTO(free) tk_func_id *funcs = TK_NEW(tk_func_id, code->funcs.rows);
	TK_TRY(build_funcs(&builder, funcs));
	for (size_t i = 0; i < code->frames.rows; i++) {
		uint32_t func = tk_import_index(tk_table_cell(&code->frames, TK_FX_FRAME_FUNC, i),
						code->funcs.rows);
		if (func == TK_NONE)
			return tk_error("frame %zu has a function that is not in the table", i);
		struct row row = row_of(&code->frames, TK_FX_FRAME_FLAGS, i);
		out[i] = tk_frames_intern(&file->profile->frames,
					  build_frame(&builder, row, funcs[func]));
	}
	return NULL;
}
