// The function list.
#include "report/top.h"

#include <math.h>

#include "analysis/inlining.h"
#include "report/heading.h"

static void put_table(const struct tk_report *report, const struct tk_result *result,
		      const tk_costs *costs, const char *title)
{
	const struct tk_column columns[] = {
		{"Self"},
		{""},
		{"Total"},
		{""},
		{title, TK_COLUMN_FUNCTION},
		{"In", TK_COLUMN_TEXT},
		{0},
	};
	TK_AUTO(grid) struct tk_grid grid = {.columns = columns};
	TK_AUTO(free) uint8_t *inlining = tk_find_inlining(result->profile);
	for (size_t i = 0; i < costs->count && i < report->limit; i++) {
		const struct tk_cost *cost = &costs->items[i];
		struct tk_function function = tk_function(result->profile, cost->function);
		tk_grid_cost(&grid, result->selection, cost->self, result->percent_base);
		tk_grid_cost(&grid, result->selection, cost->total, result->percent_base);
		tk_grid_add(&grid, tk_category_ink(result->profile, cost->category), function.name);
		tk_grid_inlined_place(&grid, result->profile, function, inlining[cost->function]);
	}
	tk_grid_put(report->out, &grid, report->style);
}

void tk_put_costs(const struct tk_report *report, const struct tk_result *result,
		  const tk_costs *costs)
{
	put_table(report, result, costs, "Function");
}

static int compare_totals(const void *a, const void *b)
{
	const struct tk_cost *x = a, *y = b;
	if (x->total != y->total)
		return fabs(x->total) > fabs(y->total) ? -1 : 1;
	return (x->function > y->function) - (x->function < y->function);
}

// The groups of --by have no self cost, so they would come last among the functions. This takes
// them out of `costs`, and lists them first.
static void put_groups(const struct tk_report *report, const struct tk_result *result,
		       tk_costs *costs)
{
	static const char *const titles[] = {
		[TK_BY_THREAD] = "Thread",         [TK_BY_POOL] = "Pool or thread",
		[TK_BY_PROCESS] = "Process",       [TK_BY_STATE] = "State",
		[TK_BY_EXECUTABLE] = "Executable", [TK_BY_LIBRARY] = "Library",
		[TK_BY_PACKAGE] = "Package",       [TK_BY_WAIT] = "Object",
	};
	uint32_t first_group = tk_function_id(result->profile, TK_FUNCTION_THREAD, 0);
	tk_costs groups = {0};
	size_t kept = 0;
	for (size_t i = 0; i < costs->count; i++) {
		if (costs->items[i].function >= first_group)
			TK_PUSH(groups, costs->items[i]);
		else
			costs->items[kept++] = costs->items[i];
	}
	costs->count = kept;
	if (!groups.count)
		return;
	qsort(groups.items, groups.count, sizeof *groups.items, compare_totals);
	put_table(report, result, &groups, titles[result->by]);
	tk_put_hidden_rows(report, groups.count, "group");
	tk_buffer_byte(report->out, '\n');
	free(groups.items);
}

static void put_json(const struct tk_report *report, const struct tk_result *result,
		     const tk_costs *costs)
{
	struct tk_json json = tk_json_open_report(report, result, result->total);
	TK_AUTO(free) uint8_t *inlining = tk_find_inlining(result->profile);
	tk_json_array(&json, "functions");
	for (size_t i = 0; i < costs->count && i < report->limit; i++) {
		const struct tk_cost *cost = &costs->items[i];
		tk_json_object(&json, NULL);
		tk_json_function(&json, tk_function(result->profile, cost->function),
				 tk_category_name(result->profile, cost->category));
		if (inlining[cost->function] == TK_INLINED)
			tk_json_bool(&json, "inlined", true);
		tk_json_number(&json, "total", cost->total);
		tk_json_number(&json, "self", cost->self);
		tk_json_end_object(&json);
	}
	tk_json_end_array(&json);
	tk_json_close_report(&json);
}

void tk_report_top(const struct tk_report *report, const struct tk_result *result,
		   enum tk_cost_order order)
{
	tk_costs costs = tk_result_costs(result, order);
	if (report->json) {
		put_json(report, result, &costs);
	} else {
		tk_put_heading(report, result, result->total);
		put_groups(report, result, &costs);
		tk_put_costs(report, result, &costs);
		tk_put_hidden_rows(report, costs.count, "function");
		tk_put_unnamed_warning(report, result);
	}
	free(costs.items);
}
