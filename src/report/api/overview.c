// Where a query's self cost lies, by category and by function. Unlike the function list, which
// needs totals, this takes only a pass over the leaves, so the page can ask it with every query.
#include "report/api/shapes.h"

struct own_cost {
	double self;
	struct tk_leaf heaviest; // It gives the function its category.
};

static void put_hottest(struct tk_json *json, const struct tk_view *view, struct own_cost *costs,
			uint32_t count)
{
	uint32_t functions = tk_function_count(view->file->profile);
	tk_json_array(json, "hottest");
	while (count-- && functions) {
		uint32_t best = 0;
		for (uint32_t i = 1; i < functions; i++)
			best = costs[i].self > costs[best].self ? i : best;
		if (costs[best].self <= 0)
			break;
		tk_json_object(json, NULL);
		tk_api_put_frame(json, tk_view_function(view, best),
				 tk_shown_of_row(view->result, costs[best].heaviest.row));
		tk_json_number(json, "self", costs[best].self);
		tk_json_end_object(json);
		costs[best].self = 0;
	}
	tk_json_end_array(json);
}

struct tokay_error *tk_api_overview(struct tk_api *api, const struct tk_request *request,
				    struct tk_json *json)
{
	struct tk_view *view;
	TK_TRY(tk_view_open_plain(api, request, &view));
	const struct tk_result *result = view->result;
	struct tk_category_cost categories[TK_API_CATEGORIES] = {0};
	TK_AUTO(free)
	struct own_cost *costs = TK_NEW(struct own_cost, tk_function_count(result->profile));
	for (size_t i = 0; i < result->leaf_count; i++) {
		struct tk_leaf leaf = result->leaves[i];
		struct tk_category_cost *category = &categories[result->rows.category[leaf.row]];
		category->self = category->total += leaf.weight;
		struct own_cost *cost = &costs[result->rows.function[leaf.row]];
		cost->self += leaf.weight;
		if (leaf.weight > cost->heaviest.weight)
			cost->heaviest = leaf;
	}
	tk_json_object(json, NULL);
	tk_api_put_totals(json, view);
	tk_api_put_categories(json, categories);
	put_hottest(json, view, costs, request->count);
	tk_json_end_object(json);
	return NULL;
}
