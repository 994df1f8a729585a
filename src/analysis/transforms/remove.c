// --merge and --focus-category, which remove frames, and --drop, which removes samples.
#include <strings.h>

#include "analysis/candidates.h"
#include "analysis/transforms/transforms.h"

static void remove_frames(struct tk_stage *stage, const bool *flags, bool by_category)
{
	struct tk_rows rows = stage->rows;
	uint32_t *parent = tk_stage_new_parents(stage), *map = tk_stage_new_map(stage);
	for (uint32_t row = 0; row < rows.count; row++) {
		bool removed = flags[by_category ? rows.category[row] : rows.function[row]];
		parent[row] = tk_mapped(map, rows.parent[row]);
		map[row] = removed ? parent[row] : row;
	}
	tk_stage_move(stage, map);
}

void tk_merge(struct tk_stage *stage, const bool *functions)
{
	remove_frames(stage, functions, false);
}

static bool flag_other_categories(const struct tk_profile *profile, const char *name,
				  int (*compare)(const char *, const char *), bool *others)
{
	bool found = false;
	for (size_t i = 0; i < profile->categories.count; i++) {
		others[i] = compare(tk_string(profile, profile->categories.items[i].name), name);
		found |= !others[i];
	}
	return found;
}

static struct tokay_error *no_such_category(const struct tk_profile *profile, const char *name)
{
	TK_AUTO(candidates) struct tk_candidates known = {0};
	for (size_t i = 0; i < profile->categories.count; i++)
		tk_candidates_add(&known, tk_string(profile, profile->categories.items[i].name));
	return tk_error_usage("the profile has no category '%s'; it has %s", name,
			      tk_candidates_list(&known));
}

struct tokay_error *tk_focus_category(struct tk_stage *stage, const char *name)
{
	bool others[TK_NO_CATEGORY + 1] = {0};
	if (!flag_other_categories(stage->profile, name, strcmp, others) &&
	    !flag_other_categories(stage->profile, name, strcasecmp, others))
		TK_TRY(tk_stage_absent(stage, no_such_category(stage->profile, name)));
	remove_frames(stage, others, true);
	return NULL;
}

void tk_drop(struct tk_stage *stage, const bool *functions)
{
	TK_AUTO(free) bool *dropped = tk_rows_containing(&stage->rows, functions);
	uint32_t *map = tk_stage_new_map(stage);
	for (uint32_t row = 0, count = stage->rows.count; row < count; row++)
		map[row] = dropped[row] ? TK_NONE : row;
	tk_stage_move(stage, map);
}
