// The call tree, and the butterfly, which is two of them.
#include <math.h>

#include "analysis/inlining.h"
#include "report/branches.h"
#include "report/figures.h"
#include "report/heading.h"

struct view {
	const struct tk_report *report;
	const struct tk_result *result;
	struct tk_tree *tree;
	double whole;      // What percentages are of.
	double least;      // The smallest total that is shown.
	bool without_self; // As an inverted tree, where it would only repeat the roots' totals.
	size_t too_small;
	size_t too_deep;
};

static struct view view_of(const struct tk_report *report, const struct tk_result *result,
			   struct tk_tree *tree, bool inverted)
{
	return (struct view){report,
			     result,
			     tree,
			     result->percent_base,
			     fabs(result->percent_base) * report->min_percent / 100,
			     inverted};
}

static void put_json_nodes(struct tk_json *json, const char *key, const struct view *view)
{
	const struct tk_profile *profile = view->result->profile;
	tk_json_array(json, key);
	for (uint32_t id = tk_tree_next(view->tree, TK_TREE_TOP, view->report->depth > 0);
	     id != TK_NONE;) {
		struct tk_node node = tk_tree_node(view->tree, id);
		bool shown = fabs(node.total) >= view->least;
		if (shown) {
			tk_json_object(json, NULL);
			tk_json_integer(json, "depth", node.depth);
			tk_json_function(json, tk_function(profile, node.function),
					 tk_category_name(profile, node.category));
			if (tk_row_is_inlined(view->result, node.row))
				tk_json_bool(json, "inlined", true);
			tk_json_number(json, "total", node.total);
			tk_json_number(json, "self", node.self);
			tk_json_end_object(json);
		}
		id = tk_tree_next(view->tree, id, shown && node.depth + 1 < view->report->depth);
	}
	tk_json_end_array(json);
}

// A row that is still to be written: a node, or the sum of the siblings too small to show.
struct row {
	uint32_t node;
	uint32_t depth;
	bool is_last;
	uint32_t others;
	double others_total;
};

typedef TK_ARRAY(struct row) rows;

static void queue_children(struct view *view, rows *queue, uint32_t node, uint32_t depth)
{
	if (depth >= view->report->depth) {
		view->too_deep += tk_tree_node(view->tree, node).has_children;
		return;
	}
	struct tk_children children = tk_tree_children(view->tree, node);
	struct row rest = {.node = TK_NONE, .depth = depth, .is_last = true};
	for (; children.count; children.count--, rest.others++) {
		double total = tk_tree_node(view->tree, children.first + children.count - 1).total;
		if (fabs(total) >= view->least)
			break;
		rest.others_total += total;
	}
	view->too_small += rest.others;
	bool is_last = !rest.others || fabs(rest.others_total) < view->least;
	if (!is_last)
		TK_PUSH(*queue, rest);
	for (; children.count--; is_last = false)
		TK_PUSH(*queue, {children.first + children.count, depth, is_last});
}

static void add_row(struct tk_grid *grid, const struct view *view, struct row row, const char *lead)
{
	const struct tk_profile *profile = view->result->profile;
	struct tk_node node = {.total = row.others_total};
	if (!row.others)
		node = tk_tree_node(view->tree, row.node);
	tk_grid_cost(grid, view->result->selection, node.total, view->whole);
	tk_grid_cost(grid, view->result->selection, view->without_self ? 0 : node.self,
		     view->whole);
	if (row.others) {
		tk_grid_printf(grid, TK_FAINT, "… %s smaller", tk_count_figure(row.others).text);
		tk_grid_lead(grid, lead);
		tk_grid_add(grid, NULL, "");
		return;
	}
	struct tk_function function = tk_function(profile, node.function);
	tk_grid_add(grid, tk_category_ink(profile, node.category), function.name);
	tk_grid_lead(grid, lead);
	tk_grid_inlined_place(grid, profile, function,
			      tk_row_is_inlined(view->result, node.row) ? TK_INLINED : TK_CALLED);
}

static void put_text_nodes(struct view *view, const char *title)
{
	const struct tk_column columns[] = {
		{"Total"},
		{""},
		{"Self"},
		{""},
		{title, TK_COLUMN_FUNCTION},
		{"In", TK_COLUMN_TEXT},
		{0},
	};
	TK_AUTO(grid) struct tk_grid grid = {.columns = columns};
	TK_AUTO(branches) struct tk_branches branches = {.style = view->report->style};
	rows queue = {0};
	queue_children(view, &queue, TK_TREE_TOP, 0);
	while (queue.count) {
		struct row row = queue.items[--queue.count];
		add_row(&grid, view, row, tk_branches_lead(&branches, row.depth, row.is_last));
		if (!row.others)
			queue_children(view, &queue, row.node, row.depth + 1);
	}
	free(queue.items);
	tk_grid_put(view->report->out, &grid, view->report->style);
}

void tk_report_tree(const struct tk_report *report, const struct tk_result *result)
{
	TK_AUTO(tree) struct tk_tree *tree = tk_tree_create(result, result->invert);
	struct view view = view_of(report, result, tree, result->invert);
	if (report->json) {
		struct tk_json json = tk_json_open_report(report, result, result->total);
		put_json_nodes(&json, "nodes", &view);
		tk_json_close_report(&json);
		return;
	}
	tk_put_heading(report, result, result->total);
	put_text_nodes(&view, result->invert ? "Function, then its callers" : "Function");
	tk_put_hidden_branches(report, view.too_small, view.too_deep);
	tk_put_unnamed_warning(report, result);
}

void tk_report_butterfly(const struct tk_report *report, const struct tk_butterfly *butterfly)
{
	struct view callers = view_of(report, butterfly->callers_result, butterfly->callers, true);
	struct view callees = view_of(report, butterfly->callees_result, butterfly->callees, false);
	if (report->json) {
		struct tk_json json = tk_json_open_report(report, callees.result, butterfly->total);
		tk_json_number(&json, "self", butterfly->self);
		tk_json_number(&json, "whole", butterfly->whole);
		put_json_nodes(&json, "callers", &callers);
		put_json_nodes(&json, "callees", &callees);
		tk_json_close_report(&json);
		return;
	}
	callers.whole = callees.whole = butterfly->whole_result->percent_base;
	tk_put_heading(report, butterfly->whole_result, butterfly->whole);
	if (!callees.result->leaf_count) {
		tk_put_line(report->out, report->style, NULL,
			    "The function is in none of these samples.");
		return;
	}
	put_text_nodes(&callers, "Callers");
	tk_buffer_byte(report->out, '\n');
	tk_put_line(report->out, report->style, TK_CYAN,
		    "The function takes %s in all, and %s by itself.",
		    tk_percent_figure(butterfly->total, callers.whole).text,
		    tk_percent_figure(butterfly->self, callers.whole).text);
	tk_buffer_byte(report->out, '\n');
	put_text_nodes(&callees, "Callees");
	tk_put_hidden_branches(report, callers.too_small + callees.too_small,
			       callers.too_deep + callees.too_deep);
}
