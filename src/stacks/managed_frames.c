// Reads the table of names that a runtime's walker has filled.
#include "stacks/managed_frames.h"

#include "runtimes/names.h"

static struct tk_func fixed_func(struct tk_profile *profile, uint64_t number)
{
	const char *name = number == TK_NAME_TORN      ? "(stack changed while it was read)"
			   : number == TK_NAME_NO_ROOM ? "(function with no room for its name)"
						       : "(unknown function)";
	uint32_t flags = number == TK_NAME_TORN ? TK_FUNC_SYNTHETIC | TK_FUNC_BOTH
						: TK_FUNC_MANAGED | TK_FUNC_UNNAMED;
	return (struct tk_func){
		.name = tk_intern(profile, name), .library = TK_NO_LIBRARY, .flags = flags};
}

// The program could change the text while it is hashed, so it is copied first.
static tk_string_id take_text(struct tk_profile *profile, const char **at, size_t size)
{
	char copy[TK_NAME_PART_BYTES];
	size_t kept = TK_MIN(size, sizeof copy);
	memcpy(copy, *at, kept);
	*at += size;
	return tk_strings_intern(&profile->strings, copy, kept);
}

static uint32_t flags_of(enum tk_name_kind kind)
{
	switch (kind) {
	case TK_NAME_FUNCTION:
	case TK_NAME_PYTHON:
	case TK_NAME_OLD_PYTHON:
	case TK_NAME_JAVA:
		return TK_FUNC_MANAGED;
	case TK_NAME_LABEL:
		return TK_FUNC_LABEL | TK_FUNC_BOTH;
	case TK_NAME_SYNTHETIC:
		return TK_FUNC_SYNTHETIC | TK_FUNC_BOTH;
	default:
		return 0;
	}
}

static struct tk_func func_of(struct tk_profile *profile, const uint64_t *table, uint64_t number,
			      struct tk_name *name)
{
	const char *texts = tk_names_read(table, number, name);
	if (!name->name_size)
		return fixed_func(profile, number);
	struct tk_func func = {
		.library = TK_NO_LIBRARY,
		.line = name->line,
		.column = name->column,
		.flags = flags_of(name->kind),
	};
	func.name = take_text(profile, &texts, name->name_size);
	func.file = take_text(profile, &texts, name->file_size);
	struct tk_library library = {.name = take_text(profile, &texts, name->library_size),
				     .managed = name->kind == TK_NAME_FUNCTION};
	if (library.name.i)
		func.library = tk_libraries_intern(&profile->libraries, library);
	return func;
}

// Moves a frame of generated JavaScript, and its function, to their places in the sources. Code
// that a bundler added itself has none, and keeps its generated place.
static void apply_source_map(struct tk_profile *profile, const struct tk_source_map *map,
			     struct tk_func *func, struct tk_frame *frame, uint32_t column)
{
	struct tk_original_place start = tk_source_map_find(map, func->line, func->column);
	struct tk_original_place place = tk_source_map_find(map, frame->line, column);
	if (start.file) {
		const char *name = tk_source_map_function_name(map, tk_string(profile, func->name),
							       func->line, func->column);
		func->name = name && *name ? tk_intern(profile, name) : func->name;
		func->file = tk_intern(profile, start.file);
		func->line = start.line;
		func->column = start.column;
	}
	if (start.file || place.file)
		frame->line = place.line;
	tk_string_id file = place.file ? tk_intern(profile, place.file) : func->file;
	if (file.i != func->file.i)
		frame->file = file;
}

void tk_script_files_release(struct tk_script_files *files)
{
	tk_source_maps_release(&files->source_maps);
	tk_python_files_release(&files->python);
	tk_jars_release(&files->jars);
}

tk_frame_id tk_managed_frame(struct tk_profile *profile, const uint64_t *table,
			     struct tk_script_files *files, uint64_t frame_key)
{
	files->source_maps.pid = files->python.pid = files->pid;
	struct tk_name place;
	tk_names_read(table, tk_managed_key_name(frame_key), &place);
	if (place.kind != TK_NAME_PLACE)
		place = (struct tk_name){.line = tk_managed_key_line(frame_key),
					 .function = tk_managed_key_name(frame_key)};
	struct tk_name name;
	struct tk_func func = func_of(profile, table, place.function, &name);
	struct tk_frame frame = tk_frame_of((tk_func_id){TK_NONE});
	frame.line = place.line;
	const struct tk_source_map *map =
		name.kind == TK_NAME_FUNCTION && name.link
			? tk_source_maps_find(&files->source_maps, profile, table, name.link,
					      tk_string(profile, func.file))
			: NULL;
	if (map)
		apply_source_map(profile, map, &func, &frame, place.column);
	if (name.kind == TK_NAME_PYTHON || name.kind == TK_NAME_OLD_PYTHON)
		tk_python_files_complete(&files->python, profile, &func,
					 name.kind == TK_NAME_OLD_PYTHON);
	if (name.kind == TK_NAME_JAVA)
		tk_jars_complete(&files->jars, files->pid, profile, &func);
	frame.func = tk_funcs_intern(&profile->funcs, func);
	frame.inline_depth = tk_managed_key_inline_depth(frame_key);
	return tk_frames_intern(&profile->frames, frame);
}

tk_string_id tk_managed_name(struct tk_profile *profile, const uint64_t *table, uint32_t number)
{
	struct tk_name name;
	const char *texts = tk_names_read(table, number, &name);
	return texts ? take_text(profile, &texts, name.name_size) : (tk_string_id){0};
}
