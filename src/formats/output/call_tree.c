// A profile's default value summed over all threads, as one call tree.
#include "formats/output/call_tree.h"

struct sums {
	double *self; // By stack.
	bool *used;
};

// Nodes as they are found, parents first. A frame of `table` is a rank in the order of names.
struct draft {
	struct tk_stack_table table;
	TK_ARRAY(struct tk_call_node) nodes;
};

static struct sums sum_samples(const struct tk_profile *profile)
{
	const struct tk_stack_table *stacks = &profile->stacks;
	struct sums sums = {TK_NEW(double, stacks->count), TK_NEW(bool, stacks->count)};
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_samples *samples = &profile->threads.items[i].samples;
		for (size_t row = 0; row < samples->count; row++)
			if (samples->stack[row].i != TK_NONE)
				sums.self[samples->stack[row].i] +=
					tk_sample_value(samples, row, profile->default_value);
	}
	for (uint32_t row = stacks->count; row--;) {
		sums.used[row] |= sums.self[row] != 0;
		if (sums.used[row] && stacks->parent[row].i != TK_NONE)
			sums.used[stacks->parent[row].i] = true;
	}
	return sums;
}

static int compare_funcs(const void *a, const void *b, void *context)
{
	const struct tk_profile *profile = context;
	const tk_func_id *x = a, *y = b;
	int order = strcmp(tk_string(profile, tk_func(profile, *x)->name),
			   tk_string(profile, tk_func(profile, *y)->name));
	return order ? order : (x->i > y->i) - (x->i < y->i);
}

// For each function, its place in the order of names. Those that count as one share a place.
static uint32_t *rank_funcs(const struct tk_profile *profile, enum tk_call_identity identity)
{
	uint32_t count = (uint32_t)profile->funcs.rows.count;
	TK_AUTO(free) tk_func_id *order = TK_NEW(tk_func_id, count);
	for (uint32_t i = 0; i < count; i++)
		order[i].i = i;
	qsort_r(order, count, sizeof *order, compare_funcs, (void *)profile);
	uint32_t *ranks = TK_NEW(uint32_t, count);
	for (uint32_t i = 1; i < count; i++) {
		bool same = identity == TK_CALLS_BY_NAME &&
			    tk_func(profile, order[i])->name.i ==
				    tk_func(profile, order[i - 1])->name.i;
		ranks[order[i].i] = same ? ranks[order[i - 1].i] : i;
	}
	return ranks;
}

static void find_nodes(const struct tk_profile *profile, enum tk_call_identity identity,
		       struct draft *draft)
{
	const struct tk_stack_table *stacks = &profile->stacks;
	struct sums sums = sum_samples(profile);
	TK_AUTO(free) uint32_t *ranks = rank_funcs(profile, identity);
	TK_AUTO(free) tk_stack_id *node_of = TK_NEW(tk_stack_id, stacks->count);
	for (tk_stack_id stack = {0}; stack.i < stacks->count; stack.i++) {
		if (!sums.used[stack.i])
			continue;
		uint32_t caller = stacks->parent[stack.i].i;
		tk_stack_id parent = caller == TK_NONE ? TK_NO_STACK : node_of[caller];
		tk_frame_id rank = {ranks[tk_stack_frame(profile, stack)->func.i]};
		tk_stack_id node = node_of[stack.i] = tk_stacks_intern(&draft->table, parent, rank);
		if (node.i == draft->nodes.count)
			TK_PUSH(draft->nodes,
				{.stack = stack,
				 .depth = caller == TK_NONE
						  ? 0
						  : draft->nodes.items[parent.i].depth + 1});
		draft->nodes.items[node.i].self += sums.self[stack.i];
	}
	free(sums.self);
	free(sums.used);
}

// The nodes in order of rank, by counting.
static uint32_t *sort_by_rank(const struct tk_stack_table *table, size_t ranks)
{
	TK_AUTO(free) uint32_t *next = TK_NEW(uint32_t, ranks + 1);
	for (uint32_t node = 0; node < table->count; node++)
		next[table->frame[node].i + 1]++;
	for (size_t rank = 1; rank < ranks; rank++)
		next[rank] += next[rank - 1];
	uint32_t *sorted = TK_NEW(uint32_t, table->count);
	for (uint32_t node = 0; node < table->count; node++)
		sorted[next[table->frame[node].i]++] = node;
	return sorted;
}

// Each node's place in pre-order. Arrays by parent have one more item, the first, for the roots.
static uint32_t *place_nodes(const struct tk_stack_table *table, size_t ranks)
{
	TK_AUTO(free) uint32_t *descendants = TK_NEW(uint32_t, (size_t)table->count + 1);
	for (uint32_t node = table->count; node--;)
		descendants[table->parent[node].i + 1] += descendants[node + 1] + 1;

	TK_AUTO(free) uint32_t *sorted = sort_by_rank(table, ranks);
	TK_AUTO(free) uint32_t *placed = TK_NEW(uint32_t, (size_t)table->count + 1);
	uint32_t *places = TK_NEW(uint32_t, table->count);
	for (uint32_t i = 0; i < table->count; i++) {
		uint32_t node = sorted[i], *before = &placed[table->parent[node].i + 1];
		places[node] = *before;
		*before += descendants[node + 1] + 1;
	}
	for (uint32_t node = 0; node < table->count; node++)
		if (table->parent[node].i != TK_NONE)
			places[node] += places[table->parent[node].i] + 1;
	return places;
}

struct tk_call_tree tk_call_tree_build(const struct tk_profile *profile,
				       enum tk_call_identity identity)
{
	struct draft draft = {0};
	find_nodes(profile, identity, &draft);
	tk_index_release(&draft.table.index);
	TK_AUTO(free) uint32_t *places = place_nodes(&draft.table, profile->funcs.rows.count);

	struct tk_call_tree tree = {TK_NEW(struct tk_call_node, draft.nodes.count),
				    draft.nodes.count};
	for (size_t row = tree.count; row--;) {
		struct tk_call_node *node = &draft.nodes.items[row];
		uint32_t parent = draft.table.parent[row].i;
		node->total += node->self;
		*(parent == TK_NONE ? &tree.total : &draft.nodes.items[parent].total) +=
			node->total;
		tree.nodes[places[row]] = *node;
	}
	tk_stacks_release(&draft.table);
	free(draft.nodes.items);
	return tree;
}

void tk_call_tree_release(struct tk_call_tree *tree)
{
	free(tree->nodes);
}

struct tokay_error *tk_refuse_negative(const struct tk_profile *profile, const char *format)
{
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_samples *samples = &profile->threads.items[i].samples;
		const double *values = samples->values[profile->default_value];
		for (size_t row = 0; values && row < samples->count; row++)
			if (values[row] < 0)
				return tk_error("the profile has negative weights, which %s cannot "
						"show; export it as pprof or folded",
						format);
	}
	return NULL;
}
