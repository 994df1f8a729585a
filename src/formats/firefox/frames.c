// What building frames needs in both forms of a Firefox file: libraries, and the stack table.
#include "formats/firefox/frames.h"

#include <ctype.h>

static uint64_t address_of(const struct tk_json_value *lib, const char *key)
{
	double number = tk_json_get_number(lib, key);
	return number >= 0 && number < 0x1p64 ? (uint64_t)number : 0;
}

static tk_string_id intern_lower_case(struct tk_profile *profile, const char *text)
{
	TK_AUTO(free) char *lower = tk_strdup(text);
	for (char *at = lower; *at; at++)
		*at = (char)tolower((uint8_t)*at);
	return tk_intern(profile, lower);
}

static void add_lib(struct tk_fx_images *images, struct tk_profile *profile,
		    const struct tk_json_value *lib)
{
	struct tk_library library = {
		.name = tk_intern(profile, tk_json_get_text(lib, "name")),
		.path = tk_intern(profile, tk_json_get_text(lib, "path")),
		.build_id = intern_lower_case(profile, tk_json_get_text(lib, "codeId")),
	};
	struct tk_fx_lib entry = {
		.start = address_of(lib, "start"),
		.end = address_of(lib, "end"),
		.base = address_of(lib, "start") - address_of(lib, "offset"),
		.library = tk_libraries_intern(&profile->libraries, library),
	};
	TK_PUSH(images->libs, entry);
	uint32_t *first = tk_map_slot(&images->library_by_name, library.name.i);
	*first = TK_MIN(*first, entry.library.i);
}

static int compare_starts(const void *a, const void *b)
{
	const struct tk_fx_lib *x = a, *y = b;
	return (x->start > y->start) - (x->start < y->start);
}

void tk_fx_images_load(struct tk_fx_images *images, struct tk_fx_file *file,
		       const struct tk_fx_process *process)
{
	TK_JSON_EACH(lib, process->libs)
		add_lib(images, file->profile, lib);
	if (!file->processed && images->libs.count)
		qsort(images->libs.items, images->libs.count, sizeof(struct tk_fx_lib),
		      compare_starts);

	const struct tk_json_value *schema = tk_json_get(process->sources, "schema");
	images->source_id_position = tk_json_get_number(schema, file->version < 34 ? "uuid" : "id");
	images->source_file_position = tk_json_get_number(schema, "filename");
	TK_JSON_EACH(row, tk_json_get(process->sources, "data"))
		TK_PUSH(images->sources, row);
}

void tk_fx_images_release(struct tk_fx_images *images)
{
	free(images->libs.items);
	free(images->sources.items);
	free(images->locations.items);
	tk_map_release(&images->library_by_name);
	tk_map_release(&images->frame_by_location);
	*images = (struct tk_fx_images){0};
}

tk_library_id tk_fx_library_named(struct tk_fx_images *images, struct tk_profile *profile,
				  tk_string_id name)
{
	tk_library_id library = {tk_map_get(&images->library_by_name, name.i)};
	if (library.i != TK_NONE)
		return library;
	return tk_libraries_intern(&profile->libraries, (struct tk_library){.name = name});
}

struct tokay_error *tk_fx_build_frames(struct tk_fx_file *file, struct tk_fx_images *images,
				       const struct tk_fx_code *code)
{
	TK_AUTO(free) tk_frame_id *frames = TK_NEW(tk_frame_id, code->frames.rows);
	TK_TRY((file->processed ? tk_fx_processed_frames : tk_fx_gecko_frames)(file, images, code,
									       frames));
	for (uint32_t row = 0; row < code->stack_count; row++) {
		tk_frame_id *frame = &file->profile->stacks.frame[code->first_stack + row];
		if (frame->i >= code->frames.rows)
			return tk_error("stack %u has a frame that is not in the frame table", row);
		*frame = frames[frame->i];
	}
	return NULL;
}
