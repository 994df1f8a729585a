// Builds frames from a Gecko thread, where each frame is described by one string.
#include "base/search.h"
#include "formats/firefox/frames.h"
#include "formats/firefox/location.h"

#define ENTRY_PREFIX "AutoEntryScript "
#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum {
	FIRST_WITH_CATEGORY_LIST = 11,
	FIRST_WITH_RELEVANCE = 14,
};

static const struct tk_fx_lib *find_lib(const struct tk_fx_images *images, uint64_t address)
{
	size_t low = TK_LOWER_BOUND(i, images->libs.count, images->libs.items[i].start <= address);
	return low && address < images->libs.items[low - 1].end ? &images->libs.items[low - 1]
								: NULL;
}

static const char *source_cell(const struct tk_json_value *row, double position)
{
	const struct tk_json_value *cell = tk_json_first(row);
	for (uint32_t left = tk_import_index(position, TK_NONE); cell && left; left--)
		cell = cell->next;
	return tk_json_as_text(cell);
}

// Two scripts may have one URL, as those that `eval` makes do.
static void apply_source(struct tk_profile *profile, const struct tk_fx_images *images,
			 struct tk_location *location)
{
	if (location->source >= images->sources.count)
		return;
	const struct tk_json_value *row = images->sources.items[location->source];
	const char *id = source_cell(row, images->source_id_position);
	const char *name = source_cell(row, images->source_file_position);
	location->func.distinction = tk_intern(profile, id).i;
	if (*name)
		location->func.file = tk_intern(profile, name);
}

// "X.y", "get X.y", "set X.y" or "X constructor".
static bool is_dom_call(const char *text)
{
	const char *rest = text + strspn(text, WORD);
	if (rest == text)
		return false;
	bool accessor = !strncmp(text, "get ", 4) || !strncmp(text, "set ", 4);
	if (accessor && strcmp(rest, " constructor") != 0)
		rest = text + 4 + strspn(text + 4, WORD);
	if (rest[-1] == ' ')
		return false;
	return !strcmp(rest, " constructor") ||
	       (rest[0] == '.' && rest[1] && !rest[1 + strspn(rest + 1, WORD)]);
}

static struct tk_fx_known_location resolve(struct tk_fx_file *file, struct tk_fx_images *images,
					   const struct tk_fx_code *code, const char *text,
					   bool for_js)
{
	struct tk_profile *profile = file->profile;
	if (file->version < FIRST_WITH_RELEVANCE) {
		bool is_entry = !strncmp(text, ENTRY_PREFIX, strlen(ENTRY_PREFIX));
		for_js = is_entry || is_dom_call(text);
		text += is_entry ? strlen(ENTRY_PREFIX) : 0;
	}
	struct tk_location location = tk_location_parse(profile, text);
	struct tk_fx_known_location known = {tk_frame_of(TK_NO_FUNC)};
	if (location.kind == TK_LOCATION_ADDRESS) {
		uint64_t address = strtoull(text, NULL, 16);
		const struct tk_fx_lib *lib = find_lib(images, address);
		if (lib) {
			known.frame = tk_frame_at(lib->library, address - lib->base);
			location.func.library = lib->library;
		}
	} else if (location.kind == TK_LOCATION_NATIVE) {
		tk_string_id name = tk_library(profile, location.func.library)->name;
		location.func.library = tk_fx_library_named(images, profile, name);
	} else if (location.kind == TK_LOCATION_SCRIPT) {
		apply_source(profile, images, &location);
	} else {
		location.func.flags |= for_js ? TK_FUNC_BOTH : 0;
		known.label_of = code;
	}
	known.frame.func = tk_funcs_intern(&profile->funcs, location.func);
	return known;
}

static struct tk_frame frame_of(struct tk_fx_file *file, struct tk_fx_images *images,
				const struct tk_fx_code *code, tk_string_id location, bool for_js)
{
	uint32_t *slot = tk_map_slot(&images->frame_by_location, location.i);
	bool is_new = *slot == TK_NONE;
	if (is_new) {
		*slot = (uint32_t)images->locations.count;
		TK_PUSH(images->locations, {0});
	}
	struct tk_fx_known_location *known = &images->locations.items[*slot];
	if (is_new || (known->label_of && known->label_of != code))
		*known = resolve(file, images, code, file->strings.texts.items[location.i], for_js);
	return known->frame;
}

static uint8_t category_of_bit(struct tk_profile *profile, double bit)
{
	static const struct {
		double bit;
		const char *name;
		const char *color;
	} categories[] = {
		{32, "Layout", "purple"},      {64, "JavaScript", "yellow"},
		{128, "GC / CC", "orange"},    {256, "GC / CC", "orange"},
		{512, "Network", "lightblue"}, {1024, "Graphics", "green"},
	};
	for (size_t i = 0; i < TK_COUNT(categories); i++)
		if (categories[i].bit == bit)
			return tk_profile_category(profile, categories[i].name,
						   categories[i].color);
	return isnan(bit) ? TK_NO_CATEGORY : tk_profile_category(profile, "Other", "grey");
}

struct tokay_error *tk_fx_gecko_frames(struct tk_fx_file *file, struct tk_fx_images *images,
				       const struct tk_fx_code *code, tk_frame_id *out)
{
	const struct tk_table *table = &code->frames;
	for (size_t row = 0; row < table->rows; row++) {
		uint32_t location = tk_import_index(tk_table_cell(table, TK_FX_FRAME_LOCATION, row),
						    code->strings.count);
		if (location == TK_NONE)
			return tk_error("frame %zu has a location that is not in the string table",
					row);
		struct tk_frame frame =
			frame_of(file, images, code, code->strings.items[location],
				 tk_table_cell(table, TK_FX_FRAME_FOR_JS, row) == 1);
		frame.line = tk_fx_position(tk_table_cell(table, TK_FX_FRAME_LINE, row));
		double category = tk_table_cell(table, TK_FX_FRAME_CATEGORY, row);
		frame.category = file->version < FIRST_WITH_CATEGORY_LIST
					 ? category_of_bit(file->profile, category)
					 : tk_fx_category(file, category);
		out[row] = tk_frames_intern(&file->profile->frames, frame);
	}
	return NULL;
}
