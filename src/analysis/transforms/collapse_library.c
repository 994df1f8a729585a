// --collapse-library.
#include "analysis/candidates.h"
#include "analysis/transforms/transforms.h"
#include "base/text.h"

static bool is_named(const struct tk_profile *profile, const struct tk_library *library,
		     const char *text, bool by_base_name)
{
	const char *name = tk_string(profile, library->name);
	const char *path = tk_string(profile, library->path);
	if (by_base_name) {
		name = tk_base_name(name);
		path = tk_base_name(path);
	}
	return !strcmp(name, text) || (*path && !strcmp(path, text));
}

// Flags the libraries so named, and returns the first; TK_NONE if there is none.
static uint32_t flag_libraries(const struct tk_profile *profile, const char *name,
			       bool by_base_name, bool *flags)
{
	uint32_t first = TK_NONE;
	for (uint32_t i = 0; i < profile->libraries.rows.count; i++) {
		flags[i] = is_named(profile, &profile->libraries.rows.items[i], name, by_base_name);
		if (flags[i])
			first = TK_MIN(first, i);
	}
	return first;
}

static struct tokay_error *no_such_library(const struct tk_profile *profile, const char *name)
{
	TK_AUTO(candidates) struct tk_candidates known = {0};
	for (size_t i = 0; i < profile->libraries.rows.count; i++)
		tk_candidates_add(&known,
				  tk_string(profile, profile->libraries.rows.items[i].name));
	return tk_error_usage("the profile has no library '%s'; %s", name,
			      tk_candidates_near(&known, name));
}

struct tokay_error *tk_collapse_library(struct tk_stage *stage, const char *name)
{
	const struct tk_profile *profile = stage->profile;
	TK_AUTO(free) bool *libraries = TK_NEW(bool, profile->libraries.rows.count);
	uint32_t first = flag_libraries(profile, name, false, libraries);
	if (first == TK_NONE)
		first = flag_libraries(profile, name, true, libraries);
	if (first == TK_NONE)
		return tk_stage_absent(stage, no_such_library(profile, name));

	TK_AUTO(free) bool *inside = TK_NEW(bool, stage->function_count);
	for (uint32_t id = 0; id < stage->function_count; id++) {
		uint32_t library = tk_function(profile, id).library.i;
		inside[id] = library != TK_NONE && libraries[library];
	}
	uint32_t whole = tk_function_id(profile, TK_FUNCTION_LIBRARY, first);
	stage->made[whole] = true;
	struct tk_rows rows = stage->rows;
	uint32_t *function = tk_stage_new_functions(stage);
	for (uint32_t row = 0; row < rows.count; row++)
		function[row] = inside[rows.function[row]] ? whole : rows.function[row];
	tk_collapse_direct_recursion(stage, inside);
	return NULL;
}
