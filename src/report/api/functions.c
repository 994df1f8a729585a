// The function list of a view, sorted and paged.
#include "report/api/functions.h"

#include "analysis/costs.h"
#include "report/api/shapes.h"

enum order {
	BY_SELF,
	BY_TOTAL,
	BY_NAME,
};

struct row {
	struct tk_item item;
	const char *name;
	double size; // What it is sorted by, before its name.
	double second_size;
};

struct list {
	TK_ARRAY(struct row) rows;
	uint32_t order; // TK_NONE until it is sorted.
};

static void destroy_list(void *value)
{
	struct list *list = value;
	free(list->rows.items);
	free(list);
}

static void fill(struct tk_view *view, struct list *list)
{
	if (view->diff) {
		tk_diff_entries entries = tk_diff_functions(view->diff);
		for (size_t i = 0; i < entries.count; i++)
			TK_PUSH(list->rows, {tk_view_item_of_change(view, &entries.items[i])});
		free(entries.items);
		return;
	}
	uint32_t count = tk_function_count(view->file->profile);
	tk_costs costs = tk_result_costs_as(view->result, NULL, count);
	for (size_t i = 0; i < costs.count; i++)
		TK_PUSH(list->rows, {tk_view_item_of_cost(view, costs.items[i])});
	free(costs.items);
}

static struct list *list_of(struct tk_view *view)
{
	TK_AUTO(buffer) struct tk_buffer key = {0};
	struct list *list = tk_cache_get(&view->functions, &key);
	if (!list) {
		list = TK_NEW(struct list, 1);
		list->order = TK_NONE;
		fill(view, list);
		tk_cache_put(&view->functions, &key, list, destroy_list, 1);
	}
	return list;
}

static int compare_rows(const void *a, const void *b)
{
	const struct row *x = a, *y = b;
	if (x->size != y->size)
		return x->size > y->size ? -1 : 1;
	if (x->second_size != y->second_size)
		return x->second_size > y->second_size ? -1 : 1;
	int order = strcmp(x->name, y->name);
	return order ? order : x->item.shown.function < y->item.shown.function ? -1 : 1;
}

static void sort(const struct tk_view *view, struct list *list, enum order order)
{
	if (list->order == order || !list->rows.count)
		return;
	for (size_t i = 0; i < list->rows.count; i++) {
		struct row *row = &list->rows.items[i];
		double self = fabs(view->diff ? row->item.self_change.percent : row->item.self);
		double total = fabs(view->diff ? row->item.total_change.percent : row->item.total);
		row->name = tk_view_function(view, row->item.shown.function).name;
		row->size = order == BY_SELF ? self : order == BY_TOTAL ? total : 0;
		row->second_size = order == BY_SELF ? total : order == BY_TOTAL ? self : 0;
	}
	qsort(list->rows.items, list->rows.count, sizeof *list->rows.items, compare_rows);
	list->order = order;
}

static uint32_t row_of_function(const struct list *list, uint32_t function)
{
	for (uint32_t i = 0; i < list->rows.count; i++)
		if (list->rows.items[i].item.shown.function == function)
			return i;
	return TK_NONE;
}

bool tk_view_function_item(struct tk_view *view, uint32_t function, struct tk_item *out)
{
	const struct list *list = list_of(view);
	uint32_t row = row_of_function(list, function);
	if (row != TK_NONE)
		*out = list->rows.items[row].item;
	return row != TK_NONE;
}

struct tokay_error *tk_api_functions(struct tk_api *api, const struct tk_request *request,
				     struct tk_json *json)
{
	static const char *const orders[] = {"self", "total", "name", NULL};
	uint32_t order;
	TK_TRY(tk_error_within(tk_request_choice(request->sort, orders, &order), "sort"));
	struct tk_view *view;
	TK_TRY(tk_view_open_plain(api, request, &view));
	struct list *list = list_of(view);
	sort(view, list, order);

	tk_json_object(json, NULL);
	tk_api_put_totals(json, view);
	tk_json_integer(json, "row_count", (int64_t)list->rows.count);
	tk_json_array(json, "rows");
	for (size_t i = request->first; i < tk_request_page_end(request, list->rows.count); i++) {
		const struct tk_item *item = &list->rows.items[i].item;
		tk_json_object(json, NULL);
		tk_api_put_frame(json, tk_view_function(view, item->shown.function), item->shown);
		tk_api_put_cost(json, view, item, true);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
	tk_api_put_index(json, "found", row_of_function(list, request->find));
	tk_json_end_object(json);
	return NULL;
}
