// Which samples count in a node: of any thread, state and time, not only those of its tree.
#pragma once

#include "analysis/timeline/paths.h"
#include "analysis/totals.h"

// A sample is a member if `rows` flags its tk_result_row(), and `group` is TK_NONE or its
// tk_result_group().
struct tk_members {
	bool *rows;
	uint32_t group;
};

// `path` must exist, and not be TK_PATH_TOP. If no stack has that path, there are no members.
struct tk_members tk_members_of_path(const struct tk_result *result, const struct tk_paths *paths,
				     uint32_t path, bool inverted);
// The samples that have the function anywhere.
struct tk_members tk_members_of_function(const struct tk_result *result, uint32_t function);

void tk_members_release(struct tk_members *members);
#define tk_auto_members tk_members_release

// The states, a bit for each, in which a thread's samples are in `group`. All, for TK_NONE.
uint32_t tk_group_states(const struct tk_result *result, uint32_t group, uint32_t thread);

// Adds the weight of the result's samples that are members, by the category of their innermost
// frame. Those whose innermost row has the depth `self_depth` in `depths` count as self cost too;
// with no `depths`, all do if `self_depth` is 0, and otherwise none.
void tk_members_categories(const struct tk_result *result, struct tk_members members,
			   const uint32_t *depths, uint32_t self_depth,
			   struct tk_category_cost costs[TK_MOST_CATEGORIES]);

// The members' time in every state, selected or not, in the result's threads and at its times.
// `total` is their weight in the result.
void tk_members_times(const struct tk_result *result, struct tk_members members, double total,
		      double ns[TK_STATE_COUNT]);
