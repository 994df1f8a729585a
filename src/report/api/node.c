// What the sidebar, the tooltips and the menus say about one node or function.
#include "analysis/costs.h"
#include "analysis/query_parts.h"
#include "analysis/selector.h"
#include "analysis/timeline/members.h"
#include "report/api/functions.h"
#include "report/api/shapes.h"

enum {
	KEPT_WHOLES = 2,
	KEPT_COSTS = 256,
};

static void destroy_result(void *result)
{
	tk_result_destroy(result);
}

static struct tokay_error *whole_of(struct tk_api *api, const struct tk_request *request,
				    uint32_t function, struct tk_result **out)
{
	const struct tk_profile *profile = api->files[request->file].profile;
	TK_AUTO(query) struct tk_query query = tk_whole_query(profile, &request->query, function);
	TK_AUTO(buffer) struct tk_buffer key = {0};
	tk_buffer_printf(&key, "%u ", request->file);
	tk_query_put_url(&key, &query);
	*out = tk_cache_get(&api->wholes, &key);
	if (*out)
		return NULL;
	// Not through the file's analysis, which would forget the sums of the user's selection.
	TK_TRY(tk_result_create(profile, &query, out));
	tk_cache_put(&api->wholes, &key, *out, destroy_result, KEPT_WHOLES);
	return NULL;
}

struct function_costs {
	struct tk_item in_view;
	struct tk_item in_whole;
	double whole_base;
};

// A difference has no whole profile, so there both costs are those of the query.
static struct tokay_error *find_costs(struct tk_view *view, const struct tk_request *request,
				      uint32_t function, struct function_costs *out)
{
	if (view->diff) {
		if (!tk_view_function_item(view, function, &out->in_view))
			return tk_error_usage("there is no function %u", function);
		out->in_whole = out->in_view;
		out->whole_base = view->result->percent_base;
		return NULL;
	}
	// A tooltip asks again each time that the pointer comes back to a function.
	TK_AUTO(buffer) struct tk_buffer key = {0};
	tk_buffer_printf(&key, "%u", function);
	struct function_costs *kept = tk_cache_get(&view->costs, &key);
	if (!kept) {
		struct tk_result *whole;
		TK_TRY(whole_of(view->api, request, function, &whole));
		struct tk_cost in_whole, in_view;
		bool in_profile = tk_result_cost_of(whole, function, &in_whole);
		bool shown = tk_result_cost_of(view->result, function, &in_view);
		kept = TK_NEW(struct function_costs, 1);
		*kept = (struct function_costs){tk_view_item_of_cost(view, in_view),
						{.total = in_whole.total, .self = in_whole.self},
						whole->percent_base};
		if (!shown && in_profile)
			kept->in_view.shown.category = in_whole.category;
		tk_cache_put(&view->costs, &key, kept, free, KEPT_COSTS);
	}
	*out = *kept;
	return NULL;
}

static void put_whole(struct tk_json *json, const struct tk_item *item, double of)
{
	tk_json_object(json, "whole");
	tk_json_number(json, "total", item->total);
	tk_json_number(json, "self", item->self);
	tk_json_number(json, "of", of);
	tk_json_end_object(json);
}

// A function's id in the later profile of a difference, or TK_NONE. tk_diff_function() describes a
// function with that profile's own strings if it has the function, so their addresses tell.
static uint32_t id_in_later(const struct tk_view *view, struct tk_function function)
{
	const struct tk_profile *later = view->file->profile;
	uint32_t id = tk_function_id(later, function.kind, function.index);
	bool shared = id < tk_function_id(later, function.kind + 1, 0) &&
		      tk_function(later, id).name == function.name;
	return shared ? id : TK_NONE;
}

// Builds differ, so in a difference the name alone selects a function.
static void put_selectors(struct tk_json *json, const struct tk_view *view, uint32_t id)
{
	struct tk_function function = tk_view_function(view, id);
	TK_AUTO(buffer) struct tk_buffer selector = {0};
	if (view->diff)
		tk_buffer_text(&selector, function.name);
	else
		tk_put_selector(&selector, view->file->profile, id);
	tk_json_text(json, "selector", tk_buffer_string(&selector));
	tk_json_text(json, "library_selector", function.library_name);
	if (view->diff)
		tk_api_put_index(json, "later",
				 function.kind == TK_FUNCTION_REAL ? id_in_later(view, function)
								   : TK_NONE);
}

static void put_group(struct tk_json *json, const struct tk_view *view, uint32_t id)
{
	struct tk_function function = tk_view_function(view, id);
	if (function.kind < TK_FUNCTION_THREAD) {
		tk_json_text(json, "group", NULL);
		return;
	}
	tk_json_object(json, "group");
	id = view->diff ? id_in_later(view, function) : id;
	size_t count = 0;
	if (function.kind == TK_FUNCTION_STATE)
		tk_json_text(json, "state", tk_state_names[function.index]);
	else if (id != TK_NONE && view->result->thread_group)
		for (uint32_t thread = 0; thread < view->file->profile->threads.count; thread++) {
			if (view->result->thread_group[thread] != id)
				continue;
			if (!count++)
				tk_json_array(json, "threads");
			tk_json_integer(json, NULL, thread);
		}
	if (count)
		tk_json_end_array(json);
	tk_json_end_object(json);
}

// With a `node`, the function takes that node's category.
static struct tokay_error *put_function(struct tk_json *json, const char *key, struct tk_view *view,
					const struct tk_request *request, uint32_t id,
					const struct tk_item *node)
{
	struct function_costs costs;
	TK_TRY(find_costs(view, request, id, &costs));
	struct tk_function function = tk_view_function(view, id);
	tk_json_object(json, key);
	tk_api_put_frame(json, function, node ? node->shown : costs.in_view.shown);
	tk_api_put_cost(json, view, &costs.in_view, true);
	tk_json_text(json, "file", function.file);
	tk_json_integer(json, "line", function.line);
	put_selectors(json, view, id);
	put_group(json, view, id);
	put_whole(json, &costs.in_whole, costs.whole_base);
	tk_json_end_object(json);
	return NULL;
}

struct tokay_error *tk_api_function(struct tk_api *api, const struct tk_request *request,
				    struct tk_json *json)
{
	if (!request->compares)
		TK_TRY(tk_api_check_function(api, request));
	struct tk_view *view;
	TK_TRY(tk_view_open_plain(api, request, &view));
	return put_function(json, NULL, view, request, request->func, NULL);
}

// Its cost by category, and its time in each state. A difference has neither.
static void put_breakdown(struct tk_json *json, struct tk_view *view, uint32_t path,
			  const struct tk_item *node)
{
	struct tk_category_cost categories[TK_MOST_CATEGORIES] = {0};
	double ns[TK_STATE_COUNT] = {0};
	if (!view->diff) {
		TK_AUTO(members)
		struct tk_members members =
			tk_members_of_path(view->result, &view->api->paths, path, view->inverted);
		// In an inverted tree, a root's cost is all self cost, and no other node has any.
		const uint32_t *depths =
			view->inverted || !node->self ? NULL : tk_view_depths(view);
		tk_members_categories(view->result, members, depths,
				      node->self ? node->depth : TK_NONE, categories);
		tk_members_times(view->result, members, node->total, ns);
	}
	tk_api_put_categories(json, categories);
	tk_api_put_state_times(json, "state_ms", ns);
}

static void put_path_of_names(struct tk_buffer *out, const struct tk_view *view,
			      const uint32_t *functions, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct tk_function function = tk_view_function(view, functions[i]);
		if (function.kind >= TK_FUNCTION_THREAD)
			continue;
		if (out->size)
			tk_buffer_byte(out, ';');
		tk_put_path_name(out, function.name);
	}
}

// A key is the path's functions in hexadecimal, with dots between.
static void put_key_and_path(struct tk_json *json, struct tk_view *view, uint32_t node)
{
	size_t count = (size_t)tk_view_node(view, node).depth + 1;
	TK_AUTO(free) uint32_t *functions = TK_NEW(uint32_t, count);
	for (size_t i = count; i--; node = tk_view_node(view, node).parent)
		functions[i] = tk_view_node(view, node).shown.function;

	TK_AUTO(buffer) struct tk_buffer key = {0};
	for (size_t i = 0; i < count; i++)
		tk_buffer_printf(&key, "%s%x", i ? "." : "", functions[i]);
	TK_AUTO(buffer) struct tk_buffer path = {0};
	if (view->diff)
		put_path_of_names(&path, view, functions, count);
	else
		tk_put_path(&path, view->file->profile, functions, count);
	tk_json_text(json, "key", tk_buffer_string(&key));
	tk_json_text(json, "path", tk_buffer_string(&path));
}

struct tokay_error *tk_api_node(struct tk_api *api, const struct tk_request *request,
				struct tk_json *json)
{
	struct tk_view *view;
	TK_TRY(tk_view_open(api, request, &view));
	uint32_t node = tk_view_find(view, request->node);
	if (node == TK_NONE || node == TK_TREE_TOP) {
		tk_json_text(json, NULL, NULL);
		return NULL;
	}

	struct tk_item item = tk_view_node(view, node);
	tk_json_object(json, NULL);
	tk_api_put_cost(json, view, &item, false);
	tk_json_integer(json, "depth", item.depth);
	tk_json_integer(json, "parent", tk_view_path(view, item.parent));
	put_key_and_path(json, view, node);
	put_breakdown(json, view, request->node, &item);

	// A wing's own result is cut at its root, so the function's costs come from the query's.
	if (request->wing)
		TK_TRY(tk_view_open_plain(api, request, &view));
	TK_TRY(put_function(json, "function", view, request, item.shown.function, &item));
	tk_json_end_object(json);
	return NULL;
}
