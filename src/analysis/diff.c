// Compares two profiles. Each query runs twice, for the costs and for their variances, and a node
// of the difference tree holds the nodes of those four trees that have its path.
#include "analysis/diff.h"

#include <math.h>

#include "analysis/costs.h"
#include "analysis/matching.h"
#include "analysis/run.h"

enum {
	MEASURES = TK_MEASURE_VARIANCE + 1,
};

struct sums {
	struct tk_estimate self[TK_SIDES];
	struct tk_estimate total[TK_SIDES];
	const struct tk_profile *profile; // That `category` belongs to; NULL if nothing was added.
	uint8_t category;
};

struct member {
	uint8_t side;
	uint8_t measure;
	uint32_t node;
	uint32_t next; // 0 ends the list.
};

struct node {
	struct tk_diff_entry entry;
	const char *name;
	uint32_t members;
	struct tk_children children; // `first` is 0 until they are made.
};

struct tk_diff {
	struct tk_result *results[MEASURES][TK_SIDES];
	struct tk_matching matching;
	struct tk_comparison comparison;

	struct tk_tree *trees[MEASURES][TK_SIDES];
	struct tk_family node_totals;
	TK_ARRAY(struct node) nodes;
	TK_ARRAY(struct member) members;
	uint32_t *child_of_function; // While a node's children are made; otherwise all 0.
};

static bool is_absent(const struct tk_query *query, struct tokay_error *const *absences,
		      const struct tk_transform *wanted)
{
	for (size_t i = 0; i < query->transforms.count; i++) {
		const struct tk_transform *step = &query->transforms.items[i];
		if (!absences[i] && step->kind == wanted->kind &&
		    !strcmp(step->argument, wanted->argument))
			return false;
	}
	return true;
}

static struct tokay_error *run_queries(struct tk_diff *diff,
				       struct tk_analysis *const analyses[TK_SIDES],
				       const struct tk_query *const queries[TK_SIDES])
{
	struct tokay_error *error = NULL, **absences[TK_SIDES];
	for (int side = 0; side < TK_SIDES; side++) {
		absences[side] = TK_NEW(struct tokay_error *, queries[side]->transforms.count);
		for (int measure = MEASURES; measure-- && !error;)
			error = tk_analysis_run_with(
				analyses[side], queries[side],
				(struct tk_run_options){measure, absences[side]},
				&diff->results[measure][side]);
	}
	for (int side = TK_SIDES; side--;) {
		for (size_t i = 0; !error && i < queries[side]->transforms.count; i++) {
			const struct tk_transform *step = &queries[side]->transforms.items[i];
			if (absences[side][i] && is_absent(queries[!side], absences[!side], step))
				error = tk_error_within(TK_TAKE(absences[side][i]), "--%s",
							tk_query_table[step->kind].name);
		}
	}
	for (int side = 0; side < TK_SIDES; side++) {
		for (size_t i = 0; i < queries[side]->transforms.count; i++)
			tk_error_destroy(absences[side][i]);
		free(absences[side]);
	}
	return error;
}

static void warn(struct tk_diff *diff, char *text)
{
	TK_PUSH(diff->results[TK_MEASURE_WEIGHT][TK_AFTER]->selection->warnings, text);
}

static struct tokay_error *choose_scales(struct tk_diff *diff)
{
	struct tk_comparison *comparison = &diff->comparison;
	const char *units[TK_SIDES];
	bool timed = true;
	for (int side = 0; side < TK_SIDES; side++) {
		const struct tk_selection *selection = tk_diff_result(diff, side)->selection;
		const struct tk_profile *profile = selection->profile;
		units[side] = tk_string(profile, profile->values.items[selection->value].unit);
		comparison->scale[side] = tk_selection_ns_per_unit(selection);
		timed &= comparison->scale[side] > 0;
	}
	if (timed)
		return NULL;
	comparison->scale[TK_BEFORE] = comparison->scale[TK_AFTER] = 1;
	if (!strcmp(units[TK_BEFORE], units[TK_AFTER]))
		return NULL;
	if (comparison->absolute)
		return tk_error_usage("--absolute: one profile counts %s, and the other %s",
				      units[TK_BEFORE], units[TK_AFTER]);
	warn(diff, tk_format("one profile counts %s, and the other %s", units[TK_BEFORE],
			     units[TK_AFTER]));
	return NULL;
}

struct tokay_error *tk_diff_create(struct tk_analysis *const analyses[TK_SIDES],
				   const struct tk_query *const queries[TK_SIDES], bool absolute,
				   struct tk_diff **out)
{
	TK_AUTO(diff) struct tk_diff *diff = TK_NEW(struct tk_diff, 1);
	TK_TRY(run_queries(diff, analyses, queries));
	diff->comparison.absolute = absolute;
	for (int side = 0; side < TK_SIDES; side++)
		diff->comparison.whole[side] =
			(struct tk_estimate){diff->results[TK_MEASURE_WEIGHT][side]->total,
					     diff->results[TK_MEASURE_VARIANCE][side]->total};
	TK_TRY(choose_scales(diff));
	diff->matching = tk_matching_make(diff->results[TK_MEASURE_WEIGHT]);
	if (diff->matching.lumped)
		warn(diff, tk_strdup("functions without symbols whose addresses differ between the "
				     "profiles are compared as one, named for their library"));
	*out = TK_TAKE(diff);
	return NULL;
}

void tk_diff_destroy(struct tk_diff *diff)
{
	if (!diff)
		return;
	for (int measure = 0; measure < MEASURES; measure++) {
		for (int side = 0; side < TK_SIDES; side++) {
			tk_tree_destroy(diff->trees[measure][side]);
			tk_result_destroy(diff->results[measure][side]);
		}
	}
	tk_matching_release(&diff->matching);
	free(diff->nodes.items);
	free(diff->members.items);
	free(diff->child_of_function);
	free(diff);
}

const struct tk_result *tk_diff_result(const struct tk_diff *diff, enum tk_side side)
{
	return diff->results[TK_MEASURE_WEIGHT][side];
}

const struct tk_comparison *tk_diff_comparison(const struct tk_diff *diff)
{
	return &diff->comparison;
}

struct tk_function tk_diff_function(const struct tk_diff *diff, uint32_t function)
{
	enum tk_side side = tk_matching_origin(&diff->matching, &function);
	return tk_function(diff->matching.profiles[side], function);
}

static void add_cost(const struct tk_diff *diff, struct sums *sums, enum tk_side side,
		     enum tk_measure measure, struct tk_cost cost)
{
	if (measure == TK_MEASURE_VARIANCE) {
		sums->self[side].variance += cost.self;
		sums->total[side].variance += cost.total;
		return;
	}
	sums->self[side].cost += cost.self;
	sums->total[side].cost += cost.total;
	if (!sums->profile || side == TK_AFTER) {
		sums->profile = diff->matching.profiles[side];
		sums->category = cost.category;
	}
}

static struct tk_diff_entry entry_of(const struct tk_diff *diff, uint32_t function,
				     const struct sums *sums, struct tk_family selves,
				     struct tk_family totals)
{
	const struct tk_profile *profile = sums->profile;
	const struct tk_category *category = &profile->categories.items[sums->category];
	return (struct tk_diff_entry){
		.function = function,
		.category = tk_string(profile, category->name),
		.color = tk_string(profile, category->color),
		.self = tk_judge_change(&diff->comparison, selves, sums->self),
		.total = tk_judge_change(&diff->comparison, totals, sums->total),
	};
}

static double mean_share(const struct tk_diff *diff, enum tk_side side, double cost)
{
	double whole = diff->comparison.whole[side].cost;
	return whole ? fabs(cost / whole) / TK_SIDES : 0;
}

struct ranked {
	struct tk_change change;
	const char *name;
	struct tk_diff_entry entry;
};

static int compare_changes(const struct tk_change *x, const struct tk_change *y)
{
	if (fabs(x->percent) != fabs(y->percent))
		return fabs(x->percent) > fabs(y->percent) ? -1 : 1;
	return (x->cost[TK_AFTER] < y->cost[TK_AFTER]) - (x->cost[TK_AFTER] > y->cost[TK_AFTER]);
}

static int compare_ranks(const void *a, const void *b)
{
	const struct ranked *x = a, *y = b;
	int order = y->change.significant - x->change.significant;
	order = order ? order : compare_changes(&x->change, &y->change);
	order = order ? order : strcmp(x->name, y->name);
	return order ? order : x->entry.function < y->entry.function ? -1 : 1;
}

tk_diff_entries tk_diff_functions_by(struct tk_diff *diff, enum tk_cost_order order)
{
	uint32_t functions = diff->matching.count;
	TK_AUTO(free) struct sums *sums = TK_NEW(struct sums, functions);
	struct tk_family selves = {.shares = 1}, totals = {0};
	for (int side = 0; side < TK_SIDES; side++) {
		for (int measure = 0; measure < MEASURES; measure++) {
			tk_costs costs = tk_result_costs_as(diff->results[measure][side],
							    diff->matching.common[side], functions);
			for (size_t i = 0; i < costs.count; i++)
				add_cost(diff, &sums[costs.items[i].function], side, measure,
					 costs.items[i]);
			free(costs.items);
		}
	}
	for (uint32_t id = 0; id < functions; id++) {
		totals.members += !!sums[id].profile;
		selves.members += sums[id].self[TK_BEFORE].cost || sums[id].self[TK_AFTER].cost;
		for (int side = 0; side < TK_SIDES; side++)
			totals.shares += mean_share(diff, side, sums[id].total[side].cost);
	}

	TK_AUTO(free) struct ranked *ranks = TK_NEW(struct ranked, (size_t)totals.members);
	size_t count = 0;
	for (uint32_t id = 0; id < functions; id++) {
		if (!sums[id].profile)
			continue;
		struct tk_diff_entry entry = entry_of(diff, id, &sums[id], selves, totals);
		ranks[count++] = (struct ranked){order == TK_ORDER_SELF ? entry.self : entry.total,
						 tk_diff_function(diff, id).name, entry};
	}
	qsort(ranks, count, sizeof *ranks, compare_ranks);
	tk_diff_entries entries = {0};
	for (size_t i = 0; i < count; i++)
		TK_PUSH(entries, ranks[i].entry);
	return entries;
}

tk_diff_entries tk_diff_functions(struct tk_diff *diff)
{
	return tk_diff_functions_by(diff, TK_ORDER_SELF);
}

const struct tk_diff_entry *tk_diff_worst(const tk_diff_entries *entries, enum tk_cost_order cost)
{
	const struct tk_diff_entry *worst = NULL;
	double most = 0;
	for (size_t i = 0; i < entries->count; i++) {
		const struct tk_change *change = tk_diff_change(&entries->items[i], cost);
		// A total spans a whole phase, whose length varies between runs beyond sampling
		// noise.
		bool counts = cost == TK_ORDER_SELF ||
			      (change->cost[TK_BEFORE] && change->percent > change->noise * 4 / 3);
		if (change->significant && change->percent > most && counts) {
			worst = &entries->items[i];
			most = change->percent;
		}
	}
	return worst;
}

// The tree is never built whole, so this counts the most nodes that it can have.
static void count_nodes(struct tk_diff *diff, enum tk_side side, bool inverted)
{
	const struct tk_result *result = tk_diff_result(diff, side);
	TK_AUTO(free) uint32_t *depth = TK_NEW(uint32_t, result->rows.count);
	for (uint32_t row = 0; row < result->rows.count; row++) {
		uint32_t parent = result->rows.parent[row];
		depth[row] = 1 + (parent == TK_NONE ? 0 : depth[parent]);
	}
	double frames = 0;
	for (size_t i = 0; i < result->leaf_count; i++) {
		struct tk_leaf leaf = result->leaves[i];
		frames += depth[leaf.row];
		diff->node_totals.shares += depth[leaf.row] * mean_share(diff, side, leaf.weight);
	}
	diff->node_totals.members += inverted ? frames : fmin(frames, result->rows.count);
}

static uint32_t add_member(struct tk_diff *diff, struct member member)
{
	TK_PUSH(diff->members, member);
	return (uint32_t)diff->members.count - 1;
}

static void start_tree(struct tk_diff *diff)
{
	if (diff->nodes.count)
		return;
	const struct tk_result *later = tk_diff_result(diff, TK_AFTER);
	struct sums sums = {.profile = later->profile,
			    .category = later->profile->default_category};
	uint32_t members = add_member(diff, (struct member){0});
	bool has_children = false;
	for (int side = 0; side < TK_SIDES; side++) {
		count_nodes(diff, side, later->invert);
		sums.total[side] = diff->comparison.whole[side];
		has_children |= tk_diff_result(diff, side)->leaf_count > 0;
		for (int measure = 0; measure < MEASURES; measure++) {
			diff->trees[measure][side] =
				tk_tree_create(diff->results[measure][side], later->invert);
			members = add_member(diff, (struct member){(uint8_t)side, (uint8_t)measure,
								   TK_TREE_TOP, members});
		}
	}
	diff->child_of_function = TK_NEW(uint32_t, diff->matching.count);
	struct tk_family alone = {1, 1};
	struct node top = {entry_of(diff, TK_NONE, &sums, alone, alone), .members = members};
	top.entry.parent = top.entry.depth = TK_NONE;
	top.entry.has_children = has_children;
	TK_PUSH(diff->nodes, top);
}

static void adopt_children(struct tk_diff *diff, struct member member)
{
	struct tk_tree *tree = diff->trees[member.measure][member.side];
	struct tk_children children = tk_tree_children(tree, member.node);
	for (member.node = children.first; children.count--; member.node++) {
		uint32_t function =
			diff->matching
				.common[member.side][tk_tree_node(tree, member.node).function];
		uint32_t *slot = &diff->child_of_function[function];
		if (!*slot) {
			*slot = (uint32_t)diff->nodes.count;
			TK_PUSH(diff->nodes, {.entry.function = function});
		}
		member.next = diff->nodes.items[*slot].members;
		diff->nodes.items[*slot].members = add_member(diff, member);
	}
}

static void judge_node(struct tk_diff *diff, struct node *node, uint32_t parent)
{
	const struct tk_profile *later = diff->matching.profiles[TK_AFTER];
	struct sums sums = {0};
	bool has_children = false;
	for (uint32_t i = node->members; i; i = diff->members.items[i].next) {
		struct member member = diff->members.items[i];
		struct tk_node own =
			tk_tree_node(diff->trees[member.measure][member.side], member.node);
		add_cost(diff, &sums, member.side, member.measure,
			 (struct tk_cost){own.function, own.category, own.total, own.self});
		has_children |= own.has_children;
	}
	if (!sums.profile) { // Its weights cancel out.
		sums.profile = later;
		sums.category = later->default_category;
	}
	struct tk_family selves = {diff->node_totals.members, 1};
	node->entry = entry_of(diff, node->entry.function, &sums, selves, diff->node_totals);
	node->entry.parent = parent;
	node->entry.depth = diff->nodes.items[parent].entry.depth + 1;
	node->entry.has_children = has_children;
	node->name = tk_diff_function(diff, node->entry.function).name;
}

static int compare_nodes(const void *a, const void *b)
{
	const struct node *x = a, *y = b;
	int order = compare_changes(&x->entry.total, &y->entry.total);
	order = order ? order : strcmp(x->name, y->name);
	return order ? order : x->entry.function < y->entry.function ? -1 : 1;
}

struct tk_children tk_diff_children(struct tk_diff *diff, uint32_t node)
{
	start_tree(diff);
	const struct node *parent = &diff->nodes.items[node];
	if (parent->children.first || !parent->entry.has_children)
		return parent->children;

	uint32_t first = (uint32_t)diff->nodes.count;
	for (uint32_t i = parent->members; i; i = diff->members.items[i].next)
		adopt_children(diff, diff->members.items[i]);
	struct tk_children children = {first, (uint32_t)diff->nodes.count - first};
	for (size_t i = first; i < diff->nodes.count; i++) {
		diff->child_of_function[diff->nodes.items[i].entry.function] = 0;
		judge_node(diff, &diff->nodes.items[i], node);
	}
	qsort(diff->nodes.items + first, children.count, sizeof(struct node), compare_nodes);
	return diff->nodes.items[node].children = children;
}

struct tk_diff_entry tk_diff_node(struct tk_diff *diff, uint32_t node)
{
	start_tree(diff);
	return diff->nodes.items[node].entry;
}

uint32_t tk_diff_next(struct tk_diff *diff, uint32_t node, bool descend)
{
	if (tk_diff_node(diff, node).has_children && descend)
		return tk_diff_children(diff, node).first;
	while (node != TK_TREE_TOP) {
		uint32_t parent = diff->nodes.items[node].entry.parent;
		struct tk_children siblings = diff->nodes.items[parent].children;
		if (node + 1 < siblings.first + siblings.count)
			return node + 1;
		node = parent;
	}
	return TK_NONE;
}
