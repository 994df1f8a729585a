// Which samples count in a node.
#include "analysis/timeline/members.h"

// Functions, outermost first.
struct pattern {
	uint32_t *functions;
	uint32_t count;
};

static bool is_group(const struct tk_profile *profile, uint32_t function)
{
	return function < tk_function_count(profile) &&
	       tk_function(profile, function).kind >= TK_FUNCTION_THREAD;
}

// Flags the stacks that are the pattern and, with `descendants`, those that start with it.
static void match_from_root(const struct tk_rows *rows, struct pattern pattern, bool descendants,
			    bool *flags)
{
	// One more than the length matched; 0 once it has failed.
	TK_AUTO(free) uint32_t *progress = tk_realloc(NULL, rows->count, sizeof *progress);
	for (uint32_t row = 0; row < rows->count; row++) {
		uint32_t at = rows->parent[row] == TK_NONE ? 1 : progress[rows->parent[row]];
		if (at > pattern.count)
			at = descendants ? at : 0;
		else if (at)
			at = pattern.functions[at - 1] == rows->function[row] ? at + 1 : 0;
		progress[row] = at;
		flags[row] = at > pattern.count;
	}
}

// Knuth, Morris and Pratt's table: where to go on after a mismatch, or -1. It is the strong form,
// which bounds the steps back from each row, as a tree needs.
static int32_t *fallbacks_of(struct pattern pattern)
{
	int32_t *fallback = TK_NEW(int32_t, pattern.count + 1), at = 0;
	fallback[0] = -1;
	for (uint32_t i = 1; i < pattern.count; i++, at++) {
		fallback[i] = pattern.functions[i] == pattern.functions[at] ? fallback[at] : at;
		while (at >= 0 && pattern.functions[i] != pattern.functions[at])
			at = fallback[at];
	}
	fallback[pattern.count] = at;
	return fallback;
}

// Flags the stacks that end with the pattern. Climbing from each row would be quadratic in a deep
// recursion.
static void match_at_leaf(const struct tk_rows *rows, struct pattern pattern, bool *flags)
{
	TK_AUTO(free) int32_t *fallback = fallbacks_of(pattern);
	TK_AUTO(free) int32_t *matched = tk_realloc(NULL, rows->count, sizeof *matched);
	for (uint32_t row = 0; row < rows->count; row++) {
		int32_t at = rows->parent[row] == TK_NONE ? 0 : matched[rows->parent[row]];
		while (at >= 0 && pattern.functions[at] != rows->function[row])
			at = fallback[at];
		flags[row] = (uint32_t)++at == pattern.count;
		matched[row] = flags[row] ? fallback[at] : at;
	}
}

struct tk_members tk_members_of_path(const struct tk_result *result, const struct tk_paths *paths,
				     uint32_t path, bool inverted)
{
	uint32_t count = 0;
	for (uint32_t at = path; at != TK_PATH_TOP; at = tk_paths_parent(paths, at))
		count++;
	TK_AUTO(free) uint32_t *functions = TK_NEW(uint32_t, count);
	for (uint32_t i = 0; i < count; i++, path = tk_paths_parent(paths, path))
		functions[inverted ? i : count - 1 - i] = tk_paths_function(paths, path);

	// The rows that --by adds come after the profile's, and no sample's row is among them.
	struct tk_rows rows = result->rows;
	rows.count = result->profile->stacks.count;
	struct tk_members members = {TK_NEW(bool, rows.count), TK_NONE};
	struct pattern pattern = {functions, count};
	if (is_group(result->profile, functions[0])) {
		members.group = functions[0];
		match_from_root(&rows, (struct pattern){functions + 1, count - 1}, !inverted,
				members.rows);
	} else if (inverted) {
		match_at_leaf(&rows, pattern, members.rows);
	} else if (!result->by) {
		match_from_root(&rows, pattern, true, members.rows);
	}
	return members;
}

struct tk_members tk_members_of_function(const struct tk_result *result, uint32_t function)
{
	bool group = is_group(result->profile, function);
	uint32_t count = tk_function_count(result->profile);
	TK_AUTO(free) bool *flags = memset(TK_NEW(bool, count), group, count);
	flags[function] = true;
	return (struct tk_members){tk_rows_containing(&result->rows, flags),
				   group ? function : TK_NONE};
}

void tk_members_release(struct tk_members *members)
{
	free(TK_TAKE(members->rows));
}

uint32_t tk_group_states(const struct tk_result *result, uint32_t group, uint32_t thread)
{
	uint32_t states = 0;
	for (enum tk_state state = TK_RUNNING; state <= TK_IDLE; state++)
		if (group == TK_NONE || tk_result_group(result, thread, state) == group)
			states |= 1U << state;
	return states;
}
