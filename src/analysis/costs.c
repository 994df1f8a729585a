// Lists what each function costs, counting a sample once however often the function recurs.
#include "analysis/costs.h"

#include <math.h>

#include "analysis/main_category.h"
#include "base/bits.h"

enum {
	BATCH = 16, // The functions that one pass can cost: a bit for each.
	AHEAD = 32, // Rows, by which the parents are fetched early.
};

struct tally {
	double total;
	double self;
	struct tk_main_category category;
	bool seen;
};

TK_INLINE void add_outermost_call(struct tally *tallies, struct tk_other_categories *others,
				  uint32_t number, const struct tk_rows *rows, uint32_t row,
				  double total)
{
	struct tally *tally = &tallies[number];
	tally->total += total;
	tally->seen = true;
	tk_add_category(others, number, &tally->category, rows->category[row], total);
}

static struct tk_cost cost_of(const struct tally *tally, uint32_t function)
{
	return (struct tk_cost){function, tally->category.category, tally->total, tally->self};
}

TK_INLINE uint32_t number_of(const struct tk_rows *rows, const uint32_t *numbers, uint32_t row)
{
	return numbers ? numbers[rows->function[row]] : rows->function[row];
}

// A row's subtree: the rows under it that have weight, and itself.
struct subtree {
	double total;
	uint32_t size;
	uint32_t place; // In pre-order; at first, counted from its parent's first child.
};

// Returns the number of rows that have weight. The others keep a size of 0.
static uint32_t measure_subtrees(const struct tk_result *result, struct subtree *subtrees,
				 struct tk_row_range *range)
{
	const uint32_t *parent = result->rows.parent;
	memset(subtrees + range->first, 0, (range->end - range->first) * sizeof *subtrees);
	for (size_t i = 0; i < result->leaf_count; i++) {
		subtrees[result->leaves[i].row].total += result->leaves[i].weight;
		subtrees[result->leaves[i].row].size = 1;
	}
	struct subtree top = {.size = 1};
	for (uint32_t row = range->end; row-- > range->first;) {
		if (row >= AHEAD && parent[row - AHEAD] != TK_NONE)
			__builtin_prefetch(&subtrees[parent[row - AHEAD]], 1);
		if (!subtrees[row].size)
			continue;
		if (TK_UNLIKELY(parent[row] < range->first)) {
			memset(subtrees + parent[row], 0,
			       (range->first - parent[row]) * sizeof *subtrees);
			range->first = parent[row];
		}
		struct subtree *above = parent[row] == TK_NONE ? &top : &subtrees[parent[row]];
		above->size += !above->size;
		subtrees[row].place = above->size - 1;
		above->size += subtrees[row].size;
		above->total += subtrees[row].total;
	}
	return top.size - 1;
}

// In pre-order, a call is within another of its function if it comes before the end of that one's
// subtree. Walking the tree would wait for memory at every row, so the rows are put in that order
// by passes that read them in turn.
static void add_totals(const struct tk_result *result, const uint32_t *numbers,
		       struct tally *tallies, uint32_t tally_count)
{
	struct tk_rows rows = result->rows;
	struct tk_row_range range = tk_rows_of_leaves(result);
	TK_AUTO(free) struct subtree *subtrees = tk_realloc(NULL, range.end, sizeof *subtrees);
	uint32_t count = measure_subtrees(result, subtrees, &range);

	struct call {
		uint32_t number;
		uint32_t end;
	};
	TK_AUTO(free) struct call *calls = tk_realloc(NULL, count, sizeof *calls);
	for (uint32_t row = range.first; row < range.end; row++) {
		if (row + AHEAD < range.end && rows.parent[row + AHEAD] != TK_NONE)
			__builtin_prefetch(&subtrees[rows.parent[row + AHEAD]]);
		struct subtree *own = &subtrees[row];
		if (!own->size)
			continue;
		own->place +=
			rows.parent[row] == TK_NONE ? 0 : subtrees[rows.parent[row]].place + 1;
		calls[own->place] =
			(struct call){number_of(&rows, numbers, row), own->place + own->size};
	}

	TK_AUTO(free) uint32_t *open_until = TK_NEW(uint32_t, tally_count);
	TK_AUTO(free) uint64_t *recursive = tk_bits_create(count);
	for (uint32_t place = 0; place < count; place++) {
		uint32_t *until = &open_until[calls[place].number];
		tk_bits_add_if(recursive, place, place < *until);
		*until = TK_MAX(*until, calls[place].end);
	}

	TK_AUTO(other_categories) struct tk_other_categories others = {0};
	for (uint32_t row = range.first; row < range.end; row++)
		if (subtrees[row].size && !tk_bits_have(recursive, subtrees[row].place))
			add_outermost_call(tallies, &others, number_of(&rows, numbers, row), &rows,
					   row, subtrees[row].total);
}

tk_costs tk_result_costs_as(const struct tk_result *result, const uint32_t *numbers, uint32_t count)
{
	TK_AUTO(free) struct tally *tallies = TK_NEW(struct tally, count);
	add_totals(result, numbers, tallies, count);
	for (size_t i = 0; i < result->leaf_count; i++)
		tallies[number_of(&result->rows, numbers, result->leaves[i].row)].self +=
			result->leaves[i].weight;
	tk_costs costs = {0};
	for (uint32_t id = 0; id < count; id++)
		if (tallies[id].seen)
			TK_PUSH(costs, cost_of(&tallies[id], id));
	return costs;
}

struct ranked {
	double first;
	double second;
	const char *name;
	struct tk_cost cost;
};

static int compare_ranks(const void *a, const void *b)
{
	const struct ranked *x = a, *y = b;
	if (x->first != y->first)
		return x->first > y->first ? -1 : 1;
	if (x->second != y->second)
		return x->second > y->second ? -1 : 1;
	int order = strcmp(x->name, y->name);
	return order ? order : x->cost.function < y->cost.function ? -1 : 1;
}

static tk_costs sorted(const struct tk_result *result, tk_costs costs, enum tk_cost_order order)
{
	TK_AUTO(free) struct ranked *ranks = TK_NEW(struct ranked, costs.count);
	for (size_t i = 0; i < costs.count; i++) {
		struct tk_cost cost = costs.items[i];
		double self = fabs(cost.self), total = fabs(cost.total);
		ranks[i] = (struct ranked){order == TK_ORDER_SELF ? self : total,
					   order == TK_ORDER_SELF ? total : self,
					   tk_function(result->profile, cost.function).name, cost};
	}
	qsort(ranks, costs.count, sizeof *ranks, compare_ranks);
	for (size_t i = 0; i < costs.count; i++)
		costs.items[i] = ranks[i].cost;
	return costs;
}

tk_costs tk_result_costs(const struct tk_result *result, enum tk_cost_order order)
{
	uint32_t count = tk_function_count(result->profile);
	return sorted(result, tk_result_costs_as(result, NULL, count), order);
}

// `bits` has, for each function, the bit of its tally or else 0.
static void tally_few(const struct tk_result *result, const uint16_t *bits, struct tally *tallies)
{
	struct tk_rows rows = result->rows;
	uint32_t end = tk_rows_of_leaves(result).end;
	TK_AUTO(free) uint16_t *in_stack = tk_realloc(NULL, end, sizeof *in_stack);
	// For each row that has any of the functions, the innermost of their outermost calls.
	TK_AUTO(free) uint32_t *call_of = tk_realloc(NULL, end, sizeof *call_of);
	struct call {
		uint32_t row;
		uint32_t outer; // The call above it, or TK_NONE.
		double total;
	};
	TK_ARRAY(struct call) calls = {0};
	for (uint32_t row = 0; row < end; row++) {
		uint32_t parent = rows.parent[row];
		uint16_t above = parent == TK_NONE ? 0 : in_stack[parent];
		in_stack[row] = above | bits[rows.function[row]];
		call_of[row] = parent == TK_NONE ? TK_NONE : call_of[parent];
		if (in_stack[row] != above) {
			TK_PUSH(calls, {row, call_of[row]});
			call_of[row] = (uint32_t)calls.count - 1;
		}
	}
	for (size_t i = 0; calls.count && i < result->leaf_count; i++) {
		struct tk_leaf leaf = result->leaves[i];
		if (call_of[leaf.row] == TK_NONE)
			continue;
		calls.items[call_of[leaf.row]].total += leaf.weight;
		if (bits[rows.function[leaf.row]])
			tallies[__builtin_ctz(bits[rows.function[leaf.row]])].self += leaf.weight;
	}
	TK_AUTO(other_categories) struct tk_other_categories others = {0};
	for (size_t i = calls.count; i--;) {
		struct call call = calls.items[i];
		if (!call.total)
			continue;
		if (call.outer != TK_NONE)
			calls.items[call.outer].total += call.total;
		add_outermost_call(tallies, &others,
				   (uint32_t)__builtin_ctz(bits[rows.function[call.row]]), &rows,
				   call.row, call.total);
	}
	free(calls.items);
}

bool tk_result_cost_of(const struct tk_result *result, uint32_t function, struct tk_cost *out)
{
	const struct tk_profile *profile = result->profile;
	TK_AUTO(free) uint16_t *bits = TK_NEW(uint16_t, tk_function_count(profile));
	bits[function] = 1;
	struct tk_function described = tk_function(profile, function);
	const struct tk_func *funcs = profile->funcs.rows.items;
	for (size_t i = 0; described.kind == TK_FUNCTION_NAMESAKES && i < profile->funcs.rows.count;
	     i++)
		bits[i] = funcs[i].name.i == funcs[described.index].name.i;
	struct tally tally = {.category.category = profile->default_category};
	tally_few(result, bits, &tally);
	*out = cost_of(&tally, function);
	return tally.seen;
}

// Lists the `count` functions with the most self cost, and any that tie with the last of them.
// Returns their number, or more than BATCH if they do not fit.
static size_t pick_hottest(const struct tk_result *result, size_t count, uint32_t picked[BATCH + 1])
{
	uint32_t functions = tk_function_count(result->profile);
	TK_AUTO(free) double *self = TK_NEW(double, functions);
	for (size_t i = 0; i < result->leaf_count; i++)
		self[result->rows.function[result->leaves[i].row]] += result->leaves[i].weight;
	size_t found = 0;
	for (uint32_t id = 0; id < functions; id++) {
		self[id] = fabs(self[id]);
		if (!self[id] || (found > BATCH && self[id] <= self[picked[BATCH]]))
			continue;
		size_t at = found > BATCH ? BATCH : found++;
		for (; at && self[picked[at - 1]] < self[id]; at--)
			picked[at] = picked[at - 1];
		picked[at] = id;
	}
	while (count && count < found && self[picked[count]] == self[picked[count - 1]])
		count++;
	return TK_MIN(count, found);
}

tk_costs tk_result_hottest(const struct tk_result *result, size_t count)
{
	uint32_t picked[BATCH + 1], functions = tk_function_count(result->profile);
	size_t found = pick_hottest(result, count, picked);
	tk_costs costs = {0};
	if (found > BATCH) {
		costs = tk_result_costs_as(result, NULL, functions);
	} else if (found) {
		TK_AUTO(free) uint16_t *bits = TK_NEW(uint16_t, functions);
		for (size_t i = 0; i < found; i++)
			bits[picked[i]] = (uint16_t)(1U << i);
		struct tally tallies[BATCH] = {0};
		tally_few(result, bits, tallies);
		for (size_t i = 0; i < found; i++)
			TK_PUSH(costs, cost_of(&tallies[i], picked[i]));
	}
	costs = sorted(result, costs, TK_ORDER_SELF);
	costs.count = TK_MIN(costs.count, count);
	while (costs.count && !costs.items[costs.count - 1].self)
		costs.count--;
	return costs;
}
