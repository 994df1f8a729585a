// Lists what each function costs, counting a sample once however often the function recurs.
#include "analysis/costs.h"

#include <math.h>

#include "analysis/links.h"

struct tally {
	double total;
	double self;
	double heaviest; // Of its rows, whose category it takes.
	uint32_t calls;  // On the path to the row being visited.
	uint8_t category;
	bool seen;
};

static void enter(struct tally *tally, double total, uint8_t category)
{
	if (tally->calls++)
		return;
	tally->total += total;
	if (fabs(total) >= tally->heaviest) {
		tally->heaviest = fabs(total);
		tally->category = category;
		tally->seen = true;
	}
}

TK_INLINE uint32_t number_of(const struct tk_rows *rows, const uint32_t *numbers, uint32_t row)
{
	return numbers ? numbers[rows->function[row]] : rows->function[row];
}

static void add_totals(const struct tk_result *result, const uint32_t *numbers,
		       struct tally *tallies)
{
	TK_AUTO(links) struct tk_links links = tk_links_make(result);
	struct tk_rows rows = result->rows;
	// Less one, an entry that is a leaf or the end of its list is past the rows. Leaves come
	// last.
	for (uint32_t row = links.first_root - 1; row < rows.count;) {
		enter(&tallies[number_of(&rows, numbers, row)], links.rows[row].total,
		      rows.category[row]);
		uint32_t next = links.rows[row].first_child - 1;
		for (; next >= rows.count && row != TK_NONE; row = rows.parent[row]) {
			tallies[number_of(&rows, numbers, row)].calls--;
			next = links.rows[row].next - 1;
		}
		row = next;
	}
}

tk_costs tk_result_costs_as(const struct tk_result *result, const uint32_t *numbers, uint32_t count)
{
	TK_AUTO(free) struct tally *tallies = TK_NEW(struct tally, count);
	add_totals(result, numbers, tallies);
	for (size_t i = 0; i < result->leaf_count; i++)
		tallies[number_of(&result->rows, numbers, result->leaves[i].row)].self +=
			result->leaves[i].weight;
	tk_costs costs = {0};
	for (uint32_t id = 0; id < count; id++)
		if (tallies[id].seen)
			TK_PUSH(costs,
				{id, tallies[id].category, tallies[id].total, tallies[id].self});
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

tk_costs tk_result_costs(const struct tk_result *result, enum tk_cost_order order)
{
	tk_costs costs = tk_result_costs_as(result, NULL, tk_function_count(result->profile));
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
