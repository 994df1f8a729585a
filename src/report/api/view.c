// One interface to a query's tree, a function's callers or callees, and a difference.
#include "report/api/view.h"

#include "analysis/butterfly.h"
#include "analysis/inlining.h"
#include "analysis/selector.h"

enum {
	// Each holds tens of bytes for each of the profile's stacks.
	KEPT_RUNS = 4,
};

// What running a query gave: a result, a butterfly or a difference. The plain and the inverted tree
// share one result, so that inverting is cheap.
struct query_run {
	struct tk_result *result;
	struct tk_butterfly *butterfly;
	struct tk_diff *diff;
	struct tk_view *views[2]; // Plain and inverted.
	struct tk_query query;
	struct tk_cache totals;
};

static void destroy_view(struct tk_view *view, bool owns_tree)
{
	if (!view)
		return;
	tk_cache_release(&view->rows);
	tk_cache_release(&view->flame);
	tk_cache_release(&view->functions);
	tk_cache_release(&view->stack_chart);
	tk_cache_release(&view->listings);
	tk_cache_release(&view->costs);
	tk_cache_release(&view->waits);
	tk_map_release(&view->node_of_path);
	tk_map_release(&view->path_of_node);
	free(view->depths);
	if (owns_tree)
		tk_tree_destroy(view->tree);
	free(view);
}

static void destroy_query_run(void *value)
{
	struct query_run *run = value;
	for (size_t i = 0; i < TK_COUNT(run->views); i++)
		destroy_view(run->views[i], run->result);
	tk_cache_release(&run->totals);
	tk_query_release(&run->query);
	tk_result_destroy(run->result);
	tk_butterfly_destroy(run->butterfly);
	tk_diff_destroy(run->diff);
	free(run);
}

struct tokay_error *tk_api_check_function(const struct tk_api *api,
					  const struct tk_request *request)
{
	if (request->func >= tk_function_count(api->files[request->file].profile))
		return tk_error_usage("there is no function %u", request->func);
	return NULL;
}

static struct tokay_error *run_query(struct tk_api *api, const struct tk_request *request,
				     struct query_run *out)
{
	const struct tk_api_file *file = &api->files[request->file];
	if (request->compares) {
		struct tk_query before = request->before;
		before.invert = request->query.invert;
		struct tk_analysis *analyses[] = {api->files[request->before_file].analysis,
						  file->analysis};
		const struct tk_query *queries[] = {&before, &request->query};
		return tk_diff_create(analyses, queries, request->absolute, &out->diff);
	}
	if (!request->wing)
		return tk_analysis_run(file->analysis, &request->query, &out->result);
	TK_TRY(tk_api_check_function(api, request));
	TK_AUTO(buffer) struct tk_buffer selector = {0};
	tk_put_selector(&selector, file->profile, request->func);
	return tk_butterfly_create(file->analysis, &request->query, tk_buffer_string(&selector),
				   &out->butterfly);
}

static struct tokay_error *find_query_run(struct tk_api *api, const struct tk_request *request,
					  struct query_run **out)
{
	TK_AUTO(buffer) struct tk_buffer key = {0};
	tk_buffer_printf(&key, "%u %u ", request->file, request->wing ? request->func : TK_NONE);
	tk_query_put_url(&key, &request->query);
	if (request->compares) {
		tk_buffer_printf(&key, " %u %d ", request->before_file, request->absolute);
		tk_query_put_url(&key, &request->before);
	}
	*out = tk_cache_get(&api->runs, &key);
	if (*out)
		return NULL;

	TK_AUTO(free) struct query_run *run = TK_NEW(struct query_run, 1);
	TK_TRY(run_query(api, request, run));
	run->query = tk_query_copy(&request->query);
	*out = TK_TAKE(run);
	tk_cache_put(&api->runs, &key, *out, destroy_query_run, KEPT_RUNS);
	return NULL;
}

static void attach(struct tk_view *view, struct query_run *run)
{
	const struct tk_butterfly *butterfly = run->butterfly;
	if (butterfly) {
		view->result =
			view->inverted ? butterfly->callers_result : butterfly->callees_result;
		view->tree = view->inverted ? butterfly->callers : butterfly->callees;
	} else if (run->diff) {
		view->diff = run->diff;
		view->result = tk_diff_result(run->diff, TK_AFTER);
	} else {
		view->result = run->result;
	}
	view->whole_result = butterfly ? butterfly->whole_result : view->result;
	view->query = &run->query;
	view->totals = &run->totals;
}

struct tokay_error *tk_view_open(struct tk_api *api, const struct tk_request *request,
				 struct tk_view **out)
{
	bool inverted = request->wing ? request->wing == TK_WING_CALLERS : request->query.invert;
	struct tk_request shared = *request;
	shared.query.invert = request->compares && inverted;
	struct query_run *run;
	TK_TRY(find_query_run(api, &shared, &run));

	struct tk_view **view = &run->views[inverted];
	if (!*view) {
		*view = TK_NEW(struct tk_view, 1);
		**view = (struct tk_view){.api = api,
					  .file = &api->files[request->file],
					  .inverted = inverted,
					  .absolute = request->absolute};
		attach(*view, run);
	}
	*out = *view;
	return NULL;
}

struct tokay_error *tk_view_open_plain(struct tk_api *api, const struct tk_request *request,
				       struct tk_view **out)
{
	struct tk_request plain = *request;
	plain.wing = TK_WING_NONE;
	plain.query.invert = false;
	return tk_view_open(api, &plain, out);
}

struct tokay_error *tk_api_stack_filter(struct tk_api *api, const struct tk_request *request,
					const struct tk_result **out)
{
	const struct tk_query *query = &request->query;
	bool filters = query->search || query->implementation;
	for (size_t i = 0; i < query->transforms.count; i++)
		filters |= query->transforms.items[i].kind != TK_DURING &&
			   query->transforms.items[i].kind != TK_OUTSIDE;
	struct tk_view *view = NULL;
	if (filters)
		TK_TRY(tk_view_open_plain(api, request, &view));
	*out = view ? view->result : NULL;
	return NULL;
}

struct tk_shown tk_shown_of_row(const struct tk_result *result, uint32_t row)
{
	return (struct tk_shown){result->rows.function[row], result->rows.category[row],
				 tk_row_is_inlined(result, row)};
}

static uint8_t category_named(const struct tk_profile *profile, const char *name)
{
	for (size_t i = 0; name && i < profile->categories.count; i++)
		if (!strcmp(tk_string(profile, profile->categories.items[i].name), name))
			return (uint8_t)i;
	return profile->default_category;
}

struct tk_item tk_view_item_of_change(const struct tk_view *view, const struct tk_diff_entry *entry)
{
	return (struct tk_item){
		.shown = {entry->function, category_named(view->file->profile, entry->category)},
		.parent = entry->parent,
		.depth = entry->depth,
		.has_children = entry->has_children,
		.total = entry->total.cost[TK_AFTER],
		.self = entry->self.cost[TK_AFTER],
		.total_change = entry->total,
		.self_change = entry->self,
	};
}

struct tk_item tk_view_item_of_cost(const struct tk_view *view, struct tk_cost cost)
{
	bool inlined = view->file->inlining[cost.function] == TK_INLINED;
	return (struct tk_item){.shown = {cost.function, cost.category, inlined},
				.total = cost.total,
				.self = cost.self};
}

// The tree is made on first use, since that takes a pass over all rows and some endpoints need
// none.
static struct tk_tree *tree_of(struct tk_view *view)
{
	if (!view->tree)
		view->tree = tk_tree_create(view->result, view->inverted);
	return view->tree;
}

struct tk_item tk_view_node(struct tk_view *view, uint32_t node)
{
	if (view->diff) {
		struct tk_diff_entry entry = tk_diff_node(view->diff, node);
		return tk_view_item_of_change(view, &entry);
	}
	struct tk_node row = tk_tree_node(tree_of(view), node);
	bool inlined = node != TK_TREE_TOP && tk_row_is_inlined(view->result, row.row);
	return (struct tk_item){.shown = {row.function, row.category, inlined},
				.parent = row.parent,
				.depth = row.depth,
				.has_children = row.has_children,
				.total = row.total,
				.self = row.self};
}

struct tk_children tk_view_children(struct tk_view *view, uint32_t node)
{
	return view->diff ? tk_diff_children(view->diff, node)
			  : tk_tree_children(tree_of(view), node);
}

struct tk_function tk_view_function(const struct tk_view *view, uint32_t function)
{
	return view->diff ? tk_diff_function(view->diff, function)
			  : tk_function(view->file->profile, function);
}

static uint32_t child_with(struct tk_view *view, uint32_t node, uint32_t function)
{
	struct tk_children children = tk_view_children(view, node);
	for (uint32_t child = children.first; child < children.first + children.count; child++)
		if (tk_view_node(view, child).shown.function == function)
			return child;
	return TK_NONE;
}

static void remember(struct tk_view *view, uint32_t node, uint32_t path)
{
	*tk_map_slot(&view->node_of_path, path) = node;
	*tk_map_slot(&view->path_of_node, node) = path;
}

uint32_t tk_view_find(struct tk_view *view, uint32_t path)
{
	const struct tk_paths *paths = &view->api->paths;
	if (!tk_paths_have(paths, path))
		return TK_NONE;
	tk_indexes unknown = {0};
	for (; path != TK_PATH_TOP && tk_map_get(&view->node_of_path, path) == TK_NONE;
	     path = tk_paths_parent(paths, path))
		TK_PUSH(unknown, path);

	uint32_t node = path == TK_PATH_TOP ? TK_TREE_TOP : tk_map_get(&view->node_of_path, path);
	while (unknown.count && node != TK_NONE) {
		path = unknown.items[--unknown.count];
		node = child_with(view, node, tk_paths_function(paths, path));
		if (node != TK_NONE)
			remember(view, node, path);
	}
	free(unknown.items);
	return node;
}

uint32_t tk_view_path(struct tk_view *view, uint32_t node)
{
	tk_indexes unknown = {0};
	for (; node != TK_TREE_TOP && tk_map_get(&view->path_of_node, node) == TK_NONE;
	     node = tk_view_node(view, node).parent)
		TK_PUSH(unknown, node);

	uint32_t path = node == TK_TREE_TOP ? TK_PATH_TOP : tk_map_get(&view->path_of_node, node);
	while (unknown.count) {
		node = unknown.items[--unknown.count];
		path = tk_paths_child(&view->api->paths, path,
				      tk_view_node(view, node).shown.function);
		remember(view, node, path);
	}
	free(unknown.items);
	return path;
}

const uint32_t *tk_view_depths(struct tk_view *view)
{
	if (!view->depths)
		view->depths = tk_rows_depths(&view->result->rows);
	return view->depths;
}
