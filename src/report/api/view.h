// One interface to the three kinds of tree that a request can name: a query's, the callers or
// callees of a function, and a difference. The last few are kept, with what the endpoints derive
// from them.
#pragma once

#include "analysis/diff.h"
#include "report/api/api_internal.h"

// A function as it is shown.
struct tk_shown {
	uint32_t function;
	uint8_t category;
	bool inlined;
};

// A node, or a row of the function list.
struct tk_item {
	struct tk_shown shown;
	uint32_t parent;
	uint32_t depth;
	bool has_children;
	double total;
	double self;
	// In a difference only.
	struct tk_change total_change;
	struct tk_change self_change;
};

struct tk_view {
	struct tk_api *api;
	const struct tk_api_file *file;
	const struct tk_result *result; // In a difference, the later side's.
	struct tk_tree *tree;           // Made when first needed.
	struct tk_diff *diff;
	bool inverted;
	bool absolute;
	// What the totals are of: for a wing, the whole query's result, and otherwise `result`.
	const struct tk_result *whole_result;
	const struct tk_query *query; // That of `whole_result`.
	struct tk_cache *totals;      // Shared by the plain and the inverted view.

	struct tk_map node_of_path;
	struct tk_map path_of_node;
	uint32_t *depths;
	// What the endpoints have worked out from it.
	struct tk_cache rows;
	struct tk_cache flame;
	struct tk_cache functions;
	struct tk_cache stack_chart;
	struct tk_cache listings;
	struct tk_cache costs;
	struct tk_cache waits;
};

// The view lasts until another is opened.
TK_MUST_USE struct tokay_error *tk_view_open(struct tk_api *api, const struct tk_request *request,
					     struct tk_view **out);
// The same, as if the request had no wing and did not invert.
TK_MUST_USE struct tokay_error *
tk_view_open_plain(struct tk_api *api, const struct tk_request *request, struct tk_view **out);

// The result that says which stacks the request's transforms and search keep; NULL if it has none.
// It lasts as a view does.
TK_MUST_USE struct tokay_error *tk_api_stack_filter(struct tk_api *api,
						    const struct tk_request *request,
						    const struct tk_result **out);

// Nodes are numbered as in analysis/tree.h.
struct tk_item tk_view_node(struct tk_view *view, uint32_t node);
struct tk_children tk_view_children(struct tk_view *view, uint32_t node);

// TK_NONE if the view has no such node, or there is no such path.
uint32_t tk_view_find(struct tk_view *view, uint32_t path);
uint32_t tk_view_path(struct tk_view *view, uint32_t node);

struct tk_function tk_view_function(const struct tk_view *view, uint32_t function);
struct tk_item tk_view_item_of_change(const struct tk_view *view,
				      const struct tk_diff_entry *entry);
struct tk_item tk_view_item_of_cost(const struct tk_view *view, struct tk_cost cost);
struct tk_shown tk_shown_of_row(const struct tk_result *result, uint32_t row);

// tk_rows_depths() of the view's result.
const uint32_t *tk_view_depths(struct tk_view *view);

// Fails unless the request's file has its `func`.
TK_MUST_USE struct tokay_error *tk_api_check_function(const struct tk_api *api,
						      const struct tk_request *request);
