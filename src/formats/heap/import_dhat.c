// Reads the JSON of Valgrind's DHAT, and of the Rust crate dhat.
//
// "pps" lists the program points: the stacks that allocated, each with its totals. Their frames are
// rows of "ftbl", which comes last, so a file that is cut short has no names.
#include "base/text.h"
#include "formats/heap/values.h"
#include "formats/importer.h"
#include "formats/input/scan.h"
#include "profile/naming.h"

enum {
	VERSION = 2,
};

static const char *const amount_keys[TK_HEAP_VALUE_COUNT] = {
	[TK_HEAP_ALLOCATED] = "tb",
	[TK_HEAP_ALLOCATIONS] = "tbk",
	[TK_HEAP_LIVE] = "eb",
	[TK_HEAP_PEAK] = "gb",
};

struct point {
	struct tk_heap_amounts amounts;
	size_t first_row; // In `rows`, innermost first.
	size_t row_count;
	uint64_t offset;
};

struct reader {
	struct tk_profile *profile;
	struct tk_json_reader *json;
	double version;
	double pid;
	tk_string_id mode;
	bool has_lifetimes;
	TK_ARRAY(struct point) points;
	TK_ARRAY(uint32_t) rows;
	TK_ARRAY(struct tk_heap_frame) table;
	TK_ARRAY(struct tk_heap_frame) stack;
};

static void tk_auto_reader(struct reader *reader)
{
	free(reader->points.items);
	free(reader->rows.items);
	free(reader->table.items);
	free(reader->stack.items);
}

static void read_point(struct reader *reader)
{
	struct tk_json_reader *json = reader->json;
	struct point point = {.first_row = reader->rows.count, .offset = tk_input_offset(json->in)};
	for (tk_json_read_object(json); tk_json_key(json);) {
		size_t value = 0;
		while (value < TK_HEAP_VALUE_COUNT && !tk_json_is(json, amount_keys[value]))
			value++;
		if (value < TK_HEAP_VALUE_COUNT)
			point.amounts.of[value] = fmax(tk_json_read_number(json), 0);
		else if (tk_json_is(json, "fs"))
			for (tk_json_read_array(json); tk_json_item(json); point.row_count++)
				TK_PUSH(reader->rows,
					tk_import_index(tk_json_read_number(json), TK_NONE));
		else
			tk_json_skip(json);
	}
	if (!json->error)
		TK_PUSH(reader->points, point);
}

// "FILE:LINE" or "FILE:LINE:COLUMN". False if it is neither.
static bool read_source(struct tk_profile *profile, struct tk_slice file, struct tk_frame *frame)
{
	struct tk_slice before = file, digits;
	uint64_t line = UINT64_MAX;
	for (int i = 0; i < 2 && tk_slice_split_last(&before, ":", &digits) &&
			tk_slice_take_number(&digits, &line);
	     i++)
		file = before;
	if (line >= TK_NONE)
		return false;
	frame->line = (uint32_t)line;
	frame->file = line ? tk_import_slice(profile, file) : (tk_string_id){0};
	return true;
}

// "0x1091F1: main (a.c:7)", "0x48417B4: malloc (in /usr/lib/libc.so.6)" or "0x4005F1: ???"
static struct tk_heap_frame parse_frame(struct tk_profile *profile, struct tk_slice name)
{
	struct tk_frame frame = tk_frame_of(TK_NO_FUNC);
	struct tk_heap_frame parsed = {0};
	uint64_t address = 0;
	if (tk_slice_take_number(&name, &address))
		tk_slice_skip(&name, ": ");

	struct tk_slice before = name, place;
	if (tk_slice_ends_with(name, ")") && tk_slice_split_last(&before, " (", &place)) {
		place.end--;
		if (tk_slice_skip(&place, "in ")) {
			struct tk_library library = {.path = tk_import_slice(profile, place)};
			const char *base = tk_base_name(tk_string(profile, library.path));
			library.name = tk_intern(profile, base);
			frame.library = tk_libraries_intern(&profile->libraries, library);
			parsed.in_allocator_library = tk_heap_is_allocator_library(base);
			name = before;
		} else if (read_source(profile, place, &frame)) {
			name = before;
		}
	}

	struct tk_func func = {.name = tk_import_slice(profile, name), .library = frame.library};
	parsed.in_allocator_function = tk_heap_is_allocator_function(tk_string(profile, func.name));
	frame.func = tk_slice_is_empty(name) || tk_slice_starts_with(name, "???")
			     ? tk_profile_unnamed_func(profile, TK_NO_LIBRARY, address)
			     : tk_funcs_intern(&profile->funcs, func);
	parsed.frame = tk_frames_intern(&profile->frames, frame);
	return parsed;
}

static void read_table(struct reader *reader)
{
	struct tk_json_reader *json = reader->json;
	for (tk_json_read_array(json); tk_json_item(json);) {
		tk_json_read_string(json);
		if (!json->error)
			TK_PUSH(reader->table,
				parse_frame(
					reader->profile,
					(struct tk_slice){json->text, json->text + json->length}));
	}
}

static void read_members(struct reader *reader)
{
	struct tk_json_reader *json = reader->json;
	for (tk_json_read_object(json); tk_json_key(json);) {
		if (tk_json_is(json, "dhatFileVersion"))
			reader->version = tk_json_read_number(json);
		else if (tk_json_is(json, "mode"))
			reader->mode = tk_import_string(json, reader->profile);
		else if (tk_json_is(json, "bklt"))
			reader->has_lifetimes = tk_json_read_bool(json);
		else if (tk_json_is(json, "cmd"))
			reader->profile->command = tk_import_string(json, reader->profile);
		else if (tk_json_is(json, "pid"))
			reader->pid = tk_json_read_number(json);
		else if (tk_json_is(json, "pps"))
			for (tk_json_read_array(json); tk_json_item(json);)
				read_point(reader);
		else if (tk_json_is(json, "ftbl"))
			read_table(reader);
		else
			tk_json_skip(json);
	}
}

// DHAT can also count the bytes that memcpy and its like copy, or whatever a program reports.
static void add_values(struct reader *reader)
{
	struct tk_profile *profile = reader->profile;
	const char *mode = tk_string(profile, reader->mode);
	if (!strcmp(mode, "copy")) {
		tk_profile_add_value(profile, "copied", "bytes", 0);
		tk_profile_add_value(profile, "copies", "count", 0);
	} else if (strstr(mode, "ad-hoc")) {
		tk_profile_add_value(profile, "units", "units", 0);
		tk_profile_add_value(profile, "events", "count", 0);
	} else {
		double lifetime = reader->has_lifetimes ? 0 : NAN;
		tk_heap_add_values(profile, &(struct tk_heap_amounts){{0, 0, lifetime, lifetime}},
				   TK_HEAP_ALLOCATED);
	}
	profile->timeless = true;
}

static struct tk_heap_frame missing_frame(struct tk_profile *profile, uint32_t row)
{
	TK_AUTO(free) char *name = tk_format("(frame %u)", row);
	struct tk_func func = {tk_intern(profile, name), TK_NO_LIBRARY, .flags = TK_FUNC_UNNAMED};
	return (struct tk_heap_frame){tk_frames_intern(
		&profile->frames, tk_frame_of(tk_funcs_intern(&profile->funcs, func)))};
}

static struct tokay_error *add_point(struct reader *reader, struct point point)
{
	struct tk_profile *profile = reader->profile;
	reader->stack.count = 0;
	for (size_t i = 0; i < point.row_count; i++) {
		uint32_t row = reader->rows.items[point.first_row + i];
		if (row >= reader->table.count && !profile->incomplete)
			return tk_error("byte %llu: a stack has a frame that is not in \"ftbl\"",
					(unsigned long long)point.offset);
		TK_PUSH(reader->stack, row < reader->table.count ? reader->table.items[row]
								 : missing_frame(profile, row));
	}
	for (size_t i = profile->values.count; i < TK_HEAP_VALUE_COUNT; i++)
		point.amounts.of[i] = NAN;
	tk_heap_add_sample(profile, 0,
			   tk_heap_stack(profile, reader->stack.items, reader->stack.count),
			   &point.amounts);
	return NULL;
}

static struct tokay_error *read_dhat(struct tk_json_reader *json, struct tk_profile *profile)
{
	TK_AUTO(reader) struct reader reader = {profile, json, .version = VERSION};
	read_members(&reader);
	if (reader.points.count)
		tk_import_accept_cut(json, profile);
	if (json->error)
		return NULL;
	if (reader.version != VERSION)
		return tk_error("is a DHAT file of version %g, and tokay reads version %d",
				reader.version, VERSION);

	uint32_t pid = tk_import_index(reader.pid, TK_NONE);
	struct tk_slice command = {tk_string(profile, profile->command)};
	command.end = strchr(command.start, 0);
	const char *program =
		tk_string(profile, tk_import_slice(profile, tk_slice_take_word(&command)));
	tk_profile_add_process(profile, pid == TK_NONE ? 0 : pid, tk_base_name(program));
	tk_profile_add_thread(profile, 0, 0, "Program");
	add_values(&reader);
	for (size_t i = 0; i < reader.points.count; i++)
		TK_TRY(add_point(&reader, reader.points.items[i]));
	return NULL;
}

const struct tk_importer tk_import_dhat = {
	.name = "dhat",
	.json_keys = (const char *const[]){"dhatFileVersion", "pps", "ftbl", NULL},
	.read_json = read_dhat,
};
