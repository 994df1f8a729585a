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

static void add_totals(const struct tk_result *result, struct tally *tallies)
{
	TK_AUTO(links) struct tk_links links = tk_links_make(result);
	struct tk_rows rows = result->rows;
	// Less one, an entry that is a leaf or the end of its list is past the rows. Leaves come
	// last.
	for (uint32_t row = links.first_root - 1; row < rows.count;) {
		enter(&tallies[rows.function[row]], links.rows[row].total, rows.category[row]);
		uint32_t next = links.rows[row].first_child - 1;
		for (; next >= rows.count && row != TK_NONE; row = rows.parent[row]) {
			tallies[rows.function[row]].calls--;
			next = links.rows[row].next - 1;
		}
		row = next;
	}
}

struct ranked {
	double first;
	double second;
	const char *name;
	uint32_t function;
};

static int compare_ranks(const void *a, const void *b)
{
	const struct ranked *x = a, *y = b;
	if (x->first != y->first)
		return x->first > y->first ? -1 : 1;
	if (x->second != y->second)
		return x->second > y->second ? -1 : 1;
	int order = strcmp(x->name, y->name);
	return order ? order : (x->function > y->function) - (x->function < y->function);
}

tk_costs tk_result_costs(const struct tk_result *result, enum tk_cost_order order)
{
	uint32_t functions = tk_function_count(result->profile), count = 0;
	TK_AUTO(free) struct tally *tallies = TK_NEW(struct tally, functions);
	add_totals(result, tallies);
	for (size_t i = 0; i < result->leaf_count; i++)
		tallies[result->rows.function[result->leaves[i].row]].self +=
			result->leaves[i].weight;

	TK_AUTO(free) struct ranked *ranks = TK_NEW(struct ranked, functions);
	for (uint32_t id = 0; id < functions; id++) {
		if (!tallies[id].seen)
			continue;
		double self = fabs(tallies[id].self), total = fabs(tallies[id].total);
		ranks[count++] = (struct ranked){order == TK_ORDER_SELF ? self : total,
						 order == TK_ORDER_SELF ? total : self,
						 tk_function(result->profile, id).name, id};
	}
	qsort(ranks, count, sizeof *ranks, compare_ranks);

	tk_costs costs = {0};
	for (uint32_t i = 0; i < count; i++) {
		const struct tally *tally = &tallies[ranks[i].function];
		TK_PUSH(costs, {ranks[i].function, tally->category, tally->total, tally->self});
	}
	return costs;
}
