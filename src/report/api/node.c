// What the sidebar and the menus say about one node or function, and the ways to name a view.
#include "analysis/selector.h"
#include "analysis/timeline/members.h"
#include "report/api/functions.h"
#include "report/api/shapes.h"

enum {
	KEPT_WHOLES = 2,
};

static bool *rows_with(const struct tk_result *result, uint32_t function)
{
	TK_AUTO(free) bool *flags = TK_NEW(bool, tk_function_count(result->profile));
	flags[function] = true;
	return tk_rows_containing(&result->rows, flags);
}

// Much quicker than the whole function list. `shown` is left alone if no row has the function.
static struct tk_item cost_of_function(const struct tk_result *result, struct tk_shown shown)
{
	TK_AUTO(free) bool *contains = rows_with(result, shown.function);
	struct tk_item item = {.shown = shown};
	uint32_t example = TK_NONE;
	for (size_t i = 0; i < result->leaf_count; i++) {
		struct tk_leaf leaf = result->leaves[i];
		if (!contains[leaf.row])
			continue;
		example = leaf.row;
		item.total += leaf.weight;
		item.self += result->rows.function[leaf.row] == shown.function ? leaf.weight : 0;
	}
	for (; example != TK_NONE; example = result->rows.parent[example])
		if (result->rows.function[example] == shown.function)
			item.shown = tk_shown_of_row(result, example);
	return item;
}

static void destroy_result(void *result)
{
	tk_result_destroy(result);
}

// The same states and value, with nothing else left out.
static struct tokay_error *whole_of(struct tk_api *api, const struct tk_request *request,
				    struct tk_result **out)
{
	struct tk_query query = {.states = request->query.states, .value = request->query.value};
	TK_AUTO(buffer) struct tk_buffer key = {0};
	tk_buffer_printf(&key, "%u ", request->file);
	tk_query_put_url(&key, &query);
	*out = tk_cache_get(&api->wholes, &key);
	if (*out)
		return NULL;
	// Not through the file's analysis, which would forget the sums of the user's selection.
	TK_TRY(tk_result_create(api->files[request->file].profile, &query, out));
	tk_cache_put(&api->wholes, &key, *out, destroy_result, KEPT_WHOLES);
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
	if (!view->diff)
		return;
	// Its texts are those of the later profile, if that has it.
	const struct tk_profile *later = view->file->profile;
	bool shared = function.kind == TK_FUNCTION_REAL &&
		      function.index < later->funcs.rows.count &&
		      tk_function(later, function.index).name == function.name;
	tk_api_put_index(json, "later", shared ? function.index : TK_NONE);
}

// The function's costs in a difference are those of the query, as it has no whole profile.
static struct tokay_error *put_function(struct tk_json *json, const char *key, struct tk_view *view,
					const struct tk_request *request, struct tk_shown shown)
{
	struct tk_item item, whole_item;
	double whole_total = view->total;
	if (view->diff) {
		if (!tk_view_function_item(view, shown.function, &item))
			return tk_error_usage("there is no function %u", shown.function);
		whole_item = item;
	} else {
		struct tk_result *whole;
		TK_TRY(whole_of(view->api, request, &whole));
		whole_item = cost_of_function(whole, shown);
		whole_total = whole->total;
		item = cost_of_function(view->result, whole_item.shown);
	}

	struct tk_function function = tk_view_function(view, shown.function);
	tk_json_object(json, key);
	tk_api_put_frame(json, function, key ? shown : item.shown);
	tk_api_put_cost(json, view, &item, true);
	tk_json_text(json, "file", function.file);
	tk_json_integer(json, "line", function.line);
	put_selectors(json, view, shown.function);
	put_whole(json, &whole_item, whole_total);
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
	struct tk_shown shown = {request->func, view->file->profile->default_category};
	return put_function(json, NULL, view, request, shown);
}

static void add_shares(struct tk_view *view, const struct tk_item *node, struct tk_members members,
		       struct tk_category_cost *shares)
{
	const struct tk_result *result = view->result;
	TK_AUTO(free)
	bool *in_group = members.group == TK_NONE ? NULL : rows_with(result, members.group);
	const uint32_t *depths = view->inverted || node->self == 0 ? NULL : tk_view_depths(view);
	for (size_t i = 0; i < result->leaf_count; i++) {
		struct tk_leaf leaf = result->leaves[i];
		if (!members.rows[tk_result_row(result, leaf.stack)] ||
		    (in_group && !in_group[leaf.row]))
			continue;
		struct tk_category_cost *share = &shares[result->rows.category[leaf.row]];
		share->total += leaf.weight;
		if (view->inverted ? !node->depth : depths && depths[leaf.row] == node->depth)
			share->self += leaf.weight;
	}
}

static void put_categories(struct tk_json *json, struct tk_view *view, const struct tk_item *node,
			   struct tk_members members)
{
	struct tk_category_cost shares[TK_API_CATEGORIES] = {0};
	if (members.rows)
		add_shares(view, node, members, shares);
	tk_api_put_categories(json, shares);
}

static bool only_runs(const struct tk_selection *selection)
{
	for (size_t i = 0; i < selection->profile->threads.count; i++)
		if (selection->threads[i] && selection->profile->threads.items[i].samples.state)
			return false;
	return true;
}

static void add_state_weights(const struct tk_result *result, struct tk_members members,
			      double weights[TK_STATE_COUNT])
{
	for (uint32_t thread = 0; thread < result->profile->threads.count; thread++) {
		struct tk_pieces pieces = tk_selection_pieces(result->selection, thread);
		pieces.states = tk_group_states(result, members.group, thread);
		for (struct tk_piece piece; pieces.states && tk_pieces_next(&pieces, &piece);) {
			uint32_t row = tk_result_row(result, piece.sample.stack);
			if (row != TK_NONE && members.rows[row])
				weights[piece.sample.state] += piece.weight;
		}
	}
}

static void put_states(struct tk_json *json, const struct tk_view *view, const struct tk_item *node,
		       struct tk_members members)
{
	double ns[TK_STATE_COUNT] = {0};
	if (only_runs(view->result->selection))
		ns[TK_RUNNING] = node->total;
	else if (members.rows)
		add_state_weights(view->result, members, ns);
	for (int state = 0; state < TK_STATE_COUNT; state++)
		ns[state] *= tk_result_ns_per_unit(view->result);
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
	TK_AUTO(members) struct tk_members members = {0};
	if (!view->diff)
		members = tk_members_of_path(view->result, &api->paths, request->node,
					     view->inverted);
	tk_json_object(json, NULL);
	tk_api_put_cost(json, view, &item, false);
	tk_json_integer(json, "depth", item.depth);
	tk_json_integer(json, "parent", tk_view_path(view, item.parent));
	put_key_and_path(json, view, node);
	put_categories(json, view, &item, members);
	put_states(json, view, &item, members);

	// A wing's own result is cut at its root, so the function's costs come from the query's.
	if (request->wing)
		TK_TRY(tk_view_open_plain(api, request, &view));
	TK_TRY(put_function(json, "function", view, request, item.shown));
	tk_json_end_object(json);
	return NULL;
}

struct tokay_error *tk_api_locate(struct tk_api *api, const struct tk_request *request,
				  struct tk_json *json)
{
	struct tk_view *view;
	TK_TRY(tk_view_open(api, request, &view));
	uint32_t path = TK_PATH_TOP;
	for (const char *at = request->key; *at && path != TK_NONE; at += *at == '.') {
		size_t digits = strspn(at, "0123456789abcdef");
		if (!digits || digits > 8)
			return tk_error_usage("key: '%.40s' is not a node's key", request->key);
		path = tk_paths_child(&api->paths, path, (uint32_t)strtoul(at, NULL, 16));
		if (tk_view_find(view, path) == TK_NONE)
			path = TK_NONE;
		at += digits;
	}
	tk_json_object(json, NULL);
	tk_api_put_index(json, "node", path);
	tk_json_end_object(json);
	return NULL;
}

static void put_word(struct tk_buffer *line, const char *word)
{
	tk_buffer_byte(line, ' ');
	tk_put_shell_word(line, word);
}

struct tokay_error *tk_api_command(struct tk_api *api, const struct tk_request *request,
				   struct tk_json *json)
{
	TK_AUTO(buffer) struct tk_buffer line = {0};
	const struct tk_api_file *file = &api->files[request->file];
	struct tk_query query = request->query;
	tk_buffer_text(&line, request->compares ? "tokay diff"
			      : request->wing   ? "tokay butterfly"
						: "tokay tree");
	if (request->compares)
		put_word(&line, api->files[0].name);
	put_word(&line, file->name);
	if (request->compares)
		tk_buffer_text(&line, request->absolute ? " --tree --absolute" : " --tree");
	if (request->wing) {
		TK_TRY(tk_api_check_function(api, request));
		TK_AUTO(buffer) struct tk_buffer selector = {0};
		tk_put_selector(&selector, file->profile, request->func);
		put_word(&line, tk_buffer_string(&selector));
		query.invert = false;
	}
	query.no_demangle = api->first_query.no_demangle;
	tk_query_put_flags(&line, &query);

	tk_json_object(json, NULL);
	tk_json_text(json, "command", tk_buffer_string(&line));
	tk_json_end_object(json);
	return NULL;
}
