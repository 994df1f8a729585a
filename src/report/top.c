// The function list.
#include "report/top.h"

#include "report/heading.h"

void tk_put_costs(const struct tk_report *report, const struct tk_result *result,
		  const tk_costs *costs)
{
	static const struct tk_column columns[] = {
		{"Self"},
		{""},
		{"Total"},
		{""},
		{"Function", TK_COLUMN_FUNCTION},
		{"In", TK_COLUMN_TEXT},
		{0},
	};
	TK_AUTO(grid) struct tk_grid grid = {.columns = columns};
	for (size_t i = 0; i < costs->count && i < report->limit; i++) {
		const struct tk_cost *cost = &costs->items[i];
		struct tk_function function = tk_function(result->profile, cost->function);
		tk_grid_cost(&grid, result->selection, cost->self, result->total);
		tk_grid_cost(&grid, result->selection, cost->total, result->total);
		tk_grid_add(&grid, tk_category_ink(result->profile, cost->category), function.name);
		tk_grid_place(&grid, result->profile, function);
	}
	tk_grid_put(report->out, &grid, report->style);
}

static void put_json(const struct tk_report *report, const struct tk_result *result,
		     const tk_costs *costs)
{
	struct tk_json json = tk_json_open_report(report, result, result->total);
	tk_json_array(&json, "functions");
	for (size_t i = 0; i < costs->count && i < report->limit; i++) {
		const struct tk_cost *cost = &costs->items[i];
		tk_json_object(&json, NULL);
		tk_json_function(&json, tk_function(result->profile, cost->function),
				 tk_category_name(result->profile, cost->category));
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
		tk_put_costs(report, result, &costs);
		tk_put_hidden_rows(report, costs.count, "function");
		tk_put_unnamed_warning(report, result);
	}
	free(costs.items);
}
