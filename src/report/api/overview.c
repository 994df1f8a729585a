// Where a query's self cost lies, by category and by function. This is much quicker than the
// function list, so the page can ask it with every query.
#include "analysis/costs.h"
#include "report/api/shapes.h"

struct tokay_error *tk_api_overview(struct tk_api *api, const struct tk_request *request,
				    struct tk_json *json)
{
	struct tk_view *view;
	TK_TRY(tk_view_open_plain(api, request, &view));
	struct tk_category_cost categories[TK_MOST_CATEGORIES] = {0};
	tk_result_categories(view->result, categories);
	tk_json_object(json, NULL);
	tk_api_put_totals(json, view);
	tk_api_put_categories(json, categories);

	tk_costs hottest = tk_result_hottest(view->result, request->count);
	tk_json_array(json, "hottest");
	for (size_t i = 0; i < hottest.count; i++) {
		struct tk_cost cost = hottest.items[i];
		tk_json_object(json, NULL);
		tk_api_put_frame(json, tk_view_function(view, cost.function),
				 tk_view_item_of_cost(view, cost).shown);
		tk_json_number(json, "self", cost.self);
		tk_json_end_object(json);
	}
	free(hottest.items);
	tk_json_end_array(json);
	tk_json_end_object(json);
	return NULL;
}
