// The heaviest path of a tree, and where on it the search has its match.
#include "report/api/heaviest.h"

#include "analysis/most_changed.h"
#include "base/casefold.h"
#include "base/trim.h"
#include "report/api/shapes.h"

// The node's heaviest child. TK_NONE if it has none, or if its self cost is larger than that
// child's total.
static uint32_t next_on_path(struct tk_view *view, uint32_t node)
{
	struct tk_children children = tk_view_children(view, node);
	if (!children.count)
		return TK_NONE;
	bool outweighed = node != TK_TREE_TOP && !view->inverted && !view->diff &&
			  tk_view_node(view, node).self > tk_view_node(view, children.first).total;
	return outweighed ? TK_NONE : children.first;
}

static bool has_text(struct tk_function function, const char *folded)
{
	TK_AUTO(buffer) struct tk_buffer scratch = {0};
	return strstr(tk_casefold(&scratch, function.name), folded) ||
	       strstr(tk_casefold(&scratch, function.file), folded) ||
	       strstr(tk_casefold(&scratch, function.library_name), folded);
}

// Only the search's last comma-separated part is looked for, since the user is typing that one.
uint32_t tk_view_first_match(struct tk_view *view, const char *search)
{
	if (!search || view->inverted)
		return TK_NONE;
	TK_AUTO(buffer) struct tk_buffer folded = {0};
	const char *comma = strrchr(search, ',');
	tk_casefold(&folded, comma ? comma + 1 : search);
	const char *part = tk_trim(folded.data);
	for (uint32_t node = TK_TREE_TOP; *part && (node = next_on_path(view, node)) != TK_NONE;)
		if (has_text(tk_view_function(view, tk_view_node(view, node).shown.function), part))
			return tk_view_path(view, node);
	return TK_NONE;
}

uint32_t tk_view_heaviest(struct tk_view *view, uint32_t node, uint32_t levels)
{
	// Callers that both sides share have the same total on each, whatever has changed below
	// them. So the path is found from its end.
	uint32_t end =
		view->diff && !view->inverted ? tk_diff_most_changed(view->diff, node) : TK_NONE;
	if (end != TK_NONE) {
		// The top lies one level above depth 0, which wraps round to UINT32_MAX.
		uint32_t depth = node == TK_TREE_TOP ? UINT32_MAX : tk_view_node(view, node).depth;
		while (end != node && tk_view_node(view, end).depth - depth > levels)
			end = tk_view_node(view, end).parent;
		return tk_view_path(view, end);
	}
	for (uint32_t next; levels-- && (next = next_on_path(view, node)) != TK_NONE;)
		node = next;
	return tk_view_path(view, node);
}

struct tokay_error *tk_api_heaviest(struct tk_api *api, const struct tk_request *request,
				    struct tk_json *json)
{
	struct tk_view *view;
	TK_TRY(tk_view_open(api, request, &view));
	uint32_t node = tk_view_find(view, request->node);
	tk_json_object(json, NULL);
	tk_json_integer(json, "node",
			node == TK_NONE ? request->node
					: tk_view_heaviest(view, node, request->levels));
	tk_json_end_object(json);
	return NULL;
}
