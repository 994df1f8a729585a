// Which library or package each stack's cost is charged to.
#include "analysis/code_groups.h"

#include "base/map.h"
#include "base/text.h"
#include "profile/packages.h"

// How a frame's group depends on its caller's.
enum rule {
	OWN,     // Its own, and so not that of the platform code which it calls.
	LENDS,   // Its own, and also that of the platform code which it calls.
	BORROWS, // Platform code: its caller's if that lends it, and otherwise its own.
	CALLERS, // Always its caller's, as for a label.
};

struct grouping {
	uint32_t group;
	enum rule rule;
};

// Libraries with one base name are one group, as when two processes load one from two folders.
static uint32_t *first_with_same_name(const struct tk_profile *profile)
{
	uint32_t *first = TK_NEW(uint32_t, profile->libraries.rows.count);
	struct tk_string_table names = {0};
	TK_AUTO(map) struct tk_map known = {0};
	for (uint32_t i = 0; i < profile->libraries.rows.count; i++) {
		const char *name =
			tk_base_name(tk_string(profile, profile->libraries.rows.items[i].name));
		uint32_t *slot =
			tk_map_slot(&known, tk_strings_intern(&names, name, strlen(name)).i);
		first[i] = *slot = TK_MIN(*slot, i);
	}
	tk_strings_release(&names);
	return first;
}

static uint32_t library_group(const struct tk_profile *profile, const struct tk_func *func,
			      const uint32_t *first_library)
{
	if (func->library.i != TK_NONE)
		return tk_function_id(profile, TK_FUNCTION_LIBRARY_GROUP,
				      first_library[func->library.i]);
	enum tk_no_library kind = func->flags & TK_FUNC_SYNTHETIC ? TK_NO_LIBRARY_UNSEEN
				  : func->flags & TK_FUNC_MANAGED ? TK_NO_LIBRARY_MANAGED
								  : TK_NO_LIBRARY_UNKNOWN;
	return tk_function_id(profile, TK_FUNCTION_NO_LIBRARY, kind);
}

static struct grouping *group_functions(const struct tk_profile *profile, enum tk_grouping by)
{
	struct grouping *groupings = TK_NEW(struct grouping, profile->funcs.rows.count);
	TK_AUTO(free) uint32_t *first_library = first_with_same_name(profile);
	TK_AUTO(map) struct tk_map first_in_package = {0};
	for (uint32_t i = 0; i < profile->funcs.rows.count; i++) {
		const struct tk_func *func = &profile->funcs.rows.items[i];
		struct grouping *grouping = &groupings[i];
		*grouping = (struct grouping){library_group(profile, func, first_library), OWN};
		tk_string_id package = tk_package_of(profile, (tk_func_id){i});
		if (func->flags & TK_FUNC_LABEL) {
			grouping->rule = CALLERS;
		} else if (by == TK_BY_PACKAGE && package.i) {
			uint32_t *first = tk_map_slot(&first_in_package, package.i);
			*first = TK_MIN(*first, i);
			*grouping = (struct grouping){
				tk_function_id(profile, TK_FUNCTION_PACKAGE, *first), LENDS};
		} else if (by == TK_BY_PACKAGE && !(func->flags & TK_FUNC_SYNTHETIC)) {
			grouping->rule = func->flags & TK_FUNC_MANAGED ? LENDS : BORROWS;
		}
	}
	return groupings;
}

uint32_t *tk_code_groups(const struct tk_profile *profile, const uint32_t *parents,
			 enum tk_grouping by)
{
	TK_AUTO(free) struct grouping *of_function = group_functions(profile, by);
	const struct tk_stack_table *stacks = &profile->stacks;
	uint32_t *groups = tk_realloc(NULL, stacks->count, sizeof *groups);
	TK_AUTO(free) bool *lends = tk_realloc(NULL, stacks->count, sizeof *lends);
	for (uint32_t row = 0; row < stacks->count; row++) {
		struct grouping own = of_function[tk_frame(profile, stacks->frame[row])->func.i];
		uint32_t parent = parents[row];
		bool inherits = parent != TK_NONE &&
				(own.rule == CALLERS ||
				 (own.rule == BORROWS && lends[parent] &&
				  profile->categories.items[stacks->category[row]].platform));
		groups[row] = inherits ? groups[parent] : own.group;
		lends[row] = inherits ? lends[parent] : own.rule == LENDS;
	}
	return groups;
}
