// The rows of a call tree as the user has opened it.
#include "report/api/heaviest.h"
#include "report/api/shapes.h"

enum {
	// Browsers cannot scroll through many more.
	MOST_OPENED_ROWS = 400000,
};

struct row {
	uint32_t node;
	bool open;
};

struct rows {
	TK_ARRAY(struct row) all;
	bool cut;
};

// For each node, the number of the last step that named it. Steps count from 1, and a later one
// overrides an earlier one.
struct marks {
	struct tk_map own; // Of "open" and "close": twice the number, plus 1 for "open".
	struct tk_map all; // Of "open-all".
};

static uint32_t mark_of(const struct tk_map *marks, uint32_t node)
{
	uint32_t mark = tk_map_get(marks, node);
	return mark == TK_NONE ? 0 : mark;
}

static void apply_step(struct tk_view *view, struct marks *marks, struct tk_step step,
		       uint32_t number)
{
	// If a new range or search has removed the node, those of its ancestors that remain are
	// still opened.
	const struct tk_paths *paths = &view->api->paths;
	if (step.kind == TK_STEP_REVEAL && tk_paths_have(paths, step.path)) {
		tk_view_find(view, step.path);
		for (uint32_t path = step.path; path != TK_PATH_TOP;) {
			path = tk_paths_parent(paths, path);
			uint32_t ancestor = tk_map_get(&view->node_of_path, path);
			if (ancestor != TK_NONE)
				*tk_map_slot(&marks->own, ancestor) = 2 * number + 1;
		}
		return;
	}
	uint32_t node = tk_view_find(view, step.path);
	if (node == TK_NONE)
		return;
	if (step.kind == TK_STEP_OPEN_ALL)
		*tk_map_slot(&marks->all, node) = number;
	else
		*tk_map_slot(&marks->own, node) = 2 * number + (step.kind == TK_STEP_OPEN);
}

// Siblings that have yet to be listed, and the last "open-all" above them.
struct level {
	struct tk_children left;
	uint32_t all;
};

static void list_rows(struct tk_view *view, const struct marks *marks, struct rows *rows)
{
	TK_ARRAY(struct level) levels = {0};
	TK_PUSH(levels, {tk_view_children(view, TK_TREE_TOP), mark_of(&marks->all, TK_TREE_TOP)});
	while (levels.count) {
		struct level *level = &levels.items[levels.count - 1];
		if (!level->left.count--) {
			levels.count--;
			continue;
		}
		uint32_t node = level->left.first++;
		uint32_t all = TK_MAX(level->all, mark_of(&marks->all, node));
		uint32_t own = mark_of(&marks->own, node);
		bool by_all = all > own / 2;
		bool open = (by_all || own % 2) && tk_view_node(view, node).has_children;
		if (open && by_all && rows->all.count >= MOST_OPENED_ROWS) {
			rows->cut = true;
			open = own % 2;
		}
		TK_PUSH(rows->all, {node, open});
		if (open)
			TK_PUSH(levels, {tk_view_children(view, node), all});
	}
	free(levels.items);
}

static void destroy_rows(void *value)
{
	struct rows *rows = value;
	free(rows->all.items);
	free(rows);
}

static const struct rows *rows_of(struct tk_view *view, const struct tk_request *request,
				  uint32_t match)
{
	TK_AUTO(buffer) struct tk_buffer key = {0};
	tk_buffer_printf(&key, "%u ", request->levels);
	for (size_t i = 0; i < request->steps.count; i++)
		tk_buffer_printf(&key, "%d,%u;", request->steps.items[i].kind,
				 request->steps.items[i].path);
	struct rows *rows = tk_cache_get(&view->rows, &key);
	if (rows)
		return rows;

	struct marks marks = {0};
	if (request->levels != TK_NONE) {
		uint32_t end = tk_view_heaviest(view, TK_TREE_TOP, request->levels);
		apply_step(view, &marks, (struct tk_step){TK_STEP_REVEAL, end}, 1);
		apply_step(view, &marks, (struct tk_step){TK_STEP_REVEAL, match}, 1);
		// A root opens even if it does most of the work itself.
		uint32_t root = tk_view_heaviest(view, TK_TREE_TOP, 1);
		if (request->levels > 1)
			apply_step(view, &marks, (struct tk_step){TK_STEP_OPEN, root}, 1);
	}
	for (uint32_t i = 0; i < request->steps.count; i++)
		apply_step(view, &marks, request->steps.items[i], i + 2);
	rows = TK_NEW(struct rows, 1);
	list_rows(view, &marks, rows);
	tk_map_release(&marks.own);
	tk_map_release(&marks.all);
	tk_cache_put(&view->rows, &key, rows, destroy_rows, 1);
	return rows;
}

static void put_row(struct tk_json *json, struct tk_view *view, struct row row)
{
	struct tk_item item = tk_view_node(view, row.node);
	struct tk_children siblings = tk_view_children(view, item.parent);
	tk_json_object(json, NULL);
	tk_api_put_frame(json, tk_view_function(view, item.shown.function), item.shown);
	tk_api_put_cost(json, view, &item, false);
	tk_json_integer(json, "node", tk_view_path(view, row.node));
	tk_json_integer(json, "parent", tk_view_path(view, item.parent));
	tk_json_integer(json, "depth", item.depth);
	if (item.has_children)
		tk_json_bool(json, "open", row.open);
	else
		tk_json_text(json, "open", NULL);
	tk_json_integer(json, "position", row.node - siblings.first + 1);
	tk_json_integer(json, "siblings", siblings.count);
	tk_json_end_object(json);
}

static uint32_t row_of_node(const struct rows *rows, uint32_t node)
{
	for (uint32_t i = 0; node != TK_NONE && i < rows->all.count; i++)
		if (rows->all.items[i].node == node)
			return i;
	return TK_NONE;
}

struct tokay_error *tk_api_tree(struct tk_api *api, const struct tk_request *request,
				struct tk_json *json)
{
	struct tk_view *view;
	TK_TRY(tk_view_open(api, request, &view));
	uint32_t match = tk_view_first_match(view, request->wing ? NULL : request->query.search);
	const struct rows *rows = rows_of(view, request, match);

	tk_json_object(json, NULL);
	tk_api_put_totals(json, view);
	tk_json_integer(json, "row_count", (int64_t)rows->all.count);
	tk_json_array(json, "rows");
	for (size_t i = request->first; i < tk_request_page_end(request, rows->all.count); i++)
		put_row(json, view, rows->all.items[i]);
	tk_json_end_array(json);
	tk_api_put_index(json, "found", row_of_node(rows, tk_view_find(view, request->find)));
	tk_api_put_index(json, "match", row_of_node(rows, tk_view_find(view, match)));
	tk_json_bool(json, "cut", rows->cut);
	tk_json_end_object(json);
	return NULL;
}
