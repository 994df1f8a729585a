// Call trees whose nodes are made when they are first asked for.
//
// A node of a plain tree holds a list of the rows that have its path. Its children are those rows'
// children, relinked into one list for each function. A node of an inverted tree holds a range of
// cursors, one for each leaf under it. A cursor points at a row on the way from its leaf to the
// root. To make the node's children, each cursor moves to its row's parent, and the range is sorted
// by function. So no path is hashed, and making a level takes time in proportion to its size.
#include "analysis/tree.h"

#include <math.h>

#include "analysis/links.h"
#include "analysis/main_category.h"

struct node {
	struct tk_node shown;
	const char *name;
	struct tk_children children; // `first` is 0 until they are made.
	uint32_t first;              // A plain node's list, or an inverted node's range.
	uint32_t count;
	double heaviest;
	struct tk_main_category category;
};

struct cursor {
	uint32_t row;
	double weight;
};

struct tk_tree {
	const struct tk_result *result;
	bool inverted;
	TK_ARRAY(struct node) nodes;
	uint32_t *child_of_function; // While a node's children are made; otherwise all 0.
	struct tk_links links;
	struct cursor *cursors;
	struct tk_other_categories other_categories; // While a node's children are made.
};

// The child of `parent` that a row belongs to, with the row counted in.
TK_INLINE struct node *add_to_child(struct tk_tree *tree, uint32_t parent, uint32_t row,
				    double weight)
{
	uint32_t function = tree->result->rows.function[row];
	uint32_t *slot = &tree->child_of_function[function];
	if (TK_UNLIKELY(!*slot)) {
		*slot = (uint32_t)tree->nodes.count;
		uint32_t depth = tree->nodes.items[parent].shown.depth + 1;
		TK_PUSH(tree->nodes, {.shown = {function, parent, depth}, .heaviest = -1});
	}
	struct node *child = &tree->nodes.items[*slot];
	child->shown.total += weight;
	tk_add_category(&tree->other_categories, *slot, &child->category,
			tree->result->rows.category[row], weight);
	if (fabs(weight) > child->heaviest) {
		child->heaviest = fabs(weight);
		child->shown.row = row;
	}
	return child;
}

// Takes the rows of a list, which come before its leaves, into the children of `parent`.
static void adopt_rows(struct tk_tree *tree, uint32_t parent, uint32_t list)
{
	const struct tk_result *result = tree->result;
	struct tk_row_link *links = tree->links.rows;
	uint32_t rows = result->rows.count;
	while (list - 1 < rows) {
		struct tk_row_link *link = &links[list - 1];
		struct node *child = add_to_child(tree, parent, list - 1, link->total);
		uint32_t rest = link->next, below = link->first_child;
		link->next = child->first;
		child->first = list;
		list = rest;

		child->shown.has_children |= below <= rows;
		while (below - 1 < rows)
			below = links[below - 1].next;
		for (; below; below = tree->links.next_of_leaf[below - rows - 1])
			child->shown.self += result->leaves[below - rows - 1].weight;
	}
}

static void make_callees(struct tk_tree *tree, uint32_t node)
{
	const struct tk_row_link *links = tree->links.rows;
	if (node == TK_TREE_TOP)
		adopt_rows(tree, node, tree->links.first_root);
	for (uint32_t list = tree->nodes.items[node].first; list; list = links[list - 1].next)
		adopt_rows(tree, node, links[list - 1].first_child);
}

// Lays the ranges of the nodes from `first_child` on end to end, and empties them.
static void lay_out_ranges(struct tk_tree *tree, size_t first_child, uint32_t at)
{
	for (size_t i = first_child; i < tree->nodes.count; i++) {
		tree->nodes.items[i].first = at;
		at += tree->nodes.items[i].count;
		tree->nodes.items[i].count = 0;
	}
}

TK_INLINE void count_cursor(struct tk_tree *tree, uint32_t node, uint32_t row, double weight)
{
	struct node *child = add_to_child(tree, node, row, weight);
	child->count++;
	child->shown.has_children |= tree->result->rows.parent[row] != TK_NONE;
}

TK_INLINE void place_cursor(struct tk_tree *tree, struct cursor cursor)
{
	uint32_t function = tree->result->rows.function[cursor.row];
	struct node *child = &tree->nodes.items[tree->child_of_function[function]];
	tree->cursors[child->first + child->count++] = cursor;
}

static void make_inverted_roots(struct tk_tree *tree)
{
	const struct tk_leaf *leaves = tree->result->leaves;
	size_t count = tree->result->leaf_count;
	for (size_t i = 0; i < count; i++)
		count_cursor(tree, TK_TREE_TOP, leaves[i].row, leaves[i].weight);
	lay_out_ranges(tree, 1, 0);
	tree->cursors = tk_realloc(NULL, count, sizeof *tree->cursors);
	for (size_t i = 0; i < count; i++)
		place_cursor(tree, (struct cursor){leaves[i].row, leaves[i].weight});
	for (size_t i = 1; i < tree->nodes.count; i++)
		tree->nodes.items[i].shown.self = tree->nodes.items[i].shown.total;
}

static void make_callers(struct tk_tree *tree, uint32_t node)
{
	uint32_t first = tree->nodes.items[node].first, count = tree->nodes.items[node].count;
	size_t first_child = tree->nodes.count;
	TK_AUTO(free) struct cursor *moved = tk_realloc(NULL, count, sizeof *moved);
	uint32_t arrived = first,
		 moved_count = 0; // Those at their roots stay at the range's start.
	for (uint32_t i = first; i < first + count; i++) {
		struct cursor cursor = tree->cursors[i];
		cursor.row = tree->result->rows.parent[cursor.row];
		if (cursor.row == TK_NONE) {
			tree->cursors[arrived++] = cursor;
			continue;
		}
		moved[moved_count++] = cursor;
		count_cursor(tree, node, cursor.row, cursor.weight);
	}
	lay_out_ranges(tree, first_child, arrived);
	for (uint32_t i = 0; i < moved_count; i++)
		place_cursor(tree, moved[i]);
}

static int compare_nodes(const void *a, const void *b)
{
	const struct node *x = a, *y = b;
	if (fabs(x->shown.total) != fabs(y->shown.total))
		return fabs(x->shown.total) > fabs(y->shown.total) ? -1 : 1;
	int order = strcmp(x->name, y->name);
	return order ? order : x->shown.function < y->shown.function ? -1 : 1;
}

struct tk_children tk_tree_children(struct tk_tree *tree, uint32_t node)
{
	const struct node *parent = &tree->nodes.items[node];
	if (parent->children.first || !parent->shown.has_children)
		return parent->children;

	uint32_t first = (uint32_t)tree->nodes.count;
	if (!tree->inverted)
		make_callees(tree, node);
	else if (node == TK_TREE_TOP)
		make_inverted_roots(tree);
	else
		make_callers(tree, node);

	tk_other_categories_release(&tree->other_categories);
	struct tk_children children = {first, (uint32_t)tree->nodes.count - first};
	for (size_t i = first; i < tree->nodes.count; i++) {
		struct node *child = &tree->nodes.items[i];
		tree->child_of_function[child->shown.function] = 0;
		child->shown.category = child->category.category;
		if (children.count > 1)
			child->name =
				tk_function(tree->result->profile, child->shown.function).name;
	}
	qsort(tree->nodes.items + first, children.count, sizeof(struct node), compare_nodes);
	return tree->nodes.items[node].children = children;
}

struct tk_tree *tk_tree_create(const struct tk_result *result, bool inverted)
{
	struct tk_tree *tree = TK_NEW(struct tk_tree, 1);
	tree->result = result;
	tree->inverted = inverted;
	tree->child_of_function = TK_NEW(uint32_t, tk_function_count(result->profile));
	if (!inverted)
		tree->links = tk_links_make(result);
	struct tk_node top = {
		.function = TK_NONE,
		.parent = TK_NONE,
		.depth = TK_NONE,
		.row = TK_NONE,
		.category = result->profile->default_category,
		.has_children = result->leaf_count > 0,
		.total = result->total,
	};
	TK_PUSH(tree->nodes, {.shown = top});
	return tree;
}

void tk_tree_destroy(struct tk_tree *tree)
{
	if (!tree)
		return;
	tk_links_release(&tree->links);
	free(tree->cursors);
	free(tree->child_of_function);
	free(tree->nodes.items);
	free(tree);
}

struct tk_node tk_tree_node(const struct tk_tree *tree, uint32_t node)
{
	return tree->nodes.items[node].shown;
}

uint32_t tk_tree_next(struct tk_tree *tree, uint32_t node, bool descend)
{
	if (descend && tree->nodes.items[node].shown.has_children)
		return tk_tree_children(tree, node).first;
	for (const struct node *nodes = tree->nodes.items; node != TK_TREE_TOP;) {
		uint32_t parent = nodes[node].shown.parent;
		if (node + 1 < nodes[parent].children.first + nodes[parent].children.count)
			return node + 1;
		node = parent;
	}
	return TK_NONE;
}
