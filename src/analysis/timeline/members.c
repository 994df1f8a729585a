// Which samples count in a node.
#include "analysis/timeline/members.h"

#include "analysis/pieces.h"
#include "analysis/waits/wait_pieces.h"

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

// The failure table of the Knuth-Morris-Pratt search: where to go on after a mismatch, or -1. This
// is the strong form, which bounds the steps for each single row. The usual amortised bound does
// not hold on a tree.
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

// Under --by library and --by package a sample's group follows from its row, not from its thread.
static struct tk_members apply_row_groups(const struct tk_result *result, struct tk_members members)
{
	if (!result->row_group || members.group == TK_NONE)
		return members;
	for (uint32_t row = 0; row < result->profile->stacks.count; row++)
		members.rows[row] &= result->row_group[row] == members.group;
	return (struct tk_members){members.rows, TK_NONE};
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
	return apply_row_groups(result, members);
}

struct tk_members tk_members_of_function(const struct tk_result *result, uint32_t function)
{
	bool group = is_group(result->profile, function);
	uint32_t count = tk_function_count(result->profile);
	TK_AUTO(free) bool *flags = memset(TK_NEW(bool, count), group, count);
	flags[function] = true;
	return apply_row_groups(result,
				(struct tk_members){tk_rows_containing(&result->rows, flags),
						    group ? function : TK_NONE});
}

void tk_members_release(struct tk_members *members)
{
	free(TK_TAKE(members->rows));
}

uint32_t tk_group_states(const struct tk_result *result, uint32_t group, uint32_t thread)
{
	if (result->by == TK_BY_WAIT && group != TK_NONE)
		return group == tk_result_root(result, thread, TK_RUNNING, TK_NONE, 0)
			       ? TK_ALL_STATES & ~TK_ASLEEP_STATES
			       : TK_ASLEEP_STATES;
	uint32_t states = 0;
	for (enum tk_state state = TK_RUNNING; state <= TK_IDLE; state++)
		if (group == TK_NONE || tk_result_group(result, thread, state) == group)
			states |= 1U << state;
	return states;
}

void tk_members_categories(const struct tk_result *result, struct tk_members members,
			   const uint32_t *depths, uint32_t self_depth,
			   struct tk_category_cost costs[TK_MOST_CATEGORIES])
{
	TK_AUTO(free) bool *in_group = NULL;
	if (members.group != TK_NONE) {
		TK_AUTO(free) bool *flags = TK_NEW(bool, tk_function_count(result->profile));
		flags[members.group] = true;
		in_group = tk_rows_containing(&result->rows, flags);
	}
	for (size_t i = 0; i < result->leaf_count; i++) {
		struct tk_leaf leaf = result->leaves[i];
		if (!members.rows[tk_result_row(result, leaf.stack)] ||
		    (in_group && !in_group[leaf.row]))
			continue;
		struct tk_category_cost *cost = &costs[result->rows.category[leaf.row]];
		cost->total += leaf.weight;
		if ((depths ? depths[leaf.row] : 0) == self_depth)
			cost->self += leaf.weight;
	}
}

struct member_sums {
	const struct tk_result *result;
	const bool *rows;
	double *weights;
};

TK_INLINE void add_if_member(void *context, const struct tk_piece *piece)
{
	struct member_sums *sums = context;
	uint32_t row = tk_result_row(sums->result, piece->sample.stack);
	if (row != TK_NONE && sums->rows[row])
		sums->weights[piece->sample.state] += piece->weight;
}

// Under --by wait, a sample's group also depends on its time.
static void add_waiting_members(struct member_sums *sums, uint32_t group, uint32_t thread,
				uint32_t states)
{
	struct tk_wait_pieces pieces = tk_wait_pieces(sums->result->selection, thread);
	pieces.pieces.states = states;
	const struct tk_wait *wait;
	for (struct tk_piece piece; tk_wait_pieces_next(&pieces, &piece, &wait);)
		if (group == tk_wait_function(sums->result->profile, wait ? wait->object : TK_NONE))
			add_if_member(sums, &piece);
}

void tk_members_times(const struct tk_result *result, struct tk_members members, double total,
		      double ns[TK_STATE_COUNT])
{
	// Most samples are running, and where only those are selected, `total` is already their
	// sum.
	bool running_known = result->selection->states == 1U << TK_RUNNING;
	memset(ns, 0, TK_STATE_COUNT * sizeof *ns);
	ns[TK_RUNNING] = running_known ? total : 0;
	struct member_sums sums = {result, members.rows, ns};
	for (uint32_t thread = 0; thread < result->profile->threads.count; thread++) {
		struct tk_pieces pieces = tk_selection_pieces(result->selection, thread);
		pieces.states = tk_group_states(result, members.group, thread) &
				~((uint32_t)running_known << TK_RUNNING);
		if (result->by == TK_BY_WAIT && members.group != TK_NONE &&
		    pieces.states == TK_ASLEEP_STATES)
			add_waiting_members(&sums, members.group, thread, pieces.states);
		else
			tk_pieces_visit(pieces, add_if_member, &sums);
	}
	for (int state = 0; state < TK_STATE_COUNT; state++)
		ns[state] *= tk_selection_ns_per_unit(result->selection);
}
