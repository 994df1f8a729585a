// Finds a node from its key, or from its function.
#include "analysis/heaviest_path.h"
#include "report/api/functions.h"
#include "report/api/shapes.h"

// A key is the path's functions in hexadecimal, with dots between.
static struct tokay_error *path_of_key(struct tk_view *view, const char *key, uint32_t *out)
{
	*out = TK_PATH_TOP;
	for (const char *at = key; *at && *out != TK_NONE; at += *at == '.') {
		size_t digits = strspn(at, "0123456789abcdef");
		if (!digits || digits > 8)
			return tk_error_usage("key: '%.40s' is not a node's key", key);
		*out = tk_paths_child(&view->api->paths, *out, (uint32_t)strtoul(at, NULL, 16));
		if (tk_view_find(view, *out) == TK_NONE)
			*out = TK_NONE;
		at += digits;
	}
	return NULL;
}

// A difference numbers its functions in its own way, so there the name must do.
static uint32_t child_for(struct tk_view *view, uint32_t node, const struct tk_profile *profile,
			  uint32_t function)
{
	const char *name = tk_function(profile, function).name;
	struct tk_children children = tk_view_children(view, node);
	for (uint32_t child = children.first; child < children.first + children.count; child++) {
		uint32_t own = tk_view_node(view, child).shown.function;
		if (view->diff ? !strcmp(tk_view_function(view, own).name, name) : own == function)
			return child;
	}
	return TK_NONE;
}

// `name` is NULL to go by `function`.
static uint32_t heaviest_in(struct tk_view *view, const struct tk_result *result, const char *name,
			    uint32_t function)
{
	uint32_t count = tk_function_count(result->profile);
	TK_AUTO(free) bool *flags = TK_NEW(bool, count);
	for (uint32_t id = 0; id < count; id++)
		flags[id] = name ? !strcmp(tk_function(result->profile, id).name, name)
				 : id == function;
	tk_function_path path = tk_heaviest_path(result, flags, view->inverted);
	uint32_t node = path.count ? TK_TREE_TOP : TK_NONE;
	for (size_t i = 0; i < path.count && node != TK_NONE; i++)
		node = child_for(view, node, result->profile, path.items[i]);
	free(path.items);
	return node == TK_NONE ? TK_NONE : tk_view_path(view, node);
}

static uint32_t path_of_function(struct tk_view *view, const char *name, uint32_t function)
{
	if (!view->diff)
		return heaviest_in(view, view->result, name, function);
	struct tk_item item;
	if (!name && !tk_view_function_item(view, function, &item))
		return TK_NONE;
	name = name ? name : tk_view_function(view, function).name;
	uint32_t path = heaviest_in(view, view->result, name, TK_NONE);
	return path != TK_NONE
		       ? path
		       : heaviest_in(view, tk_diff_result(view->diff, TK_BEFORE), name, TK_NONE);
}

struct tokay_error *tk_api_locate(struct tk_api *api, const struct tk_request *request,
				  struct tk_json *json)
{
	if (!request->key && !request->name && request->func == TK_NONE)
		return tk_error_usage("the request needs 'key', 'name' or 'func'");
	struct tk_view *view;
	TK_TRY(tk_view_open(api, request, &view));
	uint32_t path;
	if (request->key)
		TK_TRY(path_of_key(view, request->key, &path));
	else
		path = path_of_function(view, request->name, request->func);
	tk_json_object(json, NULL);
	tk_api_put_index(json, "node", path);
	tk_json_end_object(json);
	return NULL;
}
